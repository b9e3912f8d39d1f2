package cli

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"handoff/internal/core/delivery"
	"handoff/internal/op"
)

// The matrix runs each row of op.Table through each entry point that offers it, as each kind of caller.
// It finds most of what it needs by itself. An entry point offers the rows that its source names, the command line is
// driven by the examples in the help, and the MCP tools by their schemas. This file lists only what cannot be found so.
// A stub stands in for the rows' work, and answers with an output that is either empty or has every field filled.

// moreCommandLines reach the rows that no example in the help does. A line may begin with variables.
func moreCommandLines() []string {
	return []string{
		"handoff",
		"handoff __complete send ''",
		"handoff decisions list",
		"handoff do --yes --wait 'Add discount codes'",
		"handoff keep-run shop",
		"handoff launch saved.json",
		"handoff send audit --file README.md",
		"handoff trash empty --yes",
		"HANDOFF_COURIER=on handoff relay status",
		"HANDOFF_HOME=../nowhere handoff status",
		"HANDOFF_HOME=../nowhere HANDOFF_SPOOL=../nowhere handoff handback done",
	}
}

// waitingCommandLines reach a row only while the command waits, so they cannot be explored.
func waitingCommandLines() map[string]string {
	return map[string]string{op.LogLines.Name: "handoff log --follow"}
}

// commandsWithoutRows manage or are a process of handoff's own, or print what is built in, so they run no operation.
func commandsWithoutRows() []string {
	return []string{"completion", "courier", "demo", "hook", "mcp", "repair", "schema", "statusline"}
}

// oldCommandLines drive the commands of the older tools. Each of their names is also run without arguments.
func oldCommandLines() []string {
	return []string{
		"handoff-use shop", "send-audit hello", "pane-msg send audit hello", "pane-msg read", "pane-msg status", "pane-msg whoami",
	}
}

// dashboardKeys are what a person types in `handoff top`, by the row that it runs. The board has one agent, impl,
// and two tabs away a stuck task.
func dashboardKeys() map[string]string {
	return map[string]string{
		op.WatchOverview.Name: "",
		op.PreviewAgent.Name:  "",
		op.JumpToAgent.Name:   "\r",
		op.Send.Name:          "shello\r",
		op.OpenThread.Name:    "t",
		op.Halt.Name:          "h\r",
		op.Resume.Name:        "r",
		op.Log.Name:           "\t\tt",
		op.DiffTask.Name:      "\t\td",
		op.ApproveTask.Name:   "\t\tay",
		op.RejectTask.Name:    "\t\txno\r",
		op.RetryTask.Name:     "\t\tr\r",
		op.CancelTask.Name:    "\t\tcy",
	}
}

func TestEveryRowRunsThroughEveryEntryPointAsEveryKindOfCaller(t *testing.T) {
	w := newMatrixWorld(t)
	source := readRowSource(t)
	for _, point := range []entryPoint{w.commandLine(), w.oldCommands(), w.mcpTools(), w.dashboard()} {
		t.Run(point.name, func(t *testing.T) {
			for _, row := range source.rowsNamedIn(t, point.folder) {
				if _, found := point.ways[row.Name]; !found {
					t.Errorf("its source names the row %q, and this test does not reach it: %s", row.Name, point.advice)
				}
			}
			for _, name := range slices.Sorted(maps.Keys(point.ways)) {
				for _, kind := range point.kinds {
					checkWay(t, w, point.ways[name], source.table[name], kind)
				}
			}
		})
	}
	t.Run("spool", func(t *testing.T) { checkSpool(t, w) })
}

// checkWay demands that the row runs if it is open to the kind, for a caller of just that kind, and is refused otherwise.
func checkWay(t *testing.T, w *matrixWorld, way way, row op.Info, kind delivery.Kind) {
	t.Helper()
	stub := w.follow(t, way, row.Name, kind)
	if stub.refused != nil {
		// An earlier row of the same command may be the one that refuses.
		if stub.refused.Who.Has(kind) {
			t.Errorf("%s: %q refused %s", way.text, stub.refused.Name, kind)
		}
		return
	}
	call, ran := stub.find(row.Name)
	switch {
	case !ran:
		t.Errorf("%s: %q was neither run nor refused for %s", way.text, row.Name, kind)
	case row.Name == op.KeepToLane.Name: // It runs before every command, on an entry that never looks its caller up.
	case !row.Who.Has(kind):
		t.Errorf("%s: %q ran for %s", way.text, row.Name, kind)
	case row.Needs.Has(op.NeedsStore) && call.caller.Kind != kind:
		t.Errorf("%s: %q took %s for %s", way.text, row.Name, kind, call.caller.Kind)
	case row.Needs.Has(op.NeedsStore) && call.caller.Dir == "":
		t.Errorf("%s: %q got no directory for %s", way.text, row.Name, kind)
	}
}

// checkSpool sends every row to the courier with the input that an entry point gave it. Only an agent has a spool,
// and a guest shares it, so there are no other kinds.
func checkSpool(t *testing.T, w *matrixWorld) {
	ask := w.serveSpool(t)
	for _, row := range op.Table() {
		info := row.Info()
		for _, kind := range []delivery.Kind{delivery.KindAgent, delivery.KindGuest} {
			stub, err := ask(info, kind)
			call, ran := stub.find(info.Name)
			want := info.Spool && info.Who.Has(kind)
			switch {
			case ran != want, (err == nil) != want:
				t.Errorf("%q, for %s: it ran is %v, with the answer %v", info.Name, kind, ran, err)
			case ran && call.caller.Kind != kind, ran && !call.caller.Sandboxed:
				t.Errorf("%q took %s in a sandbox for %+v", info.Name, kind, call.caller)
			}
		}
	}
}

func TestEveryRowIsInTheTableAndOfferedSomewhere(t *testing.T) {
	source := readRowSource(t)
	offered := map[string]bool{}
	for _, folder := range []string{".", "compat", "mcp", "dashboard", "hook", "statusline", "../op", "../courier", "../courier/scheduler"} {
		for _, row := range source.rowsNamedIn(t, folder) {
			offered[row.Name] = true
		}
	}
	for _, variable := range slices.Sorted(maps.Keys(source.names)) {
		name := source.names[variable]
		if _, listed := source.table[name]; !listed {
			t.Errorf("op.%s is not in op.Table: add it to the list of its family", variable)
		} else if !offered[name] {
			t.Errorf("no entry point offers op.%s", variable)
		}
	}
	if len(source.names) != len(source.table) {
		t.Errorf("op.Table has %d rows, and package op declares %d as `var X = Op[In, Out]{Name: ...}`", len(source.table), len(source.names))
	}
}

func TestEveryCommandRunsARow(t *testing.T) {
	w := newMatrixWorld(t)
	reached := map[string]bool{}
	for _, line := range commandLines(t) {
		cmd, _, err := Root().Find(line.args)
		if err == nil && !reached[cmd.CommandPath()] {
			stub := w.explore(t, w.commandWay(line, true))
			reached[cmd.CommandPath()] = slices.ContainsFunc(stub.calls, func(c stubCall) bool { return c.row != op.KeepToLane.Name })
		}
	}
	for _, cmd := range allCommands(Root()) {
		isListed := !cmd.Hidden && !cmd.HasSubCommands()
		if isListed && !isWithoutRows(strings.Fields(cmd.CommandPath())[1:]) && !reached[cmd.CommandPath()] {
			t.Errorf("no example of `%s` reaches op.Run: run its work as a row, and give it an Example that works", cmd.CommandPath())
		}
	}
}
