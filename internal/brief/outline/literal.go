package outline

import "strings"

// quote describes one form of string.
type quote struct {
	open    string // set if the delimiters nest
	close   string
	code    string // opens an interpolation
	escapes bool
	lines   bool // may span lines; any other string ends with its line at the latest
}

// quoted returns the end of the string whose content starts at i.
func (l *lexer) quoted(i int, q quote) int {
	for depth := 0; i < len(l.src); {
		switch rest := l.src[i:]; {
		case rest[0] == q.close[0] && strings.HasPrefix(rest, q.close):
			i += len(q.close)
			if depth--; depth < 0 {
				return i
			}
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
		if end := l.rubyLiteral(i, last); end != 0 {
			return max(end, 0)
		}
	}
	switch {
	case c == '"', c == '`' && l.lang.is(script|ruby|php), c == '\'' && !l.lang.is(rust|swift):
		return l.plainString(i)
	case c == '\'' && l.lang == rust: // a character, unless it is a lifetime
		if !isWord(l.peek(i+1)) || l.peek(l.wordEnd(i+1)) == '\'' {
			return l.quoted(i+1, quote{close: "'", escapes: true})
		}
	case c == '/' && l.lang.is(script) && (last.wantsOperand() && (last.text != "!" || l.peek(i+1) != ' ')):
		return l.pattern(i)
	case c == '<' && l.lang == jsx && last.wantsOperand() && l.misses < maxMisses:
		end := l.element(i)
		if end == 0 {
			l.misses++
		}
		return end
	case c == '<' && l.lang == php && strings.HasPrefix(l.src[i:], "<<<"):
		if mark, _ := cutWord(strings.TrimLeft(l.src[i+3:], ` '"`)); mark != "" {
			return l.heredocEnd(lineEnd(l.src, i), mark)
		}
	default:
		return l.prefixedString(i)
	}
	return 0
}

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

// prefixedString reads the raw and interpolated strings that start with something other than a quote.
func (l *lexer) prefixedString(i int) int {
	c := l.src[i]
	switch {
	case l.lang == rust && (c == 'r' || (c == 'b' || c == 'c') && l.peek(i+1) == 'r'):
		return l.fenced(past(l.src, i, "r"))
	case l.lang == swift && c == '#':
		return l.fenced(i)
	case l.lang == cpp && (c == 'R' || c == 'L' || c|0x20 == 'u'):
		if end := l.wordEnd(i); l.peek(end) == '"' && among(l.src[i:end], " R LR uR UR u8R ") {
			if mark, _, ok := strings.Cut(l.src[end+1:min(end+18, len(l.src))], "("); ok {
				return past(l.src, end, ")"+mark+`"`)
			}
		}
	case l.lang == csharp && (c == '@' || c == '$'):
		prefix, _, ok := strings.Cut(l.src[i:min(i+3, len(l.src))], `"`)
		verbatim := strings.Contains(prefix, "@")
		if !ok || strings.Trim(prefix, "@$") != "" || !verbatim && strings.HasPrefix(l.src[i+len(prefix):], `"""`) {
			return 0
		}
		q := quote{close: `"`, escapes: !verbatim, lines: verbatim}
		if strings.Contains(prefix, "$") {
			q.code = "{"
		}
		end := l.quoted(i+len(prefix)+1, q)
		for verbatim && l.peek(end) == '"' {
			end = l.quoted(end+1, q)
		}
		return end
	}
	return 0
}

// fenced reads ##"text"##.
func (l *lexer) fenced(i int) int {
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

// pattern reads a JavaScript regular expression, which must close on its line.
func (l *lexer) pattern(i int) int {
	class := false
	for i++; i < len(l.src) && l.src[i] != '\n' && l.misses < maxMisses; i++ {
		switch c := l.src[i]; {
		case c == '\\':
			i++
		case c == '[' || c == ']':
			class = c == '['
		case c == '/' && !class:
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
			if i = end; open <= 0 {
				return end
			}
		default:
			i++
		}
	}
	return 0
}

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
			if open--; open == 0 {
				return i
			}
		}
	}
	return 0
}

// heredocEnd returns the end of the closing mark, searching from the line break at i.
func (l *lexer) heredocEnd(i int, mark string) int {
	for i < len(l.src) {
		end := lineEnd(l.src, i+1)
		rest, ok := strings.CutPrefix(strings.TrimLeft(l.src[i+1:end], " \t"), mark)
		if ok && (rest == "" || l.lang == php && !isWord(rest[0])) {
			return end - len(rest)
		}
		i = end
	}
	return i
}

// rubyLiteral reads the literals that only Ruby has. It returns -1 for a sign that is the name of a method.
func (l *lexer) rubyLiteral(i int, last token) int {
	c, next := l.src[i], l.peek(i+1)
	if last.text == "def" || (last.text == "." || last.text == ":" && l.peek(i-1) == ':') && c != '"' && c != '\'' {
		return -1
	}
	// After a word, as in `split /,/`, the spacing decides.
	operand := last.wantsOperand() || l.peek(i-1) <= ' ' && (last.kind == word || l.peek(i-2) <= ' ') && next > ' ' && next != '='
	switch {
	case c == '$' && next > ' ' && !isWord(next):
		return i + 2
	case c == '<' && next == '<':
		return l.rubyHeredoc(i+2, operand)
	case !operand:
	case c == '?' && next == '\\':
		return i + 3
	case c == '?' && next > ' ' && !isWord(next) && l.peek(i-1) != '@':
		return i + 2
	case c == '/':
		return l.quoted(i+1, quote{close: "/", code: "#{", escapes: true, lines: true})
	case c == '%':
		q := quote{escapes: true, lines: true}
		if strings.IndexByte("qwis", next) < 0 {
			q.code = "#{"
		}
		if i++; strings.IndexByte("qQwWiIrsx", next) >= 0 {
			i++
		}
		if d := l.peek(i); d > ' ' && !isWord(d) {
			q.close = l.src[i : i+1]
			if n := strings.IndexByte("([{<", d); n >= 0 {
				q.open, q.close = q.close, ")]}>"[n:n+1]
			}
			return l.quoted(i+1, q)
		}
	}
	return 0
}

func (l *lexer) rubyHeredoc(i int, operand bool) int {
	flagged := l.peek(i) == '~' || l.peek(i) == '-'
	if flagged {
		i++
	}
	switch c := l.peek(i); {
	case (flagged || operand) && (c == '\'' || c == '"' || c == '`'):
		end := l.quoted(i+1, quote{close: string(c)})
		l.heredocs = append(l.heredocs, strings.TrimSuffix(l.src[i+1:end], string(c)))
		return end
	case flagged && isWord(c) && !isDigit(c), operand && isUpper(c):
		l.heredocs = append(l.heredocs, l.src[i:l.wordEnd(i)])
		return l.wordEnd(i)
	}
	return 0
}
