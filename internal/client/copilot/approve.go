package copilot

import (
	"encoding/json"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"handoff/internal/client"
)

// isApproved reports whether a permission request is for an MCP tool of ours, or one approved command and nothing more.
// Copilot CLI's own rules can allow only all of a program. A user's rule that denies it still wins.
func isApproved(payload []byte) bool {
	var p struct {
		ToolName  string
		ToolInput struct{ Command string }
	}
	if json.Unmarshal(payload, &p) != nil {
		return false
	}
	if p.ToolName != "bash" {
		return strings.HasPrefix(p.ToolName, "handoff/")
	}
	script, err := syntax.NewParser().Parse(strings.NewReader(p.ToolInput.Command), "")
	if err != nil || len(script.Stmts) != 1 {
		return false
	}
	stmt := script.Stmts[0]
	call, isSimple := stmt.Cmd.(*syntax.CallExpr)
	if !isSimple || stmt.Background || !isLiteral(stmt) {
		return false
	}
	return slices.ContainsFunc(client.ApprovedCommands(), func(command string) bool {
		return beginsWith(call, strings.Fields("handoff "+command))
	})
}

func beginsWith(call *syntax.CallExpr, words []string) bool {
	first := call.Args[:min(len(words), len(call.Args))]
	return slices.EqualFunc(words, first, func(word string, arg *syntax.Word) bool { return arg.Lit() == word })
}

// isLiteral reports whether a command has only plain words, quotes and here-documents.
func isLiteral(stmt *syntax.Stmt) bool {
	all := true
	syntax.Walk(stmt, func(node syntax.Node) bool {
		switch node := node.(type) {
		case nil, *syntax.Stmt, *syntax.CallExpr, *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
		case *syntax.Redirect:
			all = all && slices.Contains([]syntax.RedirOperator{syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc}, node.Op)
		default:
			all = false
		}
		return all
	})
	return all
}
