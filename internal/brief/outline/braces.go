package outline

// place says what kind of block a statement is in, which decides what it can declare.
type place int

const (
	top    place = iota // a file or a namespace
	member              // a class
	object              // a JavaScript object literal
	inline              // an object literal without a name, such as an argument
	local               // a function
)

// scope is the block that a statement is in. Its name qualifies what the statement declares.
type scope struct {
	name  string
	place place
	depth int
}

// declaration is what a statement declares.
type declaration struct {
	name     string
	function bool
	inside   place // what its braces hold
	opaque   bool  // nothing inside is a symbol of its own
	silent   bool  // it only qualifies its members, as an impl or an extension does
}

// findInBlock outlines the tokens from i up to end, in a language with braces.
func (f *file) findInBlock(i, end int, in scope) {
	in.depth++
	if in.depth > maxDepth {
		return
	}
	s := statement{f: f}
	for ; i < end; i = s.to {
		s.read(i, end)
		d := s.declaration(in)
		inner := scope{name: in.name, place: d.inside, depth: in.depth}
		if d.name != "" {
			inner.name = qualify(in.name, d.name)
			if !d.silent {
				f.spans = append(f.spans, span{name: inner.name, from: s.from, to: s.to, function: d.function})
			}
		}
		if !d.opaque {
			for _, n := range s.head {
				f.descend(n, s.to, inner)
			}
		}
	}
}

// declaration reads what a statement declares, by the rules of its family of languages.
func (s statement) declaration(in scope) declaration {
	switch {
	case s.f.lang.is(script):
		return s.script(in.place)
	case s.f.lang.is(cpp | java | csharp):
		return s.typed(in)
	}
	return s.keyworded(in.place)
}

// descend outlines the blocks that the bracket at i is or holds, such as the body of a wrapping function.
func (f *file) descend(i, limit int, in scope) {
	end := min(f.tokens[i].end, limit-1)
	if end > i && f.tokens[end].nesting() >= 0 {
		end++ // The bracket is never closed, so its last token is content.
	}
	switch {
	case f.text(i) == "{":
		if f.lang.is(script) && in.place == local && among(f.text(i-1), " ( , = return ") {
			in.place = inline
		}
		f.findInBlock(i+1, end, in)
	case f.text(i) == "(" && f.lang.is(script) && in.depth < maxDepth:
		for n := i + 1; n < end; n = f.tokens[n].end + 1 {
			f.descend(n, end, scope{name: in.name, place: local, depth: in.depth + 1})
		}
	}
}
