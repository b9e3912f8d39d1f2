package cli

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	tea "charm.land/bubbletea/v2"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"handoff/internal/cli/compat"
	"handoff/internal/cli/dashboard"
	"handoff/internal/cli/mcp"
	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/task"
	"handoff/internal/op"
	"handoff/internal/op/spool"
	"handoff/internal/rig/fixture"
	"handoff/internal/work/install"
	"handoff/internal/work/overview"
)

func kindsOfProcess() []delivery.Kind {
	return []delivery.Kind{delivery.KindPerson, delivery.KindAgent, delivery.KindGuest}
}

func everyKindAndNobody() []delivery.Kind { return append(kindsOfProcess(), delivery.KindCourier, 0) }

// shellLine is one call of a program.
type shellLine struct {
	program string
	args    []string
	env     map[string]string
}

// parseLines returns every call in some lines of shell. It skips one that only a shell could expand.
func parseLines(t *testing.T, script string) []shellLine {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		t.Errorf("this is no shell: %v\n%s", err, script)
		return nil
	}
	var lines []shellLine
	syntax.Walk(file, func(node syntax.Node) bool {
		call, ok := node.(*syntax.CallExpr)
		if !ok {
			return true
		}
		words, err := expand.Fields(&expand.Config{}, call.Args...)
		if err != nil || len(words) == 0 {
			return true
		}
		line := shellLine{program: words[0], args: words[1:], env: map[string]string{}}
		for _, assign := range call.Assigns {
			line.env[assign.Name.Value] = assign.Value.Lit()
		}
		lines = append(lines, line)
		return true
	})
	return lines
}

func (l shellLine) String() string { return "`" + l.program + " " + strings.Join(l.args, " ") + "`" }

func allCommands(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, sub := range cmd.Commands() {
		all = append(all, allCommands(sub)...)
	}
	return all
}

func isWithoutRows(args []string) bool {
	return len(args) > 0 && slices.Contains(commandsWithoutRows(), args[0])
}

// commandLines returns the examples of the help, and the lines that are listed besides.
func commandLines(t *testing.T) []shellLine {
	var lines []shellLine
	for _, cmd := range allCommands(Root()) {
		lines = append(lines, parseLines(t, cmd.Example)...)
	}
	lines = append(lines, parseLines(t, strings.Join(moreCommandLines(), "\n"))...)
	return slices.DeleteFunc(lines, func(l shellLine) bool { return l.program != "handoff" || isWithoutRows(l.args) })
}

func (w *matrixWorld) commandLine() entryPoint {
	var candidates []way
	for _, line := range commandLines(w.t) {
		candidates = append(candidates, w.commandWay(line, false), w.commandWay(line, true))
	}
	ways := w.waysByRow(candidates)
	for row, line := range waitingCommandLines() {
		ways[row] = w.commandWay(parseLines(w.t, line)[0], false)
	}
	return entryPoint{
		name: "command line", folder: ".", kinds: everyKindAndNobody(), ways: ways,
		advice: "add a line that runs it to its command's Example, or to moreCommandLines in cli/matrix_test.go",
	}
}

func (w *matrixWorld) commandWay(line shellLine, full bool) way {
	return way{text: line.String(), full: full, run: func(ctx context.Context, t *testing.T, kind delivery.Kind, stub *rowStub) {
		stub.onCall = func(in any) {
			if checks, isDoctor := in.(install.CheckOptions); isDoctor {
				_ = checks.TryWrite() // The real row calls back for this one.
			}
		}
		for name, value := range line.env {
			defer t.Setenv(name, os.Getenv(name))
			t.Setenv(name, value)
		}
		a := newApp()
		switch {
		case kind == explorer && len(line.env) == 0:
			a.entry = w.entryOf(delivery.KindPerson)
		case kind == delivery.KindCourier, kind == 0:
			a.entry = w.entryOf(kind)
		}
		a.run(ctx, line.args)
	}}
}

func (w *matrixWorld) oldCommands() entryPoint {
	var candidates []way
	for _, line := range parseLines(w.t, strings.Join(slices.Concat(compat.Names(), oldCommandLines()), "\n")) {
		run := func(ctx context.Context, _ *testing.T, _ delivery.Kind, _ *rowStub) {
			if strings.HasPrefix(line.program, "pane-") { // Their links replace the process with this.
				newApp().run(ctx, append([]string{line.program}, line.args...))
			} else {
				compat.Run(ctx, line.program, line.args)
			}
		}
		candidates = append(candidates, way{text: line.String(), run: run}, way{text: line.String(), full: true, run: run})
	}
	return entryPoint{
		name: "older commands", folder: "compat", kinds: kindsOfProcess(), ways: w.waysByRow(candidates),
		advice: "add a line that runs it to oldCommandLines in cli/matrix_test.go",
	}
}

// mcpTools calls each tool with its required arguments, and then with all. A model is never the person.
func (w *matrixWorld) mcpTools() entryPoint {
	var candidates []way
	withMCPSession(w.t.Context(), w.t, func(session *sdk.ClientSession) {
		listed, err := session.ListTools(w.t.Context(), nil)
		fixture.Must(w.t, err)
		for _, tool := range listed.Tools {
			required, all := sampleArguments(w.t, tool.InputSchema)
			candidates = append(candidates, toolWay(tool.Name, required), toolWay(tool.Name, all))
		}
	})
	return entryPoint{
		name: "MCP", folder: "mcp", kinds: []delivery.Kind{delivery.KindAgent, delivery.KindGuest}, ways: w.waysByRow(candidates),
		advice: "give sampleArgument in cli/matrix_entries_test.go a value that its tool accepts",
	}
}

