package outline

import "strings"

type kind uint8

const (
	space kind = iota
	comment
	directive
	word
	literal
	punct
)

// token is a word, a sign or a whole literal, so nothing inside a string or a comment can pass for code.
type token struct {
	text   string
	note   digest // the comments and directives just before it
	at     int
	end    int // the last token of the bracket that it opens, or itself
	indent int // of its line
	kind   kind
	first  bool // on its line
}

type lexer struct {
	lang     language
	src      string
	depth    int      // of interpolations and elements
	misses   int      // failed guesses that a literal starts; capped, so that the work stays linear
	heredocs []string // the marks of those that start on the next line
}

const maxMisses = 64

// lex returns the tokens of src, and the macros that it defines.
func lex(lang language, src string) ([]token, []symbol) {
	l := lexer{lang: lang, src: src}
	tokens := make([]token, 0, len(src)/8)
	var pre preprocessor
	var last token
	var note digest
	i, line, indent, first := 0, 0, 0, true
	if lang == php {
		i = past(src, 0, "<?")
	}
	for i < len(src) {
		end, k := l.scan(i, last)
		end = min(end, len(src))
		text := src[i:end]
		switch {
		case k == space:
			if text == "\n" {
				line, first = end, true
			}
		case k == directive:
			pre.read(text, i)
			note = note.add(text)
		case k == comment || pre.skipping > 0:
			note = note.add(text)
		case text[0] == '\n' && len(tokens) > 0: // the body of a heredoc
			tokens = append(tokens, token{text: text, at: i, end: len(tokens), indent: indent, kind: k})
		default:
			if first {
				indent = width(src[line:i])
			}
			last = token{text: text, note: note, at: i, end: len(tokens), indent: indent, kind: k, first: first}
			tokens = append(tokens, last)
			pre.depth += last.nesting()
			note, first = 0, false
		}
		i = end
	}
	return tokens, pre.macros
}

func width(line string) int {
	n := 0
	for _, c := range line {
		switch c {
		case ' ':
			n++
		case '\t':
			n += 8 - n%8
		default:
			return n
		}
	}
	return n
}

// nesting is 1 for an opening bracket and -1 for a closing one.
func (t token) nesting() int {
	switch t.text {
	case "(", "[", "{":
		return 1
	case ")", "]", "}":
		return -1
	}
	return 0
}

// wantsOperand reports whether a / or < after t starts a literal rather than being an operator.
func (t token) wantsOperand() bool {
	switch t.kind {
	case word:
		return among(t.text, " return typeof case in of yield await default else void if unless when and or not while ")
	case literal:
		return false
	default:
		return !among(t.text, " ) ] } ++ -- . < ")
	}
}

