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
    # The floors of ARCHITECTURE.md, from the bottom up. Each names what it may import of ours; the doors may import anything.
    depguard:
      rules:
        ground:
          files: ["**/internal/{fault,files,plain,screen,settings,skills}/**", "!$test"]
          list-mode: lax
          deny: [{pkg: handoff/internal, desc: imports point down}]
          allow: [handoff/internal/fault, handoff/internal/files, handoff/internal/plain, handoff/internal/screen,
            handoff/internal/settings, handoff/internal/skills]
        text:
          files: ["**/internal/{outline,redact,tokens,legacy}/**", "!$test"]
          list-mode: lax
          deny: [{pkg: handoff/internal, desc: imports point down}]
          allow: [handoff/internal/fault, handoff/internal/files, handoff/internal/plain, handoff/internal/screen,
            handoff/internal/settings, handoff/internal/skills, handoff/internal/outline, handoff/internal/redact,
            handoff/internal/tokens, handoff/internal/legacy]
        outside:
          files: ["**/internal/{client,terminal,git,github,store,config,home,project,proc,wake,desktop,service,trash}/**", "!$test"]
          list-mode: lax
          deny: [{pkg: handoff/internal, desc: imports point down}]
          allow: [handoff/internal/fault, handoff/internal/files, handoff/internal/plain, handoff/internal/screen,
            handoff/internal/settings, handoff/internal/skills, handoff/internal/outline, handoff/internal/redact,
            handoff/internal/tokens, handoff/internal/legacy, handoff/internal/client, handoff/internal/terminal,
            handoff/internal/git, handoff/internal/github, handoff/internal/store, handoff/internal/config, handoff/internal/home,
            handoff/internal/project, handoff/internal/proc, handoff/internal/wake, handoff/internal/desktop,
            handoff/internal/service, handoff/internal/trash]
        nouns:
          files: ["**/internal/{team,mail,lane,brief,decision}/**", "!$test"]
          list-mode: lax
          deny: [{pkg: handoff/internal, desc: "imports point down, and nouns do not import each other"}]
          allow: [handoff/internal/fault, handoff/internal/files, handoff/internal/plain, handoff/internal/screen,
            handoff/internal/settings, handoff/internal/skills, handoff/internal/outline, handoff/internal/redact,
            handoff/internal/tokens, handoff/internal/legacy, handoff/internal/client, handoff/internal/terminal,
            handoff/internal/git, handoff/internal/github, handoff/internal/store, handoff/internal/config, handoff/internal/home,
            handoff/internal/project, handoff/internal/proc, handoff/internal/wake, handoff/internal/desktop,
            handoff/internal/service, handoff/internal/trash]
        delivery:
          files: ["**/internal/{delivery,track}/**", "!$test"]
          list-mode: lax
          deny: [{pkg: handoff/internal, desc: imports point down}]
          allow: [handoff/internal/fault, handoff/internal/files, handoff/internal/plain, handoff/internal/screen,
            handoff/internal/settings, handoff/internal/skills, handoff/internal/outline, handoff/internal/redact,
            handoff/internal/tokens, handoff/internal/legacy, handoff/internal/client, handoff/internal/terminal,
            handoff/internal/git, handoff/internal/github, handoff/internal/store, handoff/internal/config, handoff/internal/home,
            handoff/internal/project, handoff/internal/proc, handoff/internal/wake, handoff/internal/desktop,
            handoff/internal/service, handoff/internal/trash, handoff/internal/team, handoff/internal/mail, handoff/internal/lane, handoff/internal/brief,
            handoff/internal/decision, handoff/internal/delivery, handoff/internal/track]
        work:
          files: ["**/internal/{courier,spool,workspace,orchestrate,export,review,drop,succession,lookout,glance,install,panemail,relay}/**", "!$test"]
          deny:
            - {pkg: handoff/internal/cli$, desc: imports point down}
            - {pkg: handoff/internal/hook, desc: imports point down}
            - {pkg: handoff/internal/statusline, desc: imports point down}
            - {pkg: handoff/internal/mcp, desc: imports point down}
            - {pkg: handoff/internal/dashboard, desc: imports point down}
            - {pkg: handoff/internal/compat, desc: imports point down}
            - {pkg: handoff/internal/demo, desc: imports point down}
        clients:
          files: ["**/internal/client/**", "!$test"]
          deny: [{pkg: handoff/internal/terminal, desc: a client is handed a screen}]
        processes:
          files:
            - $all
            - "!$test"
            - "!**/internal/{client,terminal,git,github,store,config,proc,desktop,service,rig}/**"
            - "!**/bench/*.go"
          deny: [{pkg: os/exec, desc: only the Outside floor starts processes}]
        rig:
          files: [$all, "!$test", "!**/internal/rig/**", "!**/bench/*.go"]
          deny: [{pkg: handoff/internal/rig, desc: the rig serves tests only}]
