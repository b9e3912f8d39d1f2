package activity

import (
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/client"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
)

// Read returns what tool calls made in dir did to issues, in order, and the root of the last worktree that they touched, or "".
// userHome is what ~ and $HOME stand for in a command.
func Read(calls []client.ToolCall, dir, userHome string) (changes []IssueChange, touched string) {
	r := &callReader{shell: shell{userHome: userHome}}
	for _, call := range calls {
		if !call.Failed {
			for _, path := range call.Paths {
				r.touch(filepath.Dir(path))
			}
		}
		// Most commands are of no concern, and a hook saves the time of parsing them.
		if containsAny(call.Command, "issue", "cd ", "pushd ", "-C") {
			r.readScript(call, dir)
		}
	}
	return r.changes, r.touched
}

// callReader collects what Read returns.
type callReader struct {
	shell   shell
	changes []IssueChange
	touched string
}

func (r *callReader) touch(path string) {
	if !files.Exists(path) {
		return
	}
	if worktree, ok := git.Find(path); ok {
		r.touched = worktree.Root
	}
}

// readScript follows a script's commands from the directory in which it started.
func (r *callReader) readScript(call client.ToolCall, dir string) {
	var outerDirs []string
	for _, c := range r.shell.commands(call.Command, succeeded) {
		program, args := c.words[0], c.words[1:]
		switch program {
		case enterSubshell:
			outerDirs = append(outerDirs, dir)
		case leaveSubshell:
			last := len(outerDirs) - 1
			dir, outerDirs = outerDirs[last], outerDirs[:last]
		case "gh":
			for _, change := range issueChanges(args) {
				if ghSucceeded(c, call, change.Number) {
					r.changes = append(r.changes, change)
				}
			}
		case "cd", "pushd":
			if len(args) == 0 {
				continue
			}
			if target := resolve(dir, args[len(args)-1]); files.Exists(target) {
				dir = target
				r.touch(dir)
			}
		case "git":
			if target, ok := gitDirOption(args); ok {
				r.touch(resolve(dir, target))
			}
		}
	}
}

func resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// gitDirOption returns the DIR of `git -c a=b -C DIR`. After a subcommand, as in `git commit -C HEAD`, -C means something else.
func gitDirOption(args []string) (dir string, ok bool) {
	i := slices.Index(args, "-C")
	if i < 0 || i+1 == len(args) {
		return "", false
	}
	isSubcommand := func(arg string) bool { return !strings.HasPrefix(arg, "-") && !strings.Contains(arg, "=") }
	return args[i+1], !slices.ContainsFunc(args[:i], isSubcommand)
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
