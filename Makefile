export CGO_ENABLED := 0
export GOFLAGS += -trimpath

# Real clients mostly wait, so more tests run at once than there are cores.
GOTEST := go test -timeout 40m -parallel 6

.PHONY: build test quick lint vet tools bench demo

build:
	go build -ldflags '-s -w' -o bin/handoff ./cmd/handoff

test: tools lint vet
	@scripts/test $(GOTEST) ./...

quick:
	@scripts/tools git tmux jq zsh fish
	$(GOTEST) -short ./...

lint:
	@lint=$$(scripts/tools --path golangci-lint) && set -x && "$$lint" run

vet:
	GOOS=linux go vet -tags bench ./...
	GOOS=darwin go vet -tags bench ./...
	GOOS=windows go vet -tags bench ./...

tools:
	@scripts/tools

bench: tools
	@cd bench && go test -tags bench -timeout 60m -run '$(ONLY)'

demo: build
	@scripts/tools git tmux
	@bin/handoff demo
