package workspace

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/proc"
	"handoff/internal/platform/redact"
)

// liftVariables takes the variables that a command sets out of its words, where they would be stored and show in `ps`.
// Those that follow another wrapper stay where they are, and are returned too, since they may say where the client's settings are.
func liftVariables(command []string) (program []string, variables proc.Env) {
	for len(command) > 1 {
		plainEnv := filepath.Base(command[0]) == "env" && !strings.HasPrefix(command[1], "-")
		if client.IsAssignment(command[0]) {
			variables = append(variables, expandHome(command[0]))
		} else if !plainEnv {
			break
		}
		command = command[1:]
	}
	program = slices.Clone(command)
	_, named := clients.StartedBy(program)
	for i := range named {
		if client.IsAssignment(program[i]) {
			program[i] = expandHome(program[i])
			variables = append(variables, program[i])
		}
	}
	return program, variables
}

// expandHome does what a shell does with a ~ at the start of a variable's value.
func expandHome(assignment string) string {
	name, value, _ := strings.Cut(assignment, "=")
	home, err := os.UserHomeDir()
	if err != nil || !strings.HasPrefix(value+"/", "~/") {
		return assignment
	}
	return name + "=" + home + value[1:]
}

// splitClient divides the words given for an agent into its client, with any variables and wrappers before that, and its arguments.
// It also returns the name that the agent gets if it is given none.
func splitClient(words []string) (given string, args []string, name string, err error) {
	c, at := clients.StartedBy(words)
	if at <= 0 {
		return words[0], words[1:], filepath.Base(words[0]), nil
	}
	given = plain.Shell(words[:at+1]...)
	if redact.Text(given) != given {
		return "", nil, "", fault.Refuse("what comes before %s holds a secret, and an agent's command is stored", words[at]).
			WithHint("export that variable in your shell instead: the agent gets your environment")
	}
	return given, words[at+1:], c.Traits().Name, nil
}

// wrappedClient returns the words of a client that splitClient has joined, or nil for any other.
func wrappedClient(given string) []string {
	words, err := split(given)
	if _, at := clients.StartedBy(words); err != nil || at <= 0 {
		return nil
	}
	return words
}
