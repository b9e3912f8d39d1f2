package activity

import (
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/client"
	"handoff/internal/core/lane"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
)

// IssueChange is an issue that was taken up, or put down.
type IssueChange struct {
	Number string
	Taken  bool
}

// Read returns what calls made in dir did to issues, in order, and the root of the last worktree that they touched, or "".
func Read(calls []client.ToolCall, dir string) (changes []IssueChange, touched string) {
	touch := func(path string) {
		if !files.Exists(path) {
			return
		}
		if w, ok := git.Find(path); ok {
			touched = w.Root
		}
	}
	for _, call := range calls {
		for _, path := range call.Paths {
			if !call.Failed {
				touch(filepath.Dir(path))
			}
		}
		// Most commands are of no concern, and are not even parsed.
		if !slices.ContainsFunc([]string{"issue", "cd ", "pushd ", "-C"}, func(word string) bool { return strings.Contains(call.Command, word) }) {
			continue
		}
		at, outer := dir, []string{}
		for _, c := range commands(call.Command, succeeded) {
			switch args := c.words[1:]; c.words[0] {
			case enter:
				outer = append(outer, at)
			case leave:
				at, outer = outer[len(outer)-1], outer[:len(outer)-1]
			case "gh":
				changes = append(changes, slices.DeleteFunc(issueChanges(args), func(change IssueChange) bool { return !worked(c, call, change.Number) })...)
			case "cd", "pushd":
				if len(args) > 0 && files.Exists(beneath(at, args[len(args)-1])) {
					at = beneath(at, args[len(args)-1])
					touch(at)
				}
			case "git":
				if i := slices.Index(args, "-C"); i >= 0 && i+1 < len(args) && globalOptions(args[:i]) {
					touch(beneath(at, args[i+1]))
				}
			}
		}
	}
	return changes, touched
}

func beneath(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// globalOptions tells `git -c a=b -C DIR` from `git commit -C HEAD`.
func globalOptions(args []string) bool {
	return !slices.ContainsFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") && !strings.Contains(arg, "=") })
}

// worked judges a gh command by the script's exit code and, where that proves nothing, by what gh printed.
func worked(c command, call client.ToolCall, number string) bool {
	if !call.Failed && c.certainty == succeeded {
		return true
	}
	complained := false
	for line := range strings.Lines(call.Output) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "http") && strings.HasSuffix(line, "/issues/"+number) ||
			strings.Contains(line, "Closed issue") && strings.Contains(line+" ", "#"+number+" ") {
			return true
		}
		complained = complained || slices.ContainsFunc([]string{"failed to ", "GraphQL: ", "HTTP 4", "HTTP 5", "not found", "gh auth login", "error connecting"},
			func(word string) bool { return strings.Contains(line, word) })
	}
	return !call.Failed && c.certainty == ran && !complained
}

// issueChanges reads gh's arguments.
func issueChanges(args []string) (changes []IssueChange) {
	var operands []string
	added, removed := false, false
	for i := 0; i < len(args); i++ {
		flag, value, joined := strings.Cut(args[i], "=")
		switch {
		case flag == "--help" || flag == "-h":
			return nil
		case !strings.HasPrefix(flag, "-"):
			operands = append(operands, args[i])
		case !joined && flag != "--remove-milestone" && (len(flag) == 2 || flag[1:min(2, len(flag))] == "-") && i+1 < len(args):
			i++
			value = args[i]
		}
		if strings.Contains(strings.ToLower(value), "in progress") {
			added, removed = added || flag == "--add-label", removed || flag == "--remove-label"
		}
	}
	if len(operands) < 3 || operands[0] != "issue" {
		return nil
	}
	if edits := operands[1] == "edit" && (added || removed); !edits && operands[1] != "close" {
		return nil
	}
	for _, operand := range operands[2:] {
		if number, err := lane.ParseIssue(operand); err == nil {
			changes = append(changes, IssueChange{number, added})
		}
	}
	return changes
}
