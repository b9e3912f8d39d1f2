package outline

import "strings"

// openDeclaration is a declaration whose end has not been seen.
type openDeclaration struct {
	span, indent int
	// local says that it is a function or lies inside one.
	local bool
}

// findIndented outlines Python and Ruby, where a declaration lasts as long as its lines are indented.
func (f *file) findIndented() {
	f.joinLines()
	var open []openDeclaration
	firstDecorator := -1
	for i, t := range f.tokens {
		if !t.first {
			continue
		}
		open = f.endDeclarations(open, i)
		if f.lang == python && t.text == "@" {
			if firstDecorator < 0 {
				firstDecorator = i
			}
			continue
		}
		from := i
		if firstDecorator >= 0 {
			from, firstDecorator = firstDecorator, -1
		}
		outer, local := "", false
		if n := len(open) - 1; n >= 0 {
			outer, local = f.spans[open[n].span].name, open[n].local
		}
		name, function := f.definition(i)
		if function { // Inside Store, `def Store.open` is `def self.open`.
			name = strings.TrimPrefix(name, outer[strings.LastIndexByte(outer, '.')+1:]+".")
		}
		if name == "" && f.assignsConstant(i, len(open) > 0, local) {
			name = t.text
		}
		if name != "" {
			open = append(open, openDeclaration{span: len(f.spans), indent: t.indent, local: local || function})
			f.spans = append(f.spans, span{name: qualify(outer, name), from: from, to: len(f.tokens), function: function})
		}
	}
}

// endDeclarations ends those that the statement at i is outside of, and returns the others.
func (f *file) endDeclarations(open []openDeclaration, i int) []openDeclaration {
	t := f.tokens[i]
	for len(open) > 0 {
		innermost := open[len(open)-1]
		if t.indent > innermost.indent {
			break
		}
		declared := &f.spans[innermost.span]
		levelInRuby := f.lang == ruby && t.indent == innermost.indent
		if levelInRuby && continuesRubyBlock(f.text(declared.from), t.text) {
			break
		}
		declared.to = i
		if levelInRuby && t.text == "end" {
			declared.to++
		}
		open = open[:len(open)-1]
	}
	return open
}

// continuesRubyBlock reports whether a keyword belongs to a block although it is level with the block's opener.
// Some styles put `private` level with its class.
func continuesRubyBlock(opener, keyword string) bool {
	if among(keyword, " private protected public ") {
		return among(opener, " class module ")
	}
	return among(keyword, " rescue ensure else ")
}

// assignsConstant reports whether the statement at i sets a variable of a Python module, or a Ruby constant outside a method.
func (f *file) assignsConstant(i int, nested, local bool) bool {
	t := f.tokens[i]
	isAnnotated := f.text(i+1) == ":" && !among(t.text, " try else except finally ")
	assigns := f.text(i+1) == "=" || isAnnotated
	if t.kind != word || !assigns {
		return false
	}
	if f.lang == python {
		return !nested && t.indent == 0
	}
	return !local && isUpper(t.text[0])
}

// joinLines leaves first set only where a statement starts. A def always does, so an unclosed bracket spoils one function.
func (f *file) joinLines() {
	depth := 0
	for i := range f.tokens {
		t := &f.tokens[i]
		defines := t.text == "def" || t.text == "class"
		if t.first && defines && f.text(i+1) != ":" {
			depth = 0
		}
		t.first = t.first && depth == 0
		depth = max(0, depth+t.nesting())
	}
}

// definition names the function, class or module that the statement at i defines.
func (f *file) definition(i int) (name string, function bool) {
	if f.text(i+1) == "def" && f.tokens[i].kind == word && !f.tokens[i+1].first { // This skips `async` or `private`.
		i++
	}
	function = f.text(i) == "def"
	isModule := f.text(i) == "module" && f.lang == ruby
	if !function && !isModule && f.text(i) != "class" {
		return "", false
	}
	// The name is the tokens that touch, as in A::B, self.find, empty? and []=.
	for n := i + 1; n < len(f.tokens) && len(name) <= maxName; n++ {
		t, before := f.tokens[n], f.tokens[n-1]
		afterGap := n > i+1 && t.at > before.at+len(before.text)
		if afterGap || !f.mayBeInName(t, function) {
			break
		}
		name += t.text
	}
	name = strings.TrimPrefix(name, "self.")
	return strings.TrimLeft(strings.ReplaceAll(name, "::", "."), "."), function
}

// mayBeInName reports whether a token can be part of the name of a function, or else of a class.
func (f *file) mayBeInName(t token, function bool) bool {
	if !function {
		return t.kind == word || t.text == "::"
	}
	opensTypeParameters := t.text == "[" && f.lang == python
	return t.kind != literal && !among(t.text, " ( ; : ") && !opensTypeParameters
}
