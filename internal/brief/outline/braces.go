package outline

import "strings"

// place says what kind of block a statement is in, which decides what it can declare.
type place int

const (
	top    place = iota // a file or a namespace
	member              // a class
	object              // a JavaScript object literal
	inline              // an object literal without a name, such as an argument
	local               // a function
)

type scope struct {
	name  string
	place place
	depth int
}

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

func (s statement) isWord(n int) bool {
	return s.at(n) != "" && s.f.tokens[s.head[n]].kind == word
}

// find returns the place in the head of the first of a list of tokens, or the length of the head.
func (s statement) find(list string) int {
	n := 0
	for n < len(s.head) && (!among(s.at(n), list) || s.inOperator(n)) {
		n++
	}
	return n
}

// inOperator reports whether the nth token is part of a name such as operator&=.
func (s statement) inOperator(n int) bool {
	return s.f.lang.is(cpp|csharp) && (s.at(n-1) == "operator" || s.at(n-2) == "operator")
}

// declaration is what a statement declares.
type declaration struct {
	name     string
	function bool
	inside   place // what its braces hold
	opaque   bool  // nothing inside is a symbol of its own
	silent   bool  // it only qualifies its members, as an impl or an extension does
}

// block outlines the tokens from i up to end, in a language with braces.
func (f *file) block(i, end int, in scope) {
	if in.depth++; in.depth > maxDepth {
		return
	}
	s := statement{f: f}
	for ; i < end; i = s.to {
		s.read(i, end)
		var d declaration
		switch {
		case f.lang.is(script):
			d = s.script(in.place)
		case f.lang.is(cpp | java | csharp):
			d = s.typed(in)
		default:
			d = s.keyworded(in.place)
		}
		inner := scope{in.name, d.inside, in.depth}
		if d.name != "" {
			inner.name = qualify(in.name, d.name)
			if !d.silent {
				f.spans = append(f.spans, span{inner.name, s.from, s.to, d.function})
			}
		}
		if !d.opaque {
			for _, n := range s.head {
				f.descend(n, s.to, inner)
			}
		}
	}
}

// descend outlines the blocks that the bracket at i is or holds, such as the body of a wrapping function.
func (f *file) descend(i, limit int, in scope) {
	end := min(f.tokens[i].end, limit-1)
	if end > i && f.tokens[end].nesting() >= 0 {
		end++ // never closed
	}
	switch {
	case f.text(i) == "{":
		if f.lang.is(script) && in.place == local && among(f.text(i-1), " ( , = return ") {
			in.place = inline
		}
		f.block(i+1, end, in)
	case f.text(i) == "(" && f.lang.is(script) && in.depth < maxDepth:
		for n := i + 1; n < end; n = f.tokens[n].end + 1 {
			f.descend(n, end, scope{in.name, local, in.depth + 1})
		}
	}
}

// read takes the statement that starts at i.
func (s *statement) read(i, end int) {
	f := s.f
	s.from, s.head = i, s.head[:0]
	assigns, heritage := false, false
	for i < end {
		if len(s.head) > 0 && s.endsBefore(i, assigns) {
			break
		}
		if next := f.annotationEnd(i); next > i {
			i = next
			continue
		}
		t := f.tokens[i]
		if t.text == ";" || t.text == "," && f.lang.is(script) && !heritage ||
			t.text == ":" && f.lang == cpp && among(s.at(len(s.head)-1), " public private protected signals slots ") {
			i++
			break
		}
		assigns = assigns || (t.text == "=" || t.text == "=>" || t.text == "typedef") && !s.inOperator(len(s.head))
		heritage = heritage || t.text == "extends" && s.at(len(s.head)-3) != "=" || t.text == "implements"
		s.head = append(s.head, i)
		i = t.end + 1
	}
	s.to = min(i, end)
}

// endsBefore reports whether the statement is over, without a semicolon, before token i.
func (s statement) endsBefore(i int, assigns bool) bool {
	f, n := s.f, len(s.head)-1
	t, last := f.tokens[i], f.tokens[s.head[n]]
	braced := last.text == "{"
	switch {
	case !braced && !t.first, t.text == ";":
		return false
	case f.lang == kotlin && (among(t.text, " else catch finally ") || last.text == "else" || last.text == "(" && s.at(n-1) == "if"):
		return false // if and try are expressions, and may be a function's whole body
	case t.text == "{":
		return braced && f.lang.is(java|csharp|php|rust)
	case f.lang == cpp && !braced: // a macro on a line of its own needs no semicolon
		return isMacro(s.at(0)) && t.kind == word && (n == 0 && strings.Contains(s.at(0), "_") || n == 1 && last.text == "(")
	case !f.lang.is(script | kotlin | swift):
		return braced && !assigns && t.text != "," && t.text != "="
	case t.text == "(" || t.text == "[":
		return t.first && f.tokens[i-1].text != "=" && (last.kind != punct || last.end > s.head[n]) && last.text != "<" ||
			braced && !assigns && s.at(n-1) != ":"
	case t.kind == punct:
		return t.text == "@" || among(t.text, " * ! ++ -- ~ ") && !assigns || t.text == "<" && f.lang.is(script) && braced
	case among(t.text, " extends implements as satisfies instanceof where throws async by ") && (t.text != "async" || f.lang == swift),
		f.lang == kotlin && (t.text == "set" || !braced && (t.text == "get" || t.text == "constructor" && s.find(" class ") <= n) ||
			f.text(i+1) == "set" && among(t.text, " private protected internal public ")):
		return f.lang.is(script) && f.text(i+1) == "(" && !assigns
	case last.kind == punct:
		return last.end > s.head[n] || among(last.text, " ? ! * ++ -- > ") && (!f.lang.is(script) || last.text != "?")
	}
	return !among(last.text, " export default extends implements new const let var public private static override ") || s.at(n-1) == "."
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
	for i += 2; f.text(i) == "." || f.text(i) == ":" && f.lang == kotlin; {
		i += 2
	}
	if f.text(i) == "(" {
		return f.tokens[i].end + 1
	}
	return i
}

// isMacro reports whether a C name looks like a macro or a compiler's attribute.
func isMacro(name string) bool {
	return len(name) > 1 && isWord(name[0]) && (strings.HasPrefix(name, "__") || name == strings.ToUpper(name))
}
