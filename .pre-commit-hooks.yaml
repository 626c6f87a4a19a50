- id: senses-audit
  name: senses audit
  description: Check what is staged against the rules in knowledge/ and in your vault.
  entry: senses audit --staged
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0
