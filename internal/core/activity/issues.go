package activity

import (
	"strings"

	"handoff/internal/client"
	"handoff/internal/core/lane"
)

// IssueChange is an issue that a session has started or stopped working on.
type IssueChange struct {
	Number string
	Taken  bool
}

// issueChanges returns the issues that gh closes with these arguments, or whose label "in progress" it adds or removes.
func issueChanges(args []string) []IssueChange {
	gh := parseGhArgs(args)
	if gh.asksForHelp || len(gh.operands) < 3 || gh.operands[0] != "issue" {
		return nil
	}
	verb := gh.operands[1]
	changesLabel := gh.addsLabel || gh.removesLabel
	relabels := verb == "edit" && changesLabel
	if !relabels && verb != "close" {
		return nil
	}
	var changes []IssueChange
	for _, operand := range gh.operands[2:] {
		if number, err := lane.ParseIssue(operand); err == nil {
			changes = append(changes, IssueChange{Number: number, Taken: gh.addsLabel})
		}
	}
	return changes
}

// ghArgs is what matters of gh's arguments. The label is "in progress".
type ghArgs struct {
	operands                []string
	addsLabel, removesLabel bool
	asksForHelp             bool
}

func parseGhArgs(args []string) ghArgs {
	var gh ghArgs
	for i := 0; i < len(args); i++ {
		flag, value, hasValue := strings.Cut(args[i], "=")
		switch {
		case flag == "--help" || flag == "-h":
			gh.asksForHelp = true
		case !strings.HasPrefix(flag, "-"):
			gh.operands = append(gh.operands, args[i])
		case !hasValue && takesValue(flag) && i+1 < len(args):
			i++
			value = args[i]
		}
		if !strings.Contains(strings.ToLower(value), "in progress") {
			continue
		}
		switch flag {
		case "--add-label":
			gh.addsLabel = true
		case "--remove-label":
			gh.removesLabel = true
		}
	}
	return gh
}

// takesValue reports whether the argument after a flag of `gh issue` belongs to it. A longer short flag, such as -Rowner/repo, has its own.
func takesValue(flag string) bool {
	if flag == "--remove-milestone" {
		return false
	}
	return len(flag) == 2 || strings.HasPrefix(flag, "--")
}

// ghSucceeded judges a gh command by the script's exit code and, where that proves nothing, by what gh printed.
func ghSucceeded(c command, call client.ToolCall, issue string) bool {
	if !call.Failed && c.certainty == succeeded {
		return true
	}
	for line := range strings.Lines(call.Output) {
		if confirmsChange(strings.TrimSpace(line), issue) {
			return true
		}
	}
	complained := containsAny(call.Output, "failed to ", "GraphQL: ", "HTTP 4", "HTTP 5", "not found", "gh auth login", "error connecting")
	return !call.Failed && c.certainty == ran && !complained
}

// confirmsChange reports whether gh prints this line after it has edited or closed the issue.
func confirmsChange(line, issue string) bool {
	edited := strings.HasPrefix(line, "http") && strings.HasSuffix(line, "/issues/"+issue)
	closed := strings.Contains(line, "Closed issue") && strings.Contains(line+" ", "#"+issue+" ")
	return edited || closed
}
