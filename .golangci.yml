version: "2"

run:
  build-tags: [full]

linters:
  default: standard
  enable:
    - bidichk       # text that reads differently than it compiles
    - depguard      # the layers of docs/internals/architecture.md
    - durationcheck # a duration times a duration
    - errorlint     # errors compared or flattened so that callers cannot inspect them
    - lll
    - misspell
    - nolintlint    # an exception needs a linter's name and a reason
    - unconvert
  exclusions:
    rules:
      - linters: [lll] # a struct's tag cannot be broken
        source: '`[a-z]+:"'
      - linters: [lll] # nor can a line of a transcript, or of other text that a test quotes
        path: _test\.go
        source: ' => |`|^\s*[{\["<]|document\.|SELECT|UPDATE|INSERT'
  settings:
    lll: {line-length: 120, tab-width: 4}
    depguard:
      rules:
        ledger:
          files: ["**/internal/ledger/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/indenture/indenture/internal/ledger
            - github.com/indenture/indenture/internal/platform/jsonx
            - github.com/indenture/indenture/internal/platform/nearest
            - github.com/indenture/indenture/internal/platform/problem
            - github.com/indenture/indenture/internal/platform/textfile
          deny:
            - {pkg: github.com/indenture/indenture, desc: formats and rules rest only on JSON and text}
            - {pkg: github.com/jackc, desc: formats and rules do no I/O}
            - {pkg: os, desc: formats and rules do no I/O}
        shared:
          files: ["**/internal/platform/**", "**/internal/container/**", "**/internal/gateway/**", "**/client/*", "!$test"]
          deny:
            - {pkg: github.com/indenture/indenture/services, desc: only internal/app imports services}
            - {pkg: github.com/indenture/indenture/internal/app, desc: internal/app is the top layer}
            - {pkg: github.com/indenture/indenture/consumer, desc: it lies above the shared packages}
        consumer:
          files: ["**/consumer/*", "!$test"]
          deny:
            - {pkg: github.com/indenture/indenture/services, desc: only internal/app imports services}
            - {pkg: github.com/indenture/indenture/internal/app, desc: internal/app is the top layer}
        platform:
          files: ["**/internal/platform/**", "**/client/*", "!$test"]
          deny:
            - {pkg: github.com/indenture/indenture/internal/container, desc: it lies above platform}
            - {pkg: github.com/indenture/indenture/internal/gateway, desc: it lies above platform}
        harnesses:
          files: [$all, "!$test", "!**/internal/testkit/**", "!**/test/**", "!**/*test/*"]
          deny:
            - {pkg: github.com/indenture/indenture/internal/testkit, desc: harnesses stay out of the product}
        copier:
          files: ["**/services/copier/**", "!$test"]
          list-mode: lax
          allow: [github.com/indenture/indenture/services/copier]
          deny:
            - {pkg: github.com/indenture/indenture/services, desc: no service imports another}
            - {pkg: github.com/indenture/indenture/internal/app, desc: internal/app is the top layer}
        events:
          files: ["**/services/events/**", "!$test"]
          list-mode: lax
          allow: [github.com/indenture/indenture/services/events]
          deny:
            - {pkg: github.com/indenture/indenture/services, desc: no service imports another}
            - {pkg: github.com/indenture/indenture/internal/app, desc: internal/app is the top layer}
        executor:
          files: ["**/services/executor/**", "!$test"]
          list-mode: lax
          allow: [github.com/indenture/indenture/services/executor]
          deny:
            - {pkg: github.com/indenture/indenture/services, desc: no service imports another}
            - {pkg: github.com/indenture/indenture/internal/app, desc: internal/app is the top layer}
        registry:
          files: ["**/services/registry/**", "!$test"]
          list-mode: lax
          allow: [github.com/indenture/indenture/services/registry]
          deny:
            - {pkg: github.com/indenture/indenture/services, desc: no service imports another}
            - {pkg: github.com/indenture/indenture/internal/app, desc: internal/app is the top layer}
        pure:
          files: ["**/executor/internal/sched/*", "!$test"]
          deny:
            - {pkg: sync, desc: the scheduler has no lock or goroutine}
            - {pkg: net, desc: the scheduler does no I/O}
            - {pkg: os, desc: the scheduler does no I/O}
            - {pkg: github.com/jackc, desc: the scheduler does no I/O}
        storage:
          files: ["**/executor/internal/{engine,chain,admit,interpret,state}/*.go", "**/internal/validation/**", "!$test"]
          deny:
            - {pkg: github.com/jackc, desc: storage is behind chain.Store}
        runtimes:
          files: ["**/executor/internal/host/**", "!**/runtime/docker/*", "!**/runtime/kubernetes/*", "!**/host/standard/*", "!**/*test/*", "!$test"]
          deny:
            - {pkg: github.com/indenture/indenture/internal/container, desc: Docker is behind host/runtime}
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
