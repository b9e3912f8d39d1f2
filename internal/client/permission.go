package client

import (
	"encoding/json"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// PermissionRequest is a client's question to its hooks whether a call may run. Unless they answer it, a dialog opens.
type PermissionRequest struct {
	Tool    string
	Command string // It is the script of a shell tool.
	Path    string // It is the file that another tool would touch.
	// IsOurs says that the tool is one of handoff's own.
	IsOurs bool
}

// PermissionAsker is a Client whose hooks can grant or refuse a call before any dialog opens.
type PermissionAsker interface {
	// PermissionRequest reports whether an event is such a question. A question to the person is none.
	PermissionRequest(e Event) (PermissionRequest, bool)
	// Grant lets the call run, and Refuse tells the model why it may not.
	Grant() Output
	Refuse(reason string) Output
}

// RefusalReporter is a Client that refuses calls by itself, and tells its hooks afterwards.
type RefusalReporter interface {
	Refusals(e Event) []PermissionRequest
}

// DutyCommands lists the commands that an unattended session may always run.
func DutyCommands() []string {
	var commands []string
	for _, command := range append(ApprovedCommands(), "handback", "gate", "task diff") {
		commands = append(commands, "handoff "+command)
	}
	return commands
}

// Permits reports whether the rights cover a request.
func (r Rights) Permits(request PermissionRequest) bool {
	return request.IsOurs || RunsOnly(request.Command, slices.Concat(DutyCommands(), r.Allow))
}

// RunsOnly reports whether each command of a script begins with the words of one of the prefixes, and the script does
// nothing else: it expands nothing, sets no variable and writes to no file.
func RunsOnly(script string, prefixes []string) bool {
	calls, isPlain := plainCalls(script)
	if !isPlain || len(calls) == 0 {
		return false
	}
	return !slices.ContainsFunc(calls, func(call []string) bool { return !beginsWithAny(call, prefixes) })
}

func beginsWithAny(call, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool {
		words := strings.Fields(prefix)
		return len(words) > 0 && len(words) <= len(call) && slices.Equal(call[:len(words)], words)
	})
}

// PrefixesFor returns the shortest sensible prefixes that would let a script run, or nil if none would.
func PrefixesFor(script string, allowed []string) []string {
	calls, isPlain := plainCalls(script)
	if !isPlain {
		return nil
	}
	var prefixes []string
	for _, call := range calls {
		if beginsWithAny(call, slices.Concat(allowed, prefixes)) {
			continue
		}
		prefix := call[0]
		if len(call) > 1 && !strings.ContainsAny(call[1], " \t\n'\"") {
			prefix += " " + call[1]
		}
		prefixes = append(prefixes, prefix)
	}
	return prefixes
}

// plainCalls returns the words of a script's commands as they are written, and reports whether it has nothing but those,
// quotes, here-documents, pipes and lists.
func plainCalls(script string) (calls [][]string, isPlain bool) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil, false
	}
	isPlain = true
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case nil, *syntax.File, *syntax.Stmt, *syntax.BinaryCmd, *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
		case *syntax.CallExpr:
			var words []string
			for _, word := range node.Args {
				words = append(words, script[word.Pos().Offset():word.End().Offset()])
			}
			calls = append(calls, words)
		case *syntax.Redirect:
			isPlain = isPlain && isHarmless(node)
		default:
			isPlain = false
		}
		return isPlain
	})
	return calls, isPlain
}

func isHarmless(redirect *syntax.Redirect) bool {
	target := redirect.Word.Lit()
	switch redirect.Op {
	case syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
		return true
	case syntax.DplOut:
		return target == "1" || target == "2"
	}
	return target == "/dev/null"
}

// SharedPermissions implements PermissionAsker in the form that Claude Code defined and Codex follows.
type SharedPermissions struct{}

// PermissionRequest implements PermissionAsker.
func (SharedPermissions) PermissionRequest(e Event) (PermissionRequest, bool) {
	if e.Kind != Asked {
		return PermissionRequest{}, false
	}
	var call struct {
		Tool  string `json:"tool_name"`
		Input struct {
			Command string
			Path    string `json:"file_path"`
		} `json:"tool_input"`
	}
	_ = json.Unmarshal(e.Payload, &call) // What cannot be read matches nothing that is allowed.
	request := PermissionRequest{Tool: call.Tool, Path: call.Input.Path}
	request.IsOurs = strings.HasPrefix(call.Tool, "mcp__handoff__") || strings.HasPrefix(call.Tool, "mcp__plugin_handoff_handoff__")
	if call.Tool == "Bash" {
		request.Command = call.Input.Command
	}
	return request, call.Tool != "AskUserQuestion"
}

// Grant implements PermissionAsker.
func (SharedPermissions) Grant() Output { return decision(map[string]any{"behavior": "allow"}) }

// Refuse implements PermissionAsker.
func (SharedPermissions) Refuse(reason string) Output {
	return decision(map[string]any{"behavior": "deny", "message": reason})
}

func decision(object map[string]any) Output {
	return JSON(map[string]any{"hookSpecificOutput": map[string]any{"hookEventName": "PermissionRequest", "decision": object}})
}
