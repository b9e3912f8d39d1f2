package workspace

import (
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

// A client may be named with variables and wrappers before it, as in `env KEY=1 nice claude`.

// extractVariables takes the variables that a command sets out of its words, where they would be stored and show in `ps`.
// Those that follow another wrapper stay where they are. They are returned too, since they may say where the client's settings are.
func extractVariables(command []string, homeDir string) (program []string, variables proc.Env) {
	for len(command) > 1 {
		plainEnv := filepath.Base(command[0]) == "env" && !strings.HasPrefix(command[1], "-")
		if client.IsAssignment(command[0]) {
			variables = append(variables, expandTilde(command[0], homeDir))
		} else if !plainEnv {
			break
		}
		command = command[1:]
	}
	program = slices.Clone(command)
	_, clientAt := clients.StartedBy(program)
	for i := range clientAt {
		if client.IsAssignment(program[i]) {
			program[i] = expandTilde(program[i], homeDir)
			variables = append(variables, program[i])
		}
	}
	return program, variables
}

// expandTilde does what a shell does with a ~ at the start of a variable's value.
func expandTilde(assignment, homeDir string) string {
	name, value, _ := strings.Cut(assignment, "=")
	if homeDir == "" || !strings.HasPrefix(value+"/", "~/") {
		return assignment
	}
	return name + "=" + homeDir + value[1:]
}

// memberFromWords divides a command into its client, with any variables and wrappers before that, and its arguments.
// The member is named after its client.
func memberFromWords(words []string) (Member, error) {
	c, clientAt := clients.StartedBy(words)
	if clientAt <= 0 {
		return Member{Name: filepath.Base(words[0]), Client: words[0], Args: words[1:]}, nil
	}
	wrapped := plain.Shell(words[:clientAt+1]...)
	if redact.Text(wrapped) != wrapped {
		return Member{}, fault.Refuse("what comes before %s holds a secret, and an agent's command is stored", words[clientAt]).
			WithHint("export that variable in your shell instead: the agent gets your environment")
	}
	return Member{Name: c.Traits().Name, Client: wrapped, Args: words[clientAt+1:]}, nil
}

// wrappedClient returns the words of a client that memberFromWords has joined with its wrappers, or nil for any other.
func wrappedClient(env proc.Env, given string) []string {
	words, err := splitCommand(env, given)
	if err != nil {
		return nil
	}
	if _, clientAt := clients.StartedBy(words); clientAt <= 0 {
		return nil
	}
	return words
}
