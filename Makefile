export CGO_ENABLED := 0
export GOFLAGS += -trimpath

# Real clients mostly wait, so two cores carry four tests. More would only starve the clients, whose input handling has timers.
GOTEST := go test -timeout 60m -parallel 4

FUZZTIME ?= 30s
PREFIX ?= $(HOME)/.local
VERSION ?= $(shell git describe --tags --dirty 2>/dev/null | sed 's/^v//')
TARGETS ?= $(shell sed -n 's/^ *targets: \[\(.*\)\]/\1/p' .goreleaser.yaml | tr -d ,)

.PHONY: build share install uninstall reference npm snapshot test test-all unit quick lint vet cross fuzz soak test-relay tools bench demo demo-relay

build:
	go build -ldflags '-s -w$(if $(VERSION), -X handoff/internal/cli.version=$(VERSION))' -o bin/handoff ./cmd/handoff

share:
	rm -rf bin/share
	go run ./scripts/manual share bin/share

# The rename lets hooks and the courier that run meanwhile see the old program or the new.
install: build share
	mkdir -p "$(DESTDIR)$(PREFIX)/bin" "$(DESTDIR)$(PREFIX)/share"
	cp -R bin/share/. "$(DESTDIR)$(PREFIX)/share/"
	install -m 755 bin/handoff "$(DESTDIR)$(PREFIX)/bin/.handoff.new"
	mv -f "$(DESTDIR)$(PREFIX)/bin/.handoff.new" "$(DESTDIR)$(PREFIX)/bin/handoff"
	@[ -n "$(DESTDIR)" ] || "$(PREFIX)/bin/handoff" doctor --leftovers
	@echo 'Installed. Try `handoff demo`, then `handoff setup`.'

uninstall:
	@echo 'This removes the program. `handoff uninstall`, run before it, takes it out of your clients.'
	cd "$(DESTDIR)$(PREFIX)" && rm -f bin/handoff share/man/man1/handoff.1 share/man/man1/handoff-*.1 \
		share/bash-completion/completions/handoff share/zsh/site-functions/_handoff share/fish/vendor_completions.d/handoff.fish

reference:
	go run ./scripts/manual reference >docs/commands.md

# npm needs a version, so a checkout without a tag gets the one that the program has by default.
npm:
	@scripts/npm/pack "$(or $(VERSION),$(shell sed -n 's/^var version = "\(.*\)"/\1/p' internal/cli/root.go))" $(TARGETS)

snapshot:
	@release=$$(scripts/tools --path goreleaser) && set -x && "$$release" release --snapshot --clean --parallelism 1

# The gate. e2e/gate.txt says which tests it runs.
test: tools lint vet
	@RIG_GATE=1 scripts/test $(GOTEST) ./...

test-all: tools lint cross
	@scripts/test $(GOTEST) ./...
	@echo "The gate's tests again on the oldest tmux, but for those about git or the relay"
	@RIG_GATE=1 RIG_TMUX=tmux-oldest scripts/test $(GOTEST) -count=1 -skip 'Brief|Close|Sync|Merge|Relay|Script|Byte' ./e2e

# The race detector needs cgo, and would otherwise sleep for a second after each package. Linking is most of the time, so nothing
# has debug data, and two libraries of generated code are not instrumented: SQLite, and the tokenizer's tables.
UNITFLAGS := -ldflags='-s -w' -gcflags=all=-dwarf=false $(foreach lib,modernc.org github.com/tiktoken-go,'-gcflags=$(lib)/...=-dwarf=false -race=false')

# A race may not show on the first run, so every test runs each time. Go keeps no test programs itself, and with those in bin/unit
# it links only what has changed.
unit:
	CGO_ENABLED=1 GORACE=atexit_sleep_ms=0 go test -race -short -vet=off -count=1 -o bin/unit/ $(UNITFLAGS) ./internal/...

quick: tools
	@scripts/test $(GOTEST) ./internal/...
	@scripts/test $(GOTEST) -short ./e2e

lint:
	@scripts/lint

vet:
	go vet -tags bench,soak ./...

cross:
	@for target in $(TARGETS); do \
		export GOOS=$${target%_*} GOARCH=$${target#*_}; echo "vet and build $$GOOS/$$GOARCH"; \
		go vet -tags bench,soak ./... && go build -ldflags '-s -w' -o /dev/null ./cmd/handoff || exit; \
	done

# Go fuzzes one target at a time.
fuzz:
	@grep -r '^func Fuzz' internal | sed 's|/[^/]*:func | |; s|(.*||' | grep -E '$(or $(ONLY),.)' | while read -r package target; do \
		echo "$$package $$target"; go test "./$$package" -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) || exit; \
	done

soak: tools
	go test -tags soak -timeout 120m -v -run Soak ./e2e$(if $(TASKS), -args -tasks $(TASKS))

# 10,000 messages through killed servers and couriers, twice.
test-relay:
	@scripts/tools git tmux nats-server
	$(GOTEST) ./e2e -v -run TestRelayFaults -args -relay-messages 10000

tools:
	@scripts/tools

bench: tools
	@cd bench && go test -tags bench -timeout 60m -run '$(ONLY)'

demo: build
	@scripts/tools git tmux
	@bin/handoff demo

demo-relay: build
	@scripts/tools git tmux
	@scripts/demo-relay bin/handoff "$$(scripts/tools --path nats-server)"
