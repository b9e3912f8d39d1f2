version: 2
project_name: handoff

before:
  hooks:
    - make share

builds:
  - main: ./cmd/handoff
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X handoff/internal/cli.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    # The Makefile reads this line, and vets each target.
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64]

archives:
  - format_overrides:
      - {goos: windows, formats: [zip]}
    files:
      - LICENSE
      - README*
      - docs/*.md
      - {src: bin/share, dst: share}

nfpms:
  - formats: [deb]
    description: Pass work between coding agents, and between their sessions
    maintainer: The handoff authors
    license: MIT
    section: devel
    dependencies: [git]
    recommends: [tmux]
    contents:
      - {src: bin/share/man/man1/*, dst: /usr/share/man/man1/}
      - {src: bin/share/bash-completion/completions/handoff, dst: /usr/share/bash-completion/completions/handoff}
      - {src: bin/share/zsh/site-functions/_handoff, dst: /usr/share/zsh/vendor-completions/_handoff}
      - {src: bin/share/fish/vendor_completions.d/handoff.fish, dst: /usr/share/fish/vendor_completions.d/handoff.fish}
      - {src: docs/*.md, dst: /usr/share/doc/handoff/}
      - {src: LICENSE, dst: /usr/share/doc/handoff/copyright}

snapshot:
  version_template: "{{ incminor .Version }}-snapshot"

changelog:
  disable: true
