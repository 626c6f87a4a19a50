# The scheduled jobs, in the order in which they run. Change any key under `jobs:` in config.yaml, not here.
#
#   schedule    daily, weekly (from Monday), monthly or off
#   hour        the local hour at which a period begins; a job runs at the first tick after it
#   budget_usd  the client stops after the call that passes it
#   minutes     the time limit
#   prompt      a file in this folder, or an absolute path
#   tools       the vault's tools, whole or as tool:action
version: 1
jobs:
  maintain:
    schedule: daily
    hour: 3
    model: haiku
    budget_usd: 0.4
    minutes: 15.0
    turns: 80
    prompt: maintain.md
    tools: [search, read, create, append, edit, set, "question:add", "check:lint", "sources:ingested"]
  check:
    schedule: daily
    hour: 3
    model: sonnet
    budget_usd: 0.6
    minutes: 15.0
    turns: 60
    prompt: check.md
    tools: [read, "check:confirm", "check:reject"]
  retrospective:
    schedule: daily
    hour: 3
    model: haiku
    budget_usd: 0.1
    minutes: 5.0
    turns: 20
    prompt: retrospective.md
    tools: [search, read, create, "question:add"]
  blindspots:
    schedule: weekly
    hour: 3
    model: sonnet
    budget_usd: 0.5
    minutes: 10.0
    turns: 40
    prompt: blindspots.md
    tools: [search, read, "question:add"]
  dream:
    schedule: monthly
    hour: 3
    model: opus
    budget_usd: 3.0
    minutes: 30.0
    turns: 60
    prompt: dream.md
    tools: [search, read, "check:links", "dream:propose"]
  lint:
    schedule: daily
    hour: 3
  kpi:
    schedule: weekly
    hour: 3
