package outline

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// These bound the stack, since the parser recurses without limit.
const (
	maxShellSize     = 128 << 10
	maxShellBrackets = 4000
)

// shellSymbols lists the outermost functions.
func shellSymbols(src string) []symbol {
	if len(src) > maxShellSize || strings.Count(src, "(")+strings.Count(src, "{") > maxShellBrackets {
		return shellByLayout(src)
	}
	tree, err := syntax.NewParser().Parse(strings.NewReader(src), "")
	if err != nil {
		return shellByLayout(src)
	}
	var symbols []symbol
	syntax.Walk(tree, func(n syntax.Node) bool {
		decl, ok := n.(*syntax.FuncDecl)
		if !ok || decl.Name == nil {
			return true
		}
		from, to := int(decl.Pos().Offset()), min(int(decl.End().Offset()), len(src))
		symbols = append(symbols, symbol{name: decl.Name.Value, at: from, sum: digest(0).addWords(src[min(from, to):to])})
		return false
	})
	return symbols
}

// shellByLayout reads a script that does not parse: a function ends at the brace that is indented as its name is.
func shellByLayout(src string) []symbol {
	var symbols []symbol
	at, functionIndent, inFunction := 0, 0, false
	for line := range strings.Lines(src) {
		text, indent := strings.TrimSpace(line), indentWidth(line)
		isInBody := inFunction && indent > functionIndent
		if name := shellFunction(text); name != "" && !isInBody {
			symbols = append(symbols, symbol{name: name, at: at})
			functionIndent, inFunction = indent, true
		}
		if inFunction {
			current := &symbols[len(symbols)-1]
			current.sum = current.sum.addWords(text)
			closes := strings.HasPrefix(text, "}") || strings.HasSuffix(text, " }") || text == ")"
			inFunction = isInBody || !closes
		}
		at += len(line)
	}
	return symbols
}

// shellFunction returns the name of the function that a line starts, or "".
func shellFunction(line string) string {
	line, keyword := strings.CutPrefix(line, "function ")
	name := line[:strings.IndexAny(line+" ", " \t({=$\"'#")]
	if keyword || strings.HasPrefix(strings.TrimSpace(line[len(name):]), "()") {
		return name
	}
	return ""
}
