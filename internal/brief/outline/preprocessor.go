package outline

import "strings"

// preprocessor follows #if. Every branch is read, except #if 0 and those that would open or close a bracket twice.
type preprocessor struct {
	depth int // how many brackets are open
	// openIfs holds the depth at each #if that has not ended.
	openIfs []int
	// skippedIf is the place in openIfs, counted from 1, of the #if whose branch is being skipped, or 0.
	skippedIf int
	macros    []symbol
}

func (p *preprocessor) isSkipping() bool { return p.skippedIf > 0 }

// read takes the directive that starts at a byte offset.
func (p *preprocessor) read(line string, at int) {
	verb, rest := cutWord(line[1:])
	name, _ := cutWord(rest)
	innermost := len(p.openIfs)
	switch {
	case strings.HasPrefix(verb, "if"):
		p.openIfs = append(p.openIfs, p.depth)
		if name == "0" && !p.isSkipping() {
			p.skippedIf = len(p.openIfs)
		}
	case verb == "define":
		isIncludeGuard := strings.TrimSpace(rest) == name
		if !isIncludeGuard && !p.isSkipping() {
			p.macros = append(p.macros, symbol{name: name, at: at, sum: digest(0).addWords(rest)})
		}
	case verb == "endif" && innermost > 0:
		if p.skippedIf == innermost {
			p.skippedIf = 0
		}
		p.openIfs = p.openIfs[:innermost-1]
	case strings.HasPrefix(verb, "el") && innermost > 0:
		p.startBranch()
	}
}

// startBranch takes an #else or #elif. The new branch is skipped if the one before it opened or closed a bracket.
func (p *preprocessor) startBranch() {
	innermost := len(p.openIfs)
	if p.isSkipping() && p.skippedIf != innermost {
		return
	}
	p.skippedIf = 0
	if p.depth != p.openIfs[innermost-1] {
		p.skippedIf = innermost
	}
}

// directiveEnd returns the end of the directive at i. One of C may go on after a backslash or inside a comment.
func (l *lexer) directiveEnd(i int) int {
	for i < len(l.src) && l.src[i] != '\n' {
		switch rest := l.src[i:]; {
		case l.lang != cpp, strings.HasPrefix(rest, "//"):
			return lineEnd(l.src, i)
		case strings.HasPrefix(rest, "/*"):
			i = past(l.src, i+2, "*/")
		case rest[0] == '"':
			i = l.quoted(i+1, quote{close: `"`, escapes: true})
		case rest[0] == '\\':
			i += 2
		default:
			i++
		}
	}
	return i
}
