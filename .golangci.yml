version: "2"

run:
  allow-parallel-runners: true
  build-tags: [bench, soak]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt]

linters:
  default: standard
  enable: [depguard, errorlint, forbidigo, gocritic, misspell, nolintlint, revive, unconvert, unparam]
  exclusions:
    rules:
      - linters: [errcheck]
        source: '^\s*defer .*\.(Close|Rollback)\(\)'
      - linters: [forbidigo]
        path-except: internal/(op|work|core|brief)/
      - linters: [forbidigo]
        path: _test\.go
  settings:
    forbidigo:
      forbid:
        - pattern: ^(os\.(Getenv|LookupEnv|Environ|ExpandEnv|Getwd|UserHomeDir)|home\.Find)$
          msg: the courier runs this code for others, so use the caller's directory, environment and home
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
        - name: dot-imports
        - name: error-naming
        - name: error-return
        - name: errorf
        - name: increment-decrement
        - name: indent-error-flow
        - name: range
        - name: receiver-naming
        - name: superfluous-else
        - name: time-naming
        - name: unreachable-code
        - name: var-declaration
        - name: var-naming
    # One rule for each folder of ARCHITECTURE.md, from the bottom up. A folder may import itself and the rows below it.
    depguard:
      rules:
        platform:
          files: ["**/internal/platform/**", "!$test"]
          list-mode: lax
          deny: [{pkg: handoff/internal, desc: imports point down}]
          allow: [handoff/internal/platform]
        storage:
          files: ["**/internal/storage/**", "!$test"]
          list-mode: lax
          deny: [{pkg: handoff/internal, desc: imports point down}]
          allow: [handoff/internal/storage, handoff/internal/platform]
        client:
          files: ["**/internal/client/**", "!$test"]
          list-mode: lax
          deny: [{pkg: handoff/internal, desc: imports point down}]
          allow: [handoff/internal/client, handoff/internal/storage, handoff/internal/platform]
        terminal:
          files: ["**/internal/terminal/**", "!$test"]
          list-mode: lax
          deny: [{pkg: handoff/internal, desc: imports point down}]
          allow: [handoff/internal/terminal, handoff/internal/storage, handoff/internal/platform]
        core:
          files: ["**/internal/core/**", "!$test"]
          list-mode: lax
          deny: [{pkg: handoff/internal, desc: imports point down}]
          allow: [handoff/internal/core, handoff/internal/client, handoff/internal/terminal, handoff/internal/storage,
            handoff/internal/platform]
        brief:
          files: ["**/internal/brief/**", "!$test"]
          list-mode: lax
          deny: [{pkg: handoff/internal, desc: imports point down}]
          allow: [handoff/internal/brief, handoff/internal/core, handoff/internal/client, handoff/internal/terminal,
            handoff/internal/storage, handoff/internal/platform]
        work:
          files: ["**/internal/work/**", "!$test"]
          list-mode: lax
          deny: [{pkg: handoff/internal, desc: imports point down}]
          allow: [handoff/internal/work, handoff/internal/brief, handoff/internal/core, handoff/internal/client,
            handoff/internal/terminal, handoff/internal/storage, handoff/internal/platform]
        op:
          files: ["**/internal/op/**", "!$test"]
          list-mode: lax
          deny: [{pkg: handoff/internal, desc: imports point down}]
          allow: [handoff/internal/op, handoff/internal/work, handoff/internal/brief, handoff/internal/core,
            handoff/internal/client, handoff/internal/terminal, handoff/internal/storage, handoff/internal/platform]
        courier:
          files: ["**/internal/courier/**", "!$test"]
          list-mode: lax
          deny: [{pkg: handoff/internal, desc: imports point down}]
          allow: [handoff/internal/courier, handoff/internal/op, handoff/internal/work, handoff/internal/brief,
            handoff/internal/core, handoff/internal/client, handoff/internal/terminal, handoff/internal/storage,
            handoff/internal/platform]
        cli:
          files: ["**/internal/cli/**", "!$test"]
          list-mode: lax
          deny: [{pkg: handoff/internal, desc: imports point down}]
          allow: [handoff/internal/cli$, handoff/internal/cli/, handoff/internal/courier, handoff/internal/op,
            handoff/internal/work, handoff/internal/brief, handoff/internal/core, handoff/internal/client,
            handoff/internal/terminal, handoff/internal/storage, handoff/internal/platform]
        processes:
          files:
            - $all
            - "!$test"
            - "!**/internal/{client,terminal,platform,rig}/**"
            - "!**/bench/*.go"
          deny: [{pkg: os/exec, desc: "only client, terminal and platform start processes"}]
        rig:
          files: [$all, "!$test", "!**/internal/rig/**", "!**/bench/*.go"]
          deny: [{pkg: handoff/internal/rig, desc: the rig serves tests only}]
