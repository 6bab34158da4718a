version: "2"

run:
  build-tags: [e2e]

formatters:
  enable: [gci, gofmt]
  settings:
    gci:
      sections: [standard, default, localmodule]

linters:
  default: standard
  enable:
    - bodyclose
    - containedctx
    - contextcheck
    - copyloopvar
    - depguard
    - dupl
    - durationcheck
    - errchkjson
    - errorlint
    - exhaustive
    - forcetypeassert
    - gochecknoinits
    - gocognit
    - gocritic
    - godot
    - gosec
    - intrange
    - makezero
    - misspell
    - modernize
    - nilerr
    - noctx
    - nolintlint
    - predeclared
    - revive
    - thelper
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    depguard:
      rules:
        tests:
          deny:
            - {pkg: github.com/stretchr/testify, desc: use the standard library and go-cmp}
            - {pkg: github.com/onsi, desc: use the standard library and go-cmp}
        product:
          files: [$all, "!$test", "!**/test/**", "!**/internal/sandbox/**", "!**/cmd/appstack/**"]
          deny:
            - {pkg: github.com/providerappstack/provider-appstack/internal/sandbox, desc: the provider never links the sandbox}
            - {pkg: sigs.k8s.io/controller-runtime/pkg/envtest, desc: the provider never links test tooling}
        shared:
          files: ["**/internal/**", "!**/internal/controller/**", "!**/internal/provider/**"]
          deny:
            - {pkg: github.com/providerappstack/provider-appstack/internal/controller, desc: "imports run from controllers to shared packages"}
    exhaustive:
      default-signifies-exhaustive: true
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [comments]
    rules:
      # Tests hold made-up credentials, and run the programs that they built.
      - path: _test\.go
        linters: [gosec]
      # Crossplane grants no rights on the events API that replaces this one.
      - text: "SA1019: .*GetEventRecorderFor"
        linters: [staticcheck]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
