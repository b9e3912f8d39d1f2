package outline

import "strings"

// isRubyMethodName reports whether what starts at i names a method, as the sign does in `def /`, `a.%` and `:/`.
func (l *lexer) isRubyMethodName(i int, last token) bool {
	if last.text == "def" {
		return true
	}
	if isOneOf(l.src[i], `"'`) {
		return false
	}
	followsSymbolColon := last.text == ":" && l.peek(i-1) == ':'
	return last.text == "." || followsSymbolColon
}

// startsRubyOperand reports whether the sign at i starts a literal, and is no operator.
// After a word, as in `split /,/`, the spacing decides.
func (l *lexer) startsRubyOperand(i int, last token) bool {
	if last.wantsOperand() {
		return true
	}
	next := l.peek(i + 1)
	clingsToNext := isBlank(l.peek(i-1)) && !isBlank(next) && next != '='
	mayBeArgument := last.kind == word || isBlank(l.peek(i-2))
	return clingsToNext && mayBeArgument
}

// rubyLiteral reads the literals that only Ruby has, or returns zero.
func (l *lexer) rubyLiteral(i int, last token) int {
	c, next := l.src[i], l.peek(i+1)
	isOperand := l.startsRubyOperand(i, last)
	switch {
	case c == '$' && isSign(next): // This is a global such as $".
		return i + 2
	case c == '<' && next == '<':
		return l.rubyHeredoc(i+2, isOperand)
	case !isOperand:
		return 0
	case c == '?' && next == '\\': // This case and the next are characters, such as ?\n and ?".
		return i + 3
	case c == '?' && isSign(next) && l.peek(i-1) != '@':
		return i + 2
	case c == '/':
		return l.quoted(i+1, quote{close: "/", code: "#{", escapes: true, lines: true})
	case c == '%':
		return l.rubyPercentLiteral(i + 1)
	}
	return 0
}

// rubyPercentLiteral reads a literal such as %w[a b] from just after its percent sign, or returns zero.
func (l *lexer) rubyPercentLiteral(i int) int {
	q := quote{escapes: true, lines: true}
	letter := l.peek(i)
	if !isOneOf(letter, "qwis") {
		q.code = "#{"
	}
	if isOneOf(letter, "qQwWiIrsx") {
		i++
	}
	if !isSign(l.peek(i)) {
		return 0
	}
	q.close = l.src[i : i+1]
	if n := strings.Index("([{<", q.close); n >= 0 {
		q.open, q.close = q.close, ")]}>"[n:n+1]
	}
	return l.quoted(i+1, q)
}

// rubyHeredoc notes the mark that starts at i, just after <<, and returns its end. It returns zero for a shift.
func (l *lexer) rubyHeredoc(i int, isOperand bool) int {
	flagged := isOneOf(l.peek(i), "~-")
	if flagged {
		i++
	}
	if !flagged && !isOperand {
		return 0
	}
	switch c := l.peek(i); {
	case isOneOf(c, "'\"`"):
		end := l.quoted(i+1, quote{close: string(c)})
		l.heredocs = append(l.heredocs, strings.TrimSuffix(l.src[i+1:end], string(c)))
		return end
	case isUpper(c), flagged && isWordByte(c) && !isDigit(c):
		l.heredocs = append(l.heredocs, l.src[i:l.wordEnd(i)])
		return l.wordEnd(i)
	}
	return 0
}
