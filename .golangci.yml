version: "2"

run:
  allow-parallel-runners: true
  build-tags: [bench]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt]

linters:
  default: standard
  enable: [depguard, errorlint, gocritic, misspell, nolintlint, revive, unconvert, unparam]
  exclusions:
    rules:
      - linters: [errcheck]
        source: '^\s*defer .*\.(Close|Rollback)\(\)'
  settings:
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
    # The floors of ARCHITECTURE.md: each rule keeps the floors below one from importing it.
    depguard:
      rules:
        below-doors:
          files:
            - "**/internal/{courier,workspace,review,succession,install,relay}/**"
            - "**/internal/delivery/**"
            - "**/internal/{team,mail,lane,brief,decision}/**"
            - "**/internal/{client,terminal,git,github,store,config,proc,desktop,home,wake}/**"
            - "**/internal/{outline,redact,tokens,legacy}/**"
            - "**/internal/{fault,files,plain,screen,skills}/**"
            - "!$test"
          deny:
            - {pkg: handoff/internal/cli$, desc: imports point down}
            - {pkg: handoff/internal/hook, desc: imports point down}
            - {pkg: handoff/internal/statusline, desc: imports point down}
            - {pkg: handoff/internal/mcp, desc: imports point down}
            - {pkg: handoff/internal/dashboard, desc: imports point down}
            - {pkg: handoff/internal/compat, desc: imports point down}
            - {pkg: handoff/internal/demo, desc: imports point down}
        below-work:
          files:
            - "**/internal/delivery/**"
            - "**/internal/{team,mail,lane,brief,decision}/**"
            - "**/internal/{client,terminal,git,github,store,config,proc,desktop,home,wake}/**"
            - "**/internal/{outline,redact,tokens,legacy}/**"
            - "**/internal/{fault,files,plain,screen,skills}/**"
            - "!$test"
          deny:
            - {pkg: handoff/internal/courier, desc: imports point down}
            - {pkg: handoff/internal/workspace, desc: imports point down}
            - {pkg: handoff/internal/review, desc: imports point down}
            - {pkg: handoff/internal/succession, desc: imports point down}
            - {pkg: handoff/internal/install, desc: imports point down}
            - {pkg: handoff/internal/relay, desc: imports point down}
        below-delivery:
          files:
            - "**/internal/{team,mail,lane,brief,decision}/**"
            - "**/internal/{client,terminal,git,github,store,config,proc,desktop,home,wake}/**"
            - "**/internal/{outline,redact,tokens,legacy}/**"
            - "**/internal/{fault,files,plain,screen,skills}/**"
            - "!$test"
          deny:
            - {pkg: handoff/internal/delivery, desc: imports point down}
        below-nouns:
          files:
            - "**/internal/{client,terminal,git,github,store,config,proc,desktop,home,wake}/**"
            - "**/internal/{outline,redact,tokens,legacy}/**"
            - "**/internal/{fault,files,plain,screen,skills}/**"
            - "!$test"
          deny:
            - {pkg: handoff/internal/team, desc: imports point down}
            - {pkg: handoff/internal/mail, desc: imports point down}
            - {pkg: handoff/internal/lane, desc: imports point down}
            - {pkg: handoff/internal/brief, desc: imports point down}
            - {pkg: handoff/internal/decision, desc: imports point down}
        below-outside:
          files:
            - "**/internal/{outline,redact,tokens,legacy}/**"
            - "**/internal/{fault,files,plain,screen,skills}/**"
            - "!$test"
          deny:
            - {pkg: handoff/internal/client, desc: imports point down}
            - {pkg: handoff/internal/terminal, desc: imports point down}
            - {pkg: handoff/internal/git, desc: imports point down}
            - {pkg: handoff/internal/github, desc: imports point down}
            - {pkg: handoff/internal/store, desc: imports point down}
            - {pkg: handoff/internal/config, desc: imports point down}
            - {pkg: handoff/internal/proc, desc: imports point down}
            - {pkg: handoff/internal/desktop, desc: imports point down}
            - {pkg: handoff/internal/home, desc: imports point down}
            - {pkg: handoff/internal/wake, desc: imports point down}
        below-text:
          files:
            - "**/internal/{fault,files,plain,screen,skills}/**"
            - "!$test"
          deny:
            - {pkg: handoff/internal/outline, desc: imports point down}
            - {pkg: handoff/internal/redact, desc: imports point down}
            - {pkg: handoff/internal/tokens, desc: imports point down}
            - {pkg: handoff/internal/legacy, desc: imports point down}
        noun-team:
          files: ["**/internal/{mail,lane,brief,decision}/**", "!$test"]
          deny: [{pkg: handoff/internal/team, desc: nouns do not import each other}]
        noun-mail:
          files: ["**/internal/{team,lane,brief,decision}/**", "!$test"]
          deny: [{pkg: handoff/internal/mail, desc: nouns do not import each other}]
        noun-lane:
          files: ["**/internal/{team,mail,brief,decision}/**", "!$test"]
          deny: [{pkg: handoff/internal/lane, desc: nouns do not import each other}]
        noun-brief:
          files: ["**/internal/{team,mail,lane,decision}/**", "!$test"]
          deny: [{pkg: handoff/internal/brief, desc: nouns do not import each other}]
        noun-decision:
          files: ["**/internal/{team,mail,lane,brief}/**", "!$test"]
          deny: [{pkg: handoff/internal/decision, desc: nouns do not import each other}]
        clients:
          files: ["**/internal/client/**", "!$test"]
          deny: [{pkg: handoff/internal/terminal, desc: a client is handed a screen}]
        processes:
          files:
            - $all
            - "!$test"
            - "!**/internal/{client,terminal,git,github,store,config,proc,desktop,rig}/**"
            - "!**/bench/*.go"
          deny: [{pkg: os/exec, desc: only the Outside floor starts processes}]
        rig:
          files: [$all, "!$test", "!**/internal/rig/**", "!**/bench/*.go"]
          deny: [{pkg: handoff/internal/rig, desc: the rig serves tests only}]
