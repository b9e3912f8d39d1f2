package outline

import "strings"

// kind is the type of a piece of source. Only words, literals and signs become tokens.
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
	text     string
	comments digest // the sum of the comments and directives just before it
	at       int    // its byte offset
	end      int    // the last token of the bracket that it opens, or itself
	indent   int    // the indent of its line
	kind     kind
	first    bool // whether it starts its line
}

type lexer struct {
	lang     language
	src      string
	depth    int      // how many interpolations are open
	misses   int      // how often a guess that a literal starts was wrong
	heredocs []string // the marks of the heredocs that start on the next line
}

// maxMisses caps the wrong guesses, each of which reads ahead, so that the work stays linear.
const maxMisses = 64

// lex returns the tokens of src, and the macros that it defines.
func lex(lang language, src string) ([]token, []symbol) {
	l := lexer{lang: lang, src: src}
	tokens := make([]token, 0, len(src)/8)
	var pre preprocessor
	var last token
	var comments digest
	i, lineStart, indent, first := 0, 0, 0, true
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
				lineStart, first = end, true
			}
		case k == directive:
			pre.read(text, i)
			comments = comments.add(text)
		case k == comment || pre.isSkipping():
			comments = comments.add(text)
		case text[0] == '\n' && len(tokens) > 0: // This is the body of a heredoc.
			tokens = append(tokens, token{text: text, at: i, end: len(tokens), indent: indent, kind: k})
		default:
			if first {
				indent = indentWidth(src[lineStart:i])
			}
			last = token{text: text, comments: comments, at: i, end: len(tokens), indent: indent, kind: k, first: first}
			tokens = append(tokens, last)
			pre.depth += last.nesting()
			comments, first = 0, false
		}
		i = end
	}
	return tokens, pre.macros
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

// peek returns the byte at i, or zero outside the source.
func (l *lexer) peek(i int) byte {
	if i < 0 || i >= len(l.src) {
		return 0
	}
	return l.src[i]
}

func (l *lexer) wordEnd(i int) int {
	for isWordByte(l.peek(i)) {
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
	case isBlank(c):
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
		for l.lang == cpp && l.peek(end) == '\'' && isWordByte(l.peek(end+1)) { // Digits may be grouped, as in 1'000.
			end = l.wordEnd(end + 1)
		}
		return end, literal
	case isWordByte(c), c == '#' && l.lang.is(script):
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
	switch {
	case l.startsDirective(i):
		return l.directiveEnd(i), directive
	case i == 0 && strings.HasPrefix(l.src, "#!"):
		return lineEnd(l.src, i), comment
	case l.lang.is(python | ruby):
		return l.hashCommentEnd(i), comment
	case l.lang == php:
		return l.phpCommentEnd(i), comment
	}
	return l.slashCommentEnd(i), comment
}

func (l *lexer) startsDirective(i int) bool {
	if l.src[i] != '#' {
		return false
	}
	if l.lang == swift {
		return among(l.src[i+1:l.wordEnd(i+1)], " if else elseif endif ")
	}
	return l.lang.is(cpp | csharp)
}

// hashCommentEnd returns the end of a comment of Python or Ruby at i, or zero.
func (l *lexer) hashCommentEnd(i int) int {
	rest := l.src[i:]
	if rest[0] == '#' {
		return lineEnd(l.src, i)
	}
	if l.lang != ruby {
		return 0
	}
	startsLine := i == 0 || l.src[i-1] == '\n'
	switch {
	case startsLine && strings.HasPrefix(rest, "=begin"):
		return past(l.src, i, "\n=end")
	case l.peek(i-1) == '\n' && strings.HasPrefix(rest, "__END__\n"):
		return len(l.src)
	}
	return 0
}

// phpCommentEnd returns the end of a comment at i, or zero. The HTML between ?> and <? counts as one.
func (l *lexer) phpCommentEnd(i int) int {
	rest := l.src[i:]
	if strings.HasPrefix(rest, "?>") {
		return past(l.src, i, "<?")
	}
	isHashComment := rest[0] == '#' && l.peek(i+1) != '['
	if !isHashComment && !strings.HasPrefix(rest, "//") {
		return l.slashCommentEnd(i)
	}
	for i < len(l.src) && l.src[i] != '\n' && !strings.HasPrefix(l.src[i:], "?>") {
		i++
	}
	return i
}

// slashCommentEnd returns the end of a // or /* comment at i, or zero.
func (l *lexer) slashCommentEnd(i int) int {
	if l.src[i] != '/' {
		return 0
	}
	switch next := l.peek(i + 1); {
	case next == '/':
		return lineEnd(l.src, i)
	case next == '*' && l.lang.is(rust|kotlin|swift):
		return l.quoted(i+2, quote{open: "/*", close: "*/", lines: true})
	case next == '*':
		return past(l.src, i+2, "*/")
	}
	return 0
}
