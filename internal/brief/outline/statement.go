package outline

import "strings"

// statement is one statement or member. Its head is its outermost tokens without annotations,
// each bracket standing for all that it holds.
type statement struct {
	f        *file
	from, to int
	head     []int
}

// at returns the text of the nth token of the head, or nothing outside it.
func (s statement) at(n int) string {
	if n < 0 || n >= len(s.head) {
		return ""
	}
	return s.f.tokens[s.head[n]].text
}

// back returns the text of the nth token before the last of the head.
func (s statement) back(n int) string { return s.at(len(s.head) - 1 - n) }

func (s statement) isWord(n int) bool {
	return s.at(n) != "" && s.f.tokens[s.head[n]].kind == word
}

// find returns the place in the head of the first of a list of tokens, or the length of the head.
func (s statement) find(list string) int {
	for n := range s.head {
		if among(s.at(n), list) && !s.inOperator(n) {
			return n
		}
	}
	return len(s.head)
}

// inOperator reports whether the nth token is part of a name such as operator&=.
func (s statement) inOperator(n int) bool {
	if !s.f.lang.is(cpp | csharp) {
		return false
	}
	return s.at(n-1) == "operator" || s.at(n-2) == "operator"
}

// read takes the statement that starts at token i, and ends at token end at the latest.
func (s *statement) read(i, end int) {
	s.from, s.head = i, s.head[:0]
	assigns := false  // whether the statement has an = or the like so far
	inherits := false // whether it has reached a list of supertypes
	for i < end {
		if len(s.head) > 0 && s.endsBefore(i, assigns) {
			break
		}
		if next := s.f.annotationEnd(i); next > i {
			i = next
			continue
		}
		t := s.f.tokens[i]
		if s.endsWith(t, inherits) {
			i++
			break
		}
		switch t.text {
		case "=", "=>", "typedef":
			assigns = assigns || !s.inOperator(len(s.head))
		case "extends":
			isConditionalType := s.back(2) == "="
			inherits = inherits || !isConditionalType
		case "implements":
			inherits = true
		}
		s.head = append(s.head, i)
		i = t.end + 1
	}
	s.to = min(i, end)
}

// endsWith reports whether a sign ends the statement: a semicolon, a comma between members, or the colon of `public:`.
func (s statement) endsWith(t token, inherits bool) bool {
	switch t.text {
	case ";":
		return true
	case ",":
		return s.f.lang.is(script) && !inherits
	case ":":
		return s.f.lang == cpp && among(s.back(0), " public private protected signals slots ")
	}
	return false
}

// endsBefore reports whether the statement is over, without a semicolon, before token i.
// That can be only after a block or at the start of a line.
func (s statement) endsBefore(i int, assigns bool) bool {
	lang, t := s.f.lang, s.f.tokens[i]
	afterBlock := s.back(0) == "{"
	switch {
	case !afterBlock && !t.first, t.text == ";":
		return false
	case lang == kotlin && s.continuesKotlinBranch(t):
		return false
	case t.text == "{":
		return afterBlock && lang.is(java|csharp|php|rust)
	case lang == cpp && !afterBlock:
		return t.kind == word && s.isLoneMacro()
	case lang.is(script | kotlin | swift):
		return s.endsWithoutSemicolon(i, assigns)
	}
	return afterBlock && !assigns && t.text != "," && t.text != "="
}

// continuesKotlinBranch reports whether t goes on with an if or a try. These are expressions, and may be a function's whole body.
func (s statement) continuesKotlinBranch(t token) bool {
	afterCondition := s.back(0) == "(" && s.back(1) == "if"
	return among(t.text, " else catch finally ") || s.back(0) == "else" || afterCondition
}

// isLoneMacro reports whether the head is just a macro, with or without arguments. On a line of its own, one needs no semicolon.
func (s statement) isLoneMacro() bool {
	if !isMacro(s.at(0)) {
		return false
	}
	if len(s.head) == 1 {
		return strings.Contains(s.at(0), "_")
	}
	return len(s.head) == 2 && s.at(1) == "("
}

// endsWithoutSemicolon is endsBefore for the languages in which semicolons are optional.
func (s statement) endsWithoutSemicolon(i int, assigns bool) bool {
	t, isScript := s.f.tokens[i], s.f.lang.is(script)
	lastAt := s.head[len(s.head)-1]
	last := s.f.tokens[lastAt]
	afterBlock, afterBracket := last.text == "{", last.end > lastAt
	switch {
	case t.text == "(" || t.text == "[":
		afterOperand := last.kind != punct || afterBracket
		startsLineAfresh := t.first && afterOperand && last.text != "<" && s.f.text(i-1) != "="
		afterBody := afterBlock && !assigns && s.back(1) != ":"
		return startsLineAfresh || afterBody
	case t.kind == punct:
		isPrefixOperator := among(t.text, " * ! ++ -- ~ ") && !assigns
		opensTypeParameters := t.text == "<" && isScript && afterBlock
		return t.text == "@" || isPrefixOperator || opensTypeParameters
	case s.continuesDeclaration(i):
		isMethodOfThatName := isScript && s.f.text(i+1) == "(" && !assigns
		return isMethodOfThatName
	case last.kind == punct:
		isOptionalType := last.text == "?" && !isScript
		return afterBracket || isOptionalType || among(last.text, " ! * ++ -- > ")
	}
	isModifier := among(last.text, " export default extends implements new const let var public private static override ")
	return !isModifier || s.back(1) == "."
}

// continuesDeclaration reports whether the word at i is a keyword that cannot start a statement.
func (s statement) continuesDeclaration(i int) bool {
	text := s.f.text(i)
	if text == "async" {
		return s.f.lang == swift
	}
	if among(text, " extends implements as satisfies instanceof where throws by ") {
		return true
	}
	if s.f.lang != kotlin {
		return false
	}
	afterBlock := s.back(0) == "{"
	switch text {
	case "set":
		return true
	case "get":
		return !afterBlock
	case "constructor":
		return !afterBlock && s.find(" class ") < len(s.head)
	}
	return s.f.text(i+1) == "set" && among(text, " private protected internal public ")
}

// annotationEnd returns the end of the decorator or attribute at i, or i.
func (f *file) annotationEnd(i int) int {
	switch {
	case f.text(i) == "#" && f.text(i+1) == "[":
		return f.tokens[i+1].end + 1
	case f.text(i) == "#" && f.text(i+1) == "!" && f.text(i+2) == "[":
		return f.tokens[i+2].end + 1
	case f.text(i) != "@" || f.text(i+1) == "interface" || f.lang.is(csharp|php|rust):
		return i
	}
	separators := " . "
	if f.lang == kotlin {
		separators = " . : " // An annotation may name its target, as in @get:Name.
	}
	i += 2
	for among(f.text(i), separators) {
		i += 2
	}
	if f.text(i) == "(" {
		return f.tokens[i].end + 1
	}
	return i
}

// isMacro reports whether a C name looks like a macro or a compiler's attribute.
func isMacro(name string) bool {
	if len(name) < 2 || !isWordByte(name[0]) {
		return false
	}
	return strings.HasPrefix(name, "__") || name == strings.ToUpper(name)
}
