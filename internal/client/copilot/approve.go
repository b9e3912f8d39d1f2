package copilot

import (
	"encoding/json"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"handoff/internal/client"
)

// approved reports whether a permission request is for an MCP tool of ours, or one approved command and nothing more.
// Copilot CLI's own rules can allow only all of a program. A user's rule that denies it still wins.
func approved(payload []byte) bool {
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
	call, simple := stmt.Cmd.(*syntax.CallExpr)
	return simple && !stmt.Background && literal(stmt) && slices.ContainsFunc(client.ApprovedCommands(), func(command string) bool {
		words := strings.Fields("handoff " + command)
		return slices.EqualFunc(words, call.Args[:min(len(words), len(call.Args))], func(word string, arg *syntax.Word) bool { return arg.Lit() == word })
	})
}

// literal reports whether a command has only plain words, quotes and here-documents.
func literal(stmt *syntax.Stmt) bool {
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
