package activity

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// certainty is what a script's exit code 0 proves of one of its commands. A higher value proves less.
type certainty int

const (
	succeeded  certainty = iota
	ran                  // The command ran, but its own exit code was dropped.
	mayHaveRun           // The command may have been skipped.
)

// command is one simple command of a script.
type command struct {
	words     []string
	certainty certainty
}

// unknownWord stands for a part of a word that only running the script could tell.
const unknownWord = "\x00"

// These made-up commands stand before and after those of a subshell. No real command's name has a slash.
const (
	enterSubshell = "/("
	leaveSubshell = "/)"
)

// A larger script is not parsed, since the parser recurses and no hook recovers from a stack overflow.
const (
	maxScriptBytes    = 64 << 10
	maxScriptBrackets = 1000
)

// shell reads scripts without running them.
type shell struct{ userHome string }

// commands lists a script's commands in their order. Text that is only quoted, echoed or fed to a program holds none.
func (sh shell) commands(script string, c certainty) []command {
	if len(script) > maxScriptBytes || strings.Count(script, "(")+strings.Count(script, "{") > maxScriptBrackets {
		return nil
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil
	}
	return sh.sequence(file.Stmts, c)
}

func inSubshell(inner []command) []command {
	return slices.Concat([]command{{words: []string{enterSubshell}}}, inner, []command{{words: []string{leaveSubshell}}})
}

// sequence lists the commands of several statements, of which only the last gives the exit code.
func (sh shell) sequence(statements []*syntax.Stmt, c certainty) []command {
	var all []command
	for i, s := range statements {
		if i < len(statements)-1 {
			all = append(all, sh.statement(s, max(c, ran))...)
		} else {
			all = append(all, sh.statement(s, c)...)
		}
	}
	return all
}

func (sh shell) statement(s *syntax.Stmt, c certainty) []command {
	if s.Negated || s.Background {
		c = max(c, ran)
	}
	switch cmd := s.Cmd.(type) {
	case nil, *syntax.FuncDecl:
		return nil
	case *syntax.CallExpr:
		return sh.call(cmd, c)
	case *syntax.Subshell:
		return inSubshell(sh.sequence(cmd.Stmts, c))
	case *syntax.Block:
		return sh.sequence(cmd.Stmts, c)
	case *syntax.TimeClause:
		if cmd.Stmt == nil {
			return nil
		}
		return sh.statement(cmd.Stmt, c)
	case *syntax.BinaryCmd:
		left, right := max(c, ran), c
		switch cmd.Op {
		case syntax.AndStmt:
			left = c
		case syntax.OrStmt:
			right = mayHaveRun
		}
		return append(sh.statement(cmd.X, left), sh.statement(cmd.Y, right)...)
	default:
		return sh.conditional(cmd)
	}
}

// conditional lists the commands within an if, a loop or the like, any of which may have been skipped.
func (sh shell) conditional(cmd syntax.Command) []command {
	var all []command
	syntax.Walk(cmd, func(node syntax.Node) bool {
		inner, isStatement := node.(*syntax.Stmt)
		if isStatement {
			all = append(all, sh.statement(inner, mayHaveRun)...)
		}
		return !isStatement
	})
	return all
}

// call returns the command behind wrappers such as env and timeout, or those of the script that it gives to a shell.
func (sh shell) call(expr *syntax.CallExpr, c certainty) []command {
	var words []string
	for _, arg := range expr.Args {
		word := sh.expand(arg.Parts, false)
		isWrapper := slices.Contains([]string{"env", "command", "exec"}, word) || strings.Contains(word, "=")
		if len(words) > 0 || !isWrapper {
			words = append(words, word)
		}
	}
	if len(words) > 2 && words[0] == "timeout" {
		words = words[2:]
	}
	if len(words) == 0 {
		return nil
	}
	words[0] = filepath.Base(words[0])
	isShell := slices.Contains([]string{"sh", "bash", "zsh"}, words[0])
	if isShell && len(words) > 2 && slices.Contains([]string{"-c", "-lc", "-ec"}, words[1]) {
		return inSubshell(sh.commands(words[2], c))
	}
	return []command{{words: words, certainty: c}}
}

// expand removes a word's quotes and expands the home directory.
func (sh shell) expand(parts []syntax.WordPart, quoted bool) string {
	var word strings.Builder
	for i, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text := part.Value
			hasTilde := text == "~" || strings.HasPrefix(text, "~/")
			if hasTilde && i == 0 && !quoted {
				word.WriteString(sh.userHome)
				text = text[1:]
			}
			word.WriteString(unescape(text, quoted))
		case *syntax.SglQuoted:
			word.WriteString(part.Value)
		case *syntax.DblQuoted:
			word.WriteString(sh.expand(part.Parts, true))
		case *syntax.ParamExp:
			if part.Param != nil && part.Param.Value == "HOME" {
				word.WriteString(sh.userHome)
			} else {
				word.WriteString(unknownWord)
			}
		default:
			word.WriteString(unknownWord)
		}
	}
	return word.String()
}

// unescape removes backslashes. Within double quotes, only a few characters can be escaped.
func unescape(text string, quoted bool) string {
	canEscape := func(c byte) bool { return !quoted || strings.IndexByte("\"\\$`", c) >= 0 }
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && canEscape(text[i+1]) {
			i++
		}
		out.WriteByte(text[i])
	}
	return out.String()
}
