package client

import (
	"path/filepath"
	"slices"
	"strings"
)

// wrapper describes a program that runs the command which follows its own arguments.
type wrapper struct {
	valued   string // These options take the next word as their value.
	operands int    // This many words stand between its options and the command.
}

func wrappers() map[string]wrapper {
	return map[string]wrapper{
		"arch":            {},
		"asdf":            {operands: 1},
		"bunx":            {valued: "-p --package"},
		"caffeinate":      {valued: "-t -w"},
		"chrt":            {operands: 1},
		"devbox":          {operands: 1},
		"direnv":          {operands: 2},
		"dotenv":          {valued: "-e -f -c -v"},
		"env":             {valued: "-u --unset -C --chdir -P"},
		"envchain":        {operands: 1},
		"ionice":          {valued: "-c --class -n --classdata"},
		"nice":            {valued: "-n --adjustment"},
		"nohup":           {},
		"npm":             {operands: 1},
		"npx":             {valued: "-p --package"},
		"pnpm":            {operands: 1},
		"pnpx":            {},
		"poetry":          {operands: 1},
		"proxychains":     {valued: "-f"},
		"proxychains4":    {valued: "-f"},
		"stdbuf":          {valued: "-i -o -e"},
		"systemd-inhibit": {valued: "--what --who --why --mode"},
		"systemd-run":     {valued: "-p --property -u --unit --slice -E --setenv"},
		"taskset":         {operands: 1},
		"time":            {valued: "-f --format -o --output"},
		"timeout":         {valued: "-k --kill-after -s --signal", operands: 1},
		"uv":              {operands: 1},
		"volta":           {operands: 1},
		"yarn":            {operands: 1},
	}
}

// runsElsewhere reports whether a program starts its command on another machine, in a container or as another user,
// where our hooks cannot follow.
func runsElsewhere(program string) bool {
	return slices.Contains(strings.Fields(`ssh mosh docker podman nerdctl kubectl devcontainer lxc incus limactl multipass
		vagrant wsl gcloud gh sudo doas bwrap firejail nsjail unshare chroot distrobox toolbox`), program)
}

// IsAssignment reports whether a word of a command sets a variable, as in ACCOUNT=work.
func IsAssignment(word string) bool {
	name, _, sets := strings.Cut(word, "=")
	const letters = "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	return sets && name != "" && strings.Trim(name, letters) == ""
}

// Unwrap returns the place of the word that names the client in a command, if the command starts that client.
// It looks past variables, past the wrappers that it knows, and past the "--" of any other.
func Unwrap(command []string, t Traits) (at int, found bool) {
	for at < len(command) {
		program := filepath.Base(command[at])
		w, known := wrappers()[program]
		end := slices.Index(command[at:], "--")
		switch {
		case IsAssignment(command[at]):
			at++
		case t.isNamedBy(command[at]):
			return at, true
		case runsElsewhere(program):
			return -1, false
		case known:
			at += 1 + w.ownWords(command[at+1:])
		case end >= 0:
			at += end + 1
		default:
			return -1, false
		}
	}
	return -1, false
}

// ownWords counts the words that belong to the wrapper, and not to the command that it runs.
func (w wrapper) ownWords(words []string) int {
	operands := w.operands
	for at := 0; at < len(words); at++ {
		switch word := words[at]; {
		case slices.Contains(strings.Fields(w.valued), word):
			at++
		case strings.HasPrefix(word, "-"):
		case operands > 0:
			operands--
		default:
			return at
		}
	}
	return len(words)
}

// isNamedBy reports whether a word is the client's program, or its npm package as npx takes it.
func (t Traits) isNamedBy(word string) bool {
	if len(t.Program) != 1 {
		return false
	}
	if pkg, onNPM := strings.CutPrefix(t.Install, "npm install -g "); onNPM && strings.HasPrefix(word+"@", pkg+"@") {
		return true
	}
	name, _, _ := strings.Cut(filepath.Base(word), "@")
	return name == t.Program[0]
}
