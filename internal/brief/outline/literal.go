package outline

import "strings"

// quote describes one form of string.
type quote struct {
	open    string // set if the delimiters nest
	close   string
	code    string // opens an interpolation
	escapes bool   // whether a backslash escapes the next byte
	lines   bool   // may span lines; any other string ends with its line at the latest
}

// quoted returns the end of the string whose content starts at i.
func (l *lexer) quoted(i int, q quote) int {
	for depth := 0; i < len(l.src); {
		switch rest := l.src[i:]; {
		case rest[0] == q.close[0] && strings.HasPrefix(rest, q.close):
			i += len(q.close)
			if depth == 0 {
				return i
			}
			depth--
		case q.open != "" && strings.HasPrefix(rest, q.open):
			i += len(q.open)
			depth++
		case q.code == "{" && strings.HasPrefix(rest, "{{"):
			i += 2
		case q.code != "" && strings.HasPrefix(rest, q.code):
			i = l.code(i + len(q.code))
		case rest[0] == '\\' && q.escapes:
			i += 2
		case rest[0] == '\n' && !q.lines:
			return i
		default:
			i++
		}
	}
	return len(l.src)
}

// code returns the end of the interpolation whose content starts at i.
func (l *lexer) code(i int) int {
	if l.depth >= maxDepth {
		return i
	}
	l.depth++
	var last token
	for open := 1; open > 0 && i < len(l.src); {
		end, k := l.scan(i, last)
		end = min(end, len(l.src))
		if k >= word {
			last = token{text: l.src[i:end], kind: k}
			open += last.nesting()
		}
		i = end
	}
	l.depth--
	return i
}

// literal returns the end of a string, character, pattern, heredoc or element that starts at i, or zero.
func (l *lexer) literal(i int, last token) int {
	c := l.src[i]
	if l.lang == ruby {
		if l.isRubyMethodName(i, last) {
			return 0
		}
		if end := l.rubyLiteral(i, last); end > 0 {
			return end
		}
	}
	switch {
	case l.isQuote(c):
		return l.plainString(i)
	case c == '\'' && l.lang == rust:
		return l.rustCharacter(i)
	case c == '/' && l.lang.is(script):
		followsNonNullAssertion := last.text == "!" && l.peek(i+1) == ' '
		if !last.wantsOperand() || followsNonNullAssertion {
			return 0
		}
		return l.pattern(i)
	case c == '<' && l.lang == jsx && last.wantsOperand() && l.misses < maxMisses:
		end := l.element(i)
		if end == 0 {
			l.misses++
		}
		return end
	case l.lang == php && strings.HasPrefix(l.src[i:], "<<<"):
		return l.phpHeredoc(i)
	}
	return l.prefixedString(i)
}

// isQuote reports whether a byte always opens a string in this language.
func (l *lexer) isQuote(c byte) bool {
	switch c {
	case '"':
		return true
	case '`':
		return l.lang.is(script | ruby | php)
	case '\'':
		return !l.lang.is(rust | swift)
	}
	return false
}

// rustCharacter returns the end of the character at i, or zero if the quote starts a lifetime.
func (l *lexer) rustCharacter(i int) int {
	if isWordByte(l.peek(i+1)) && l.peek(l.wordEnd(i+1)) != '\'' {
		return 0
	}
	return l.quoted(i+1, quote{close: "'", escapes: true})
}

func (l *lexer) phpHeredoc(i int) int {
	mark, _ := cutWord(strings.TrimLeft(l.src[i+len("<<<"):], ` '"`))
	if mark == "" {
		return 0
	}
	return l.heredocEnd(lineEnd(l.src, i), mark)
}

