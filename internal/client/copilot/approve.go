package copilot

import (
	"encoding/json"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"handoff/internal/client"
)

// approved reports whether a permission request is for one approved command of ours and nothing more. Copilot CLI's own
// rules can allow only all of a program. A rule of the user's that denies it still wins.
func approved(payload []byte) bool {
	var p struct {
		ToolName  string
		ToolInput struct{ Command string }
	}
	if json.Unmarshal(payload, &p) != nil || p.ToolName != "bash" {
		return false
	}
	script, err := syntax.NewParser().Parse(strings.NewReader(p.ToolInput.Command), "")
	if err != nil || len(script.Stmts) != 1 {
		return false
	}
	stmt := script.Stmts[0]
	call, simple := stmt.Cmd.(*syntax.CallExpr)
	return simple && !stmt.Background && len(call.Args) > 1 && call.Args[0].Lit() == "handoff" &&
		slices.Contains(client.Approved(), call.Args[1].Lit()) && literal(stmt)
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
