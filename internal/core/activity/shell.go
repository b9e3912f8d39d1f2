package activity

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// certainty is what a script's exit code 0 proves of one of its commands.
type certainty int

const (
	succeeded certainty = iota
	ran                 // but its own exit code was dropped
	perhaps             // it may have been skipped
)

// command is one simple command of a script. A word that only running the script could tell is unknown.
type command struct {
	words []string
	certainty
}

const unknown = "\x00"

// These stand before and after the commands of a shell of their own. No program has a slash in its name.
const enter, leave = "/(", "/)"

func subshell(inner []command) []command {
	return slices.Concat([]command{{words: []string{enter}}}, inner, []command{{words: []string{leave}}})
}

// commands lists a script's commands in their order. Text that is only quoted, echoed or fed to a program holds none.
func commands(script string, c certainty) []command {
	// The parser recurses, and no hook recovers from a stack that overflows.
	if len(script) > 64<<10 || strings.Count(script, "(")+strings.Count(script, "{") > 1000 {
		return nil
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil
	}
	return sequence(file.Stmts, c)
}

func sequence(list []*syntax.Stmt, c certainty) (all []command) {
	for i, s := range list {
		if i < len(list)-1 {
			all = append(all, statement(s, max(c, ran))...)
		} else {
			all = append(all, statement(s, c)...)
		}
	}
	return all
}

func statement(s *syntax.Stmt, c certainty) (all []command) {
	if s.Negated || s.Background {
		c = max(c, ran)
	}
	switch cmd := s.Cmd.(type) {
	case nil, *syntax.FuncDecl:
	case *syntax.CallExpr:
		return call(cmd, c)
	case *syntax.Subshell:
		return subshell(sequence(cmd.Stmts, c))
	case *syntax.Block:
		return sequence(cmd.Stmts, c)
	case *syntax.TimeClause:
		if cmd.Stmt != nil {
			return statement(cmd.Stmt, c)
		}
	case *syntax.BinaryCmd:
		left, right := max(c, ran), c
		switch cmd.Op {
		case syntax.AndStmt:
			left = c
		case syntax.OrStmt:
			right = perhaps
		}
		return append(statement(cmd.X, left), statement(cmd.Y, right)...)
	default:
		syntax.Walk(cmd, func(node syntax.Node) bool {
			inner, found := node.(*syntax.Stmt)
			if found {
				all = append(all, statement(inner, perhaps)...)
			}
			return !found
		})
	}
	return all
}

func call(expr *syntax.CallExpr, c certainty) []command {
	var words []string
	for _, arg := range expr.Args {
		word := literal(arg.Parts, false)
		wraps := slices.Contains([]string{"env", "command", "exec"}, word) || strings.Contains(word, "=")
		if len(words) > 0 || !wraps {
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
	if len(words) > 2 && slices.Contains([]string{"sh", "bash", "zsh"}, words[0]) && slices.Contains([]string{"-c", "-lc", "-ec"}, words[1]) {
		return subshell(commands(words[2], c))
	}
	return []command{{words, c}}
}

// literal removes quotes and expands the home directory.
func literal(parts []syntax.WordPart, quoted bool) string {
	var word strings.Builder
	for i, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text := part.Value
			if i == 0 && !quoted && (text == "~" || strings.HasPrefix(text, "~/")) {
				word.WriteString(os.Getenv("HOME"))
				text = text[1:]
			}
			for at := 0; at < len(text); at++ {
				if text[at] == '\\' && at+1 < len(text) && (!quoted || strings.IndexByte("\"\\$`", text[at+1]) >= 0) {
					at++
				}
				word.WriteByte(text[at])
			}
		case *syntax.SglQuoted:
			word.WriteString(part.Value)
		case *syntax.DblQuoted:
			word.WriteString(literal(part.Parts, true))
		case *syntax.ParamExp:
			if part.Param != nil && part.Param.Value == "HOME" {
				word.WriteString(os.Getenv("HOME"))
			} else {
				word.WriteString(unknown)
			}
		default:
			word.WriteString(unknown)
		}
	}
	return word.String()
}
