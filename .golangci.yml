version: "2"

run:
  build-tags: [full]

linters:
  default: standard
  enable:
    - bidichk       # text that reads differently than it compiles
    - durationcheck # a duration times a duration
    - errorlint     # errors compared or flattened so that callers cannot inspect them
    - misspell
    - nolintlint    # an exception needs a linter's name and a reason
    - unconvert
  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln] # a command's own output
    errorlint:
      errorf: false # a cause may be left out of the chain on purpose
    nolintlint:
      require-explanation: true
      require-specific: true

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/indenture/indenture]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
