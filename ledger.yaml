# The folders outside the vault that senses may read, on this machine. As shipped, it allows nothing.
# `senses ledger add DIR` adds a folder and keeps your comments; `senses ledger explain FILE` tests a file.
#
#   folders:
#     - path: ~/code/api
#       category: work
#       include: [docs/, knowledge/, README.md]   # optional: only these (gitignore-style patterns)
#       exclude: [docs/drafts/]                   # optional: never these
#     - path: ~/code/api/docs/contracts
#       category: private                         # never read, and hooks stay silent there
#
# Dot-files, dependency folders and names that suggest credentials are always left out,
# unless a pattern such as "!design-tokens.md" lets one back in. These keys are optional:
#
#   exclude: ["*.draft.md"]                       # in every folder
#   extensions: [md, markdown, mdx, mdc, txt]     # the only kinds of file that are read
#   never_read: [medical, legal]                  # more categories that work like `private`

version: 1
folders:
