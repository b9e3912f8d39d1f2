package outline

import "strings"

// pattern reads a JavaScript regular expression, which must close on its line.
func (l *lexer) pattern(i int) int {
	inClass := false
	for i++; i < len(l.src) && l.src[i] != '\n' && l.misses < maxMisses; i++ {
		switch c := l.src[i]; {
		case c == '\\':
			i++
		case c == '[' || c == ']':
			inClass = c == '['
		case c == '/' && !inClass:
			return l.wordEnd(i + 1)
		}
	}
	l.misses++
	return 0
}

// element reads a JSX element, and returns zero for a type parameter or anything else that only starts like one.
func (l *lexer) element(i int) int {
	if rest := l.src[min(l.wordEnd(i+1), len(l.src)):]; strings.HasPrefix(rest, ",") || strings.HasPrefix(rest, " extends ") {
		return 0
	}
	for open := 0; i < len(l.src); {
		switch l.src[i] {
		case '{':
			i = l.code(i + 1)
		case '>', '}':
			return 0
		case '<':
			end := l.tagEnd(i)
			switch {
			case end == 0:
				return 0
			case l.src[i+1] == '/':
				open--
			case l.src[end-2] != '/':
				open++
			}
			i = end
			if open <= 0 {
				return end
			}
		default:
			i++
		}
	}
	return 0
}

// tagEnd returns the end of the JSX tag that starts at i, or zero if it has none.
func (l *lexer) tagEnd(i int) int {
	for open := 0; i < len(l.src); {
		if end, _ := l.comment(i); end > 0 {
			i = end
			continue
		}
		c := l.src[i]
		i++
		switch c {
		case '{':
			i = l.code(i)
		case '"', '\'':
			i = past(l.src, i, string(c))
		case '<':
			open++
		case '>':
			open--
			if open == 0 {
				return i
			}
		}
	}
	return 0
}
