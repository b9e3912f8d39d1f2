package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"handoff/internal/platform/plain"
	"handoff/internal/work/orchestrate"
)

func laneCommands(a *app) []*cobra.Command {
	commands := []*cobra.Command{laneCommand(a)}
	commands = append(commands, scoped(a, dispatchCommand(a), issueCommand(a), syncCommand(a), mergeCommand(a))...)
	return append(commands, conflictsCommand(a), trashCommand(a))
}

// laneLocal connects a command on lanes to this process's flags and standard error. Only a terminal gets a gate's output.
func (a *app) laneLocal() orchestrate.Local {
	local := orchestrate.Local{ScopeNamed: a.scope != "", WaitOutput: a.err, Warn: a.warnAll}
	if isTerminal(a.err) {
		local.Output = a.err
	}
	return local
}

func (a *app) warnAll(warnings []string) {
	for _, warning := range warnings {
		a.remark("warning: %s", plain.Text(warning))
	}
}

// say is print for a line that holds names from a repository, which may have anything in them.
func (a *app) say(format string, args ...any) {
	a.print("%s", plain.Text(fmt.Sprintf(format, args...)))
}