func isWord(c byte) bool {
	return c|0x20 >= 'a' && c|0x20 <= 'z' || isDigit(c) || c == '_' || c == '$' || c >= 0x80
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isUpper(c byte) bool { return c >= 'A' && c <= 'Z' }

// peek returns the byte at i, or zero outside the source.
func (l *lexer) peek(i int) byte {
	if i < 0 || i >= len(l.src) {
		return 0
	}
	return l.src[i]
}

func (l *lexer) wordEnd(i int) int {
	for isWord(l.peek(i)) {
		i++
	}
	return i
}

// scan returns the end and the kind of what starts at i. The end is after i, and may be past the source.
func (l *lexer) scan(i int, last token) (int, kind) {
	c := l.src[i]
	switch {
	case c == '\n' && len(l.heredocs) > 0:
		for _, mark := range l.heredocs {
			i = l.heredocEnd(i, mark)
		}
		l.heredocs = nil
		return i, literal
	case c <= ' ':
		return i + 1, space
	case c == '\\' && l.peek(i+1) == '\n':
		return i + 2, space
	}
	if end, k := l.comment(i); end > 0 {
		return end, k
	}
	if end := l.literal(i, last); end > 0 {
		return end, literal
	}
	switch {
	case isDigit(c):
		end := l.wordEnd(i)
		for l.lang == cpp && l.peek(end) == '\'' && isWord(l.peek(end+1)) { // 1'000
			end = l.wordEnd(end + 1)
		}
		return end, literal
	case isWord(c), c == '#' && l.lang.is(script):
		return l.wordEnd(i + 1), word
	case c == '`' && l.lang.is(kotlin|swift):
		return l.quoted(i+1, quote{close: "`"}), word
	}
	switch l.src[i:min(i+2, len(l.src))] {
	case "=>", "->", "::", "==", "!=", "<=", ">=", "<<", "&&", "||", "++", "--", "+=", "-=":
		return i + 2, punct
	}
	return i + 1, punct
}

// comment returns the end of a comment or directive that starts at i, or zero.
func (l *lexer) comment(i int) (int, kind) {
	rest := l.src[i:]
	hashes := l.lang.is(python | ruby)
	switch {
	case rest[0] == '#' && l.lang.is(cpp|csharp), rest[0] == '#' && l.lang == swift && among(l.src[i+1:l.wordEnd(i+1)], " if else elseif endif "):
		return l.directiveEnd(i), directive
	case rest[0] == '#' && (hashes || i == 0 && l.peek(1) == '!'):
		return lineEnd(l.src, i), comment
	case l.lang == php && (strings.HasPrefix(rest, "//") || rest[0] == '#' && l.peek(i+1) != '['):
		for i < len(l.src) && l.src[i] != '\n' && !strings.HasPrefix(l.src[i:], "?>") {
			i++
		}
		return i, comment
	case l.lang == php && strings.HasPrefix(rest, "?>"):
		return past(l.src, i, "<?"), comment
	case l.lang == ruby && (i == 0 || l.src[i-1] == '\n') && strings.HasPrefix(rest, "=begin"):
		return past(l.src, i, "\n=end"), comment
	case l.lang == ruby && l.peek(i-1) == '\n' && strings.HasPrefix(rest, "__END__\n"):
		return len(l.src), comment
	case hashes || rest[0] != '/':
	case l.peek(i+1) == '/':
		return lineEnd(l.src, i), comment
	case l.peek(i+1) == '*' && l.lang.is(rust|kotlin|swift):
		return l.quoted(i+2, quote{open: "/*", close: "*/", lines: true}), comment
	case l.peek(i+1) == '*':
		return past(l.src, i+2, "*/"), comment
	}
	return 0, space
}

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

// preprocessor follows #if. Every branch is read, except #if 0 and those that would open or close a bracket twice.
type preprocessor struct {
	depth    int   // of brackets
	opened   []int // the depth at each open #if
	skipping int   // how many were open when the skipping began
	macros   []symbol
}

func (p *preprocessor) read(line string, at int) {
	verb, rest := cutWord(line[1:])
	name, _ := cutWord(rest)
	open := len(p.opened)
	switch {
	case strings.HasPrefix(verb, "if"):
		p.opened = append(p.opened, p.depth)
		if name == "0" && p.skipping == 0 {
			p.skipping = open + 1
		}
	case verb == "define" && p.skipping == 0 && strings.TrimSpace(rest) != name: // a bare name is an include guard
		p.macros = append(p.macros, symbol{name: name, at: at, sum: wordSum(rest)})
	case open == 0:
	case verb == "endif":
		if p.skipping == open {
			p.skipping = 0
		}
		p.opened = p.opened[:open-1]
	case strings.HasPrefix(verb, "el") && (p.skipping == 0 || p.skipping == open):
		p.skipping = 0
		if p.depth != p.opened[open-1] {
			p.skipping = open
		}
	}
}

func cutWord(s string) (first, rest string) {
	l := lexer{src: strings.TrimLeft(s, " \t")}
	end := l.wordEnd(0)
	return l.src[:end], l.src[end:]
}

func wordSum(text string) digest {
	var sum digest
	for w := range strings.FieldsSeq(text) {
		sum = sum.add(w)
	}
	return sum
}
