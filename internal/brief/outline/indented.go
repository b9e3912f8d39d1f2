package outline

import "strings"

// indented outlines Python and Ruby, where a declaration lasts as long as its lines are indented.
func (f *file) indented() {
	f.joinLines()
	type level struct {
		span, indent int
		local        bool
	}
	var open []level
	decorated := -1
	for i, t := range f.tokens {
		if !t.first {
			continue
		}
		for len(open) > 0 {
			top := open[len(open)-1]
			own := f.lang == ruby && t.indent == top.indent
			// Some styles put `private` level with its class.
			outdented := among(t.text, " private protected public ") && among(f.text(f.spans[top.span].from), " class module ")
			if t.indent > top.indent || own && (outdented || among(t.text, " rescue ensure else ")) {
				break
			}
			f.spans[top.span].to, open = i, open[:len(open)-1]
			if own && t.text == "end" {
				f.spans[top.span].to++
			}
		}
		if f.lang == python && t.text == "@" {
			if decorated < 0 {
				decorated = i
			}
			continue
		}
		from := i
		if decorated >= 0 {
			from, decorated = decorated, -1
		}
		outer, local := "", false
		if n := len(open) - 1; n >= 0 {
			outer, local = f.spans[open[n].span].name, open[n].local
		}
		name, function := f.definition(i)
		if function { // inside Store, `def Store.open` is `def self.open`
			name = strings.TrimPrefix(name, outer[strings.LastIndexByte(outer, '.')+1:]+".")
		}
		constant := f.lang == python && len(open) == 0 && t.indent == 0 || f.lang == ruby && !local && isUpper(t.text[0])
		if name == "" && constant && t.kind == word && (f.text(i+1) == "=" || f.text(i+1) == ":" && !among(t.text, " try else except finally ")) {
			name = t.text
		}
		if name != "" {
			open = append(open, level{len(f.spans), t.indent, local || function})
			f.spans = append(f.spans, span{qualify(outer, name), from, len(f.tokens), function})
		}
	}
}

// joinLines leaves first set only where a statement starts. A def always does, so an unclosed bracket spoils one function.
func (f *file) joinLines() {
	depth := 0
	for i := range f.tokens {
		t := &f.tokens[i]
		if t.first && (t.text == "def" || t.text == "class") && f.text(i+1) != ":" {
			depth = 0
		}
		t.first = t.first && depth == 0
		depth = max(0, depth+t.nesting())
	}
}

// definition names the function, class or module that the statement at i defines.
func (f *file) definition(i int) (name string, function bool) {
	if f.text(i+1) == "def" && f.tokens[i].kind == word && !f.tokens[i+1].first { // async def, private def
		i++
	}
	function = f.text(i) == "def"
	if !function && f.text(i) != "class" && (f.text(i) != "module" || f.lang != ruby) {
		return "", false
	}
	// The name is the tokens that touch: A::B, self.find, empty?, []=
	for n := i + 1; n < len(f.tokens) && len(name) <= maxName; n++ {
		t, before := f.tokens[n], f.tokens[n-1]
		if n > i+1 && t.at > before.at+len(before.text) || t.kind == literal || among(t.text, " ( ; : ") ||
			t.text == "[" && f.lang == python || !function && t.kind != word && t.text != "::" {
			break
		}
		name += t.text
	}
	return strings.TrimLeft(strings.ReplaceAll(strings.TrimPrefix(name, "self."), "::", "."), "."), function
}