func toolWay(name string, arguments map[string]any) way {
	return way{text: "the tool " + name, full: true, run: func(ctx context.Context, t *testing.T, kind delivery.Kind, _ *rowStub) {
		withMCPSession(context.WithoutCancel(ctx), t, func(session *sdk.ClientSession) {
			params := &sdk.CallToolParams{Name: name, Arguments: arguments, Meta: sdk.Meta{"threadId": sessionOf(kind)}}
			_, _ = session.CallTool(t.Context(), params) // The stub has what counts.
		})
	}}
}

// withMCPSession runs a server under ctx for as long as use takes.
func withMCPSession(ctx context.Context, t *testing.T, use func(*sdk.ClientSession)) {
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	var server sync.WaitGroup
	defer server.Wait()
	server.Go(func() {
		_ = mcp.Serve(ctx, serverIn, serverOut, mcp.Options{})
		_ = serverOut.Close()
	})
	defer clientOut.Close()
	session, err := sdk.NewClient(&sdk.Implementation{Name: "matrix"}, nil).
		Connect(t.Context(), &sdk.IOTransport{Reader: clientIn, Writer: clientOut}, nil)
	fixture.Must(t, err)
	use(session)
}

func sampleArguments(t *testing.T, inputSchema any) (required, all map[string]any) {
	var schema struct {
		Required   []string
		Properties map[string]struct{ Type any }
	}
	data, err := json.Marshal(inputSchema)
	fixture.Must(t, err)
	fixture.Must(t, json.Unmarshal(data, &schema))
	required, all = map[string]any{}, map[string]any{}
	for name, property := range schema.Properties {
		if value := sampleArgument(name, property.Type); value != nil {
			all[name] = value
		}
	}
	for _, name := range schema.Required {
		required[name] = all[name]
	}
	return required, all
}

// sampleArgument returns a value for an argument of a tool, or nil.
func sampleArgument(name string, jsonType any) any {
	switch {
	case name == "verdict":
		return "approve"
	case jsonType == "string":
		return "audit"
	case jsonType == "boolean":
		return true
	case jsonType == "integer":
		return 1
	}
	return nil
}

func (w *matrixWorld) dashboard() entryPoint {
	ways := map[string]way{}
	for row, keys := range dashboardKeys() {
		ways[row] = w.keysWay(keys, row == op.Resume.Name)
	}
	return entryPoint{
		name: "dashboard", folder: "dashboard", kinds: everyKindAndNobody(), ways: ways,
		advice: "add its keys to dashboardKeys in cli/matrix_test.go",
	}
}

func (w *matrixWorld) board(halted bool) overview.Board {
	row := overview.Row{Record: *w.agent}
	row.Scope, row.Name = "shop", "impl"
	board := overview.Board{Agents: []overview.Row{row}, Mail: []*mail.Message{{ID: "m1", Scope: "shop", From: "impl", To: "user"}}}
	stuck := &task.Task{ID: "t1", Key: "form", State: task.Stuck, Borrowed: true, Checked: task.Checked{Commit: "c0ffee"}}
	board.Tasks = []overview.TaskRow{{Summary: stuck.Summary(), Scope: "shop", Record: stuck}}
	if halted {
		board.Halts = map[string]string{"shop": "for a test"}
	}
	return board
}

// keysWay types the keys once the dashboard has taken its first board.
func (w *matrixWorld) keysWay(keys string, halted bool) way {
	return way{text: "top, with the keys " + keys, run: func(ctx context.Context, t *testing.T, kind delivery.Kind, stub *rowStub) {
		keyboard, typing := io.Pipe()
		defer typing.Close()
		stub.onCall = func(in any) {
			if show, isWatch := in.(func(overview.Board, error)); isWatch {
				show(w.board(halted), nil)
				_, _ = io.WriteString(typing, keys)
			}
		}
		options := []tea.ProgramOption{tea.WithInput(keyboard), tea.WithoutRenderer(), tea.WithoutSignalHandler()}
		fixture.Must(t, dashboard.Run(ctx, w.entryOf(kind), "user", options...))
	}}
}

// currentStub lets one courier serve many requests, each with a stub of its own.
type currentStub struct{ atomic.Pointer[rowStub] }

func (c *currentStub) Do(row op.Info, caller delivery.Caller, in, out any) error {
	return c.Load().Do(row, caller, in, out)
}

func (c *currentStub) Refused(row op.Info) { c.Load().Refused(row) }

// serveSpool starts the courier's side of the spool, and returns the function that asks it for a row.
func (w *matrixWorld) serveSpool(t *testing.T) func(op.Info, delivery.Kind) (*rowStub, error) {
	dir := w.service.Home.Spool(w.agent.Scope, w.agent.Name)
	fixture.Must(t, os.MkdirAll(dir, 0o700))
	var current currentStub
	var courier sync.WaitGroup
	t.Cleanup(courier.Wait)
	courier.Go(func() { op.ServeSpools(op.WithStub(t.Context(), &current), w.service, nil) })
	return func(row op.Info, kind delivery.Kind) (*rowStub, error) {
		stub := &rowStub{full: true, stop: func() {}}
		current.Store(stub)
		in, err := json.Marshal(w.inputs[row.Name])
		if err != nil && row.Spool {
			t.Errorf("the input of %q cannot travel as JSON: %v", row.Name, err)
		}
		_, err = spool.Call(t.Context(), dir, spool.Request{Op: row.Name, Session: sessionOf(kind), In: in})
		return stub, err
	}
}