// plainString returns the end of the string whose first quote is at i.
func (l *lexer) plainString(i int) int {
	c := l.src[i]
	q := quote{close: l.src[i : i+1], escapes: true, lines: c == '`' || l.lang.is(rust|ruby|php)}
	if l.peek(i+1) == c && l.peek(i+2) == c && l.lang.is(python|java|kotlin|swift|csharp) {
		n := 3
		for l.lang == csharp && l.peek(i+n) == c && n < maxDepth {
			n++
		}
		q = quote{close: l.src[i : i+n], escapes: !l.lang.is(kotlin | csharp), lines: true}
	}
	switch {
	case c == '`' && l.lang.is(script), c == '"' && l.lang == kotlin:
		q.code = "${"
	case c != '\'' && l.lang == ruby:
		q.code = "#{"
	case l.lang == swift:
		q.code = `\(`
	}
	end := l.quoted(i+len(q.close), q)
	for l.lang == kotlin && q.lines && l.peek(end) == '"' {
		end++
	}
	return end
}

// prefixedString reads the raw and interpolated strings that start with something other than a quote, or returns zero.
func (l *lexer) prefixedString(i int) int {
	c := l.src[i]
	switch {
	case l.lang == rust && c == 'r':
		return l.hashedString(i + 1)
	case l.lang == rust && isOneOf(c, "bc") && l.peek(i+1) == 'r':
		return l.hashedString(i + 2)
	case l.lang == swift && c == '#':
		return l.hashedString(i)
	case l.lang == cpp && isOneOf(c, "RLuU"):
		return l.cppRawString(i)
	case l.lang == csharp && isOneOf(c, "@$"):
		return l.csharpString(i)
	}
	return 0
}

// cppRawString reads R"mark(text)mark", or returns zero.
func (l *lexer) cppRawString(i int) int {
	const longestMark = 16
	quoteAt := l.wordEnd(i)
	if l.peek(quoteAt) != '"' || !among(l.src[i:quoteAt], " R LR uR UR u8R ") {
		return 0
	}
	mark, _, found := strings.Cut(l.src[quoteAt+1:min(quoteAt+longestMark+2, len(l.src))], "(")
	if !found {
		return 0
	}
	return past(l.src, quoteAt, ")"+mark+`"`)
}

// csharpString reads a string after @, $ or both, or returns zero. One with three quotes is left to plainString.
func (l *lexer) csharpString(i int) int {
	prefix, _, found := strings.Cut(l.src[i:min(i+3, len(l.src))], `"`)
	if !found || strings.Trim(prefix, "@$") != "" {
		return 0
	}
	verbatim := strings.Contains(prefix, "@")
	if !verbatim && strings.HasPrefix(l.src[i+len(prefix):], `"""`) {
		return 0
	}
	q := quote{close: `"`, escapes: !verbatim, lines: verbatim}
	if strings.Contains(prefix, "$") {
		q.code = "{"
	}
	end := l.quoted(i+len(prefix)+1, q)
	for verbatim && l.peek(end) == '"' { // A doubled quote stands for one.
		end = l.quoted(end+1, q)
	}
	return end
}

// hashedString reads a raw string such as ##"text"##, or returns zero.
func (l *lexer) hashedString(i int) int {
	n := i
	for l.peek(n) == '#' && n-i < maxDepth {
		n++
	}
	if l.peek(n) != '"' {
		return 0
	}
	if l.lang == swift && strings.HasPrefix(l.src[n:], "\"\"\"\n") {
		return past(l.src, n+3, `"""`+l.src[i:n])
	}
	return past(l.src, n+1, `"`+l.src[i:n])
}

// heredocEnd returns the end of the closing mark, searching from the line break at i.
func (l *lexer) heredocEnd(i int, mark string) int {
	for i < len(l.src) {
		end := lineEnd(l.src, i+1)
		rest, ok := strings.CutPrefix(strings.TrimLeft(l.src[i+1:end], " \t"), mark)
		if ok && rest == "" {
			return end
		}
		if ok && l.lang == php && !isWordByte(rest[0]) { // In PHP, code may follow the mark on its line.
			return end - len(rest)
		}
		i = end
	}
	return i
}
