# What every workspace must look like. `yogcfg schema policy` describes each key.
version: 2
engine: claude-code
roles:
  "*": {prune: true}
