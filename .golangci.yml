version: "2"

run:
  build-tags: [e2e, real, upgrade]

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
        # Small libraries.
        lib:
          files: ["**/internal/lib/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/providerappstack/provider-appstack/internal/lib/
          deny:
            - {pkg: github.com/providerappstack/provider-appstack, desc: lib imports only lib}
        # What every kind shares.
        core:
          files: ["**/internal/core/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/providerappstack/provider-appstack/apis/v1alpha1
            - github.com/providerappstack/provider-appstack/internal/core/
            - github.com/providerappstack/provider-appstack/internal/lib/
          deny:
            - {pkg: github.com/providerappstack/provider-appstack, desc: core knows no external system}
        # The four external systems.
        eks:
          files: ["**/internal/eks/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/providerappstack/provider-appstack/apis/eks/
            - github.com/providerappstack/provider-appstack/apis/v1alpha1
            - github.com/providerappstack/provider-appstack/internal/core/
            - github.com/providerappstack/provider-appstack/internal/lib/
            - github.com/providerappstack/provider-appstack/internal/eks
          deny:
            - {pkg: github.com/providerappstack/provider-appstack, desc: a system imports no other system}
        btp:
          files: ["**/internal/btp/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/providerappstack/provider-appstack/apis/btp/
            - github.com/providerappstack/provider-appstack/apis/v1alpha1
            - github.com/providerappstack/provider-appstack/internal/core/
            - github.com/providerappstack/provider-appstack/internal/lib/
            - github.com/providerappstack/provider-appstack/internal/btp
          deny:
            - {pkg: github.com/providerappstack/provider-appstack, desc: a system imports no other system}
        search:
          files: ["**/internal/search/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/providerappstack/provider-appstack/apis/search/
            - github.com/providerappstack/provider-appstack/apis/v1alpha1
            - github.com/providerappstack/provider-appstack/internal/core/
            - github.com/providerappstack/provider-appstack/internal/lib/
            - github.com/providerappstack/provider-appstack/internal/search
          deny:
            - {pkg: github.com/providerappstack/provider-appstack, desc: a system imports no other system}
        mesh:
          files: ["**/internal/mesh/**", "!**/internal/mesh/istiotest/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/providerappstack/provider-appstack/apis/mesh/
            - github.com/providerappstack/provider-appstack/apis/v1alpha1
            - github.com/providerappstack/provider-appstack/internal/core/
            - github.com/providerappstack/provider-appstack/internal/lib/
            - github.com/providerappstack/provider-appstack/internal/mesh
          deny:
            - {pkg: github.com/providerappstack/provider-appstack, desc: a system imports no other system}
        # Decisions, which the CLI also calls.
        pure:
          files: ["**/internal/eks/profile/**", "**/internal/btp/payload/**", "**/internal/btp/instance/**", "**/internal/search/operator/**", "**/internal/mesh/render/**", "**/internal/mesh/overlay/**", "**/internal/mesh/istiod/**", "**/internal/mesh/install/**", "**/internal/core/rotation/**", "**/internal/core/warning/**", "**/internal/core/secrettemplate/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/providerappstack/provider-appstack/apis/
            - github.com/providerappstack/provider-appstack/internal/btp/instance
            - github.com/providerappstack/provider-appstack/internal/btp/payload
            - github.com/providerappstack/provider-appstack/internal/btp/servicemanager
            - github.com/providerappstack/provider-appstack/internal/core/owner
            - github.com/providerappstack/provider-appstack/internal/core/policy
            - github.com/providerappstack/provider-appstack/internal/core/rotation
            - github.com/providerappstack/provider-appstack/internal/core/secret
            - github.com/providerappstack/provider-appstack/internal/eks/profile
            - github.com/providerappstack/provider-appstack/internal/lib/
            - github.com/providerappstack/provider-appstack/internal/mesh/install
            - github.com/providerappstack/provider-appstack/internal/mesh/istiod
            - github.com/providerappstack/provider-appstack/internal/mesh/overlay
            - github.com/providerappstack/provider-appstack/internal/mesh/release
            - github.com/providerappstack/provider-appstack/internal/mesh/render
            - github.com/providerappstack/provider-appstack/internal/search/operator
            - github.com/providerappstack/provider-appstack/internal/search/security
          deny:
            - {pkg: github.com/providerappstack/provider-appstack, desc: "a pure package imports other pure packages, and the data types of clients"}
            - {pkg: net/http, desc: a pure package makes no calls}
            - {pkg: sigs.k8s.io/controller-runtime, desc: a pure package makes no calls}
        # The commands of appstack.
        cli:
          files: ["**/internal/cli/**", "**/cmd/appstack/**", "!$test"]
          deny:
            - {pkg: github.com/providerappstack/provider-appstack/internal/btp/servicebinding, desc: the CLI runs no controller}
            - {pkg: github.com/providerappstack/provider-appstack/internal/btp/serviceinstance, desc: the CLI runs no controller}
            - {pkg: github.com/providerappstack/provider-appstack/internal/core/credential, desc: the CLI runs no controller}
            - {pkg: github.com/providerappstack/provider-appstack/internal/core/lifecycle, desc: the CLI runs no controller}
            - {pkg: github.com/providerappstack/provider-appstack/internal/core/providerconfig, desc: the CLI runs no controller}
            - {pkg: github.com/providerappstack/provider-appstack/internal/eks/fargateprofile, desc: the CLI runs no controller}
            - {pkg: github.com/providerappstack/provider-appstack/internal/mesh/controlplane, desc: the CLI runs no controller}
            - {pkg: github.com/providerappstack/provider-appstack/internal/provider, desc: the CLI runs no controller}
            - {pkg: github.com/providerappstack/provider-appstack/internal/search/association, desc: the CLI runs no controller}
            - {pkg: github.com/providerappstack/provider-appstack/internal/search/searchcluster, desc: the CLI runs no controller}
            - {pkg: github.com/providerappstack/provider-appstack/internal/search/target, desc: the CLI runs no controller}
        # The wiring.
        provider:
          files: ["**/internal/provider/**", "!$test"]
          deny:
            - {pkg: github.com/providerappstack/provider-appstack/internal/cli, desc: the provider never links the CLI}
        # Its main function.
        provider-command:
          files: ["**/cmd/provider/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/providerappstack/provider-appstack/internal/lib/
            - github.com/providerappstack/provider-appstack/internal/provider
          deny:
            - {pkg: github.com/providerappstack/provider-appstack, desc: the command only starts package provider}
        # A simulator shares no code with the client that it tests.
        sandbox:
          files: ["**/internal/sandbox/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/providerappstack/provider-appstack/apis/
            - github.com/providerappstack/provider-appstack/cluster
            - github.com/providerappstack/provider-appstack/internal/lib/
            - github.com/providerappstack/provider-appstack/internal/mesh/release
            - github.com/providerappstack/provider-appstack/internal/provider
            - github.com/providerappstack/provider-appstack/internal/sandbox
            - github.com/providerappstack/provider-appstack/package/crds
          deny:
            - {pkg: github.com/providerappstack/provider-appstack, desc: the sandbox imports no client}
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
      # What blocks a change is a result, and not a failure of the function that finds it.
      - source: "Blocked: "
        linters: [nilerr]
      # Crossplane grants no rights on the events API that replaces this one.
      - text: "SA1019: .*GetEventRecorderFor"
        linters: [staticcheck]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
