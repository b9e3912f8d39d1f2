package outline

// file is the tokens of one version, and the declarations found in them so far.
type file struct {
	lang   language
	tokens []token
	spans  []span // outer before inner, and otherwise in file order
}

// span is the tokens of a declaration, from its first decorator up to but not including to.
type span struct {
	name     string
	from, to int
	function bool
}

// text returns the text of token i, or nothing outside the file.
func (f *file) text(i int) string {
	if i < 0 || i >= len(f.tokens) {
		return ""
	}
	return f.tokens[i].text
}

// qualify joins two names, and cuts the result just past the length at which it is dropped.
func qualify(outer, name string) string {
	if outer != "" {
		name = outer + "." + name
	}
	return name[:min(len(name), maxName+1)]
}

// symbols gives each token to the innermost span around it. Comments count only inside a function,
// since those in a class mostly describe its methods.
func (f *file) symbols() []symbol {
	symbols := make([]symbol, 0, len(f.spans))
	var open []int
	for i, t := range f.tokens {
		for len(open) > 0 && f.spans[open[len(open)-1]].to <= i {
			open = open[:len(open)-1]
		}
		if n := len(open) - 1; n >= 0 && f.spans[open[n]].function {
			symbols[open[n]].sum += t.note
		}
		for n := len(symbols); n < len(f.spans) && f.spans[n].from <= i; n++ {
			open = append(open, n)
			symbols = append(symbols, symbol{name: f.spans[n].name, at: t.at})
		}
		if len(open) == 0 {
			continue
		}
		n := open[len(open)-1]
		s, sum := f.spans[n], symbols[n].sum
		if i == s.to-1 && (t.text == "," || t.text == ";") {
			continue // it comes and goes with the next declaration
		}
		if f.lang == python && t.first {
			sum += digest(1 + max(0, t.indent-f.tokens[s.from].indent))
		}
		symbols[n].sum = sum.add(t.text)
	}
	return symbols
}

// pair finds the end of every bracket, and of every < that may open type parameters.
func (f *file) pair() {
	balance := 0
	for _, t := range f.tokens {
		balance += t.nesting()
	}
	f.pairBrackets(balance != 0)
	var open []int // -1 stands for a bracket, which an angle cannot cross
	drop := func() {
		for len(open) > 0 && open[len(open)-1] >= 0 {
			open = open[:len(open)-1]
		}
	}
	for i, t := range f.tokens {
		switch t.text {
		case "(", "[", "{":
			if t.text == "{" && !f.lang.is(script) {
				drop()
			}
			open = append(open, -1)
		case ")", "]", "}":
			drop()
			open = open[:max(0, len(open)-1)]
		case ";", "function", "fun", "func", "val", "var", "let", "return":
			drop()
		case "<":
			spaced := i+1 < len(f.tokens) && !f.tokens[i+1].first && f.tokens[i+1].at > t.at+1
			if before := f.text(i - 1); before == "template" || !spaced && before != "operator" && before != "func" {
				open = append(open, i)
			}
		case ">":
			if n := len(open) - 1; n >= 0 && open[n] >= 0 {
				f.tokens[open[n]].end, open = i, open[:n]
			}
		}
	}
}

// pairBrackets matches brackets. In a file in mid-edit, where they do not add up, indentation has the last word.
func (f *file) pairBrackets(repair bool) {
	type bracket struct{ at, indent int }
	var open []bracket
	indent := 0
	for i, t := range f.tokens {
		closes := t.nesting() < 0
		if t.first {
			indent = t.indent
		}
		for repair && t.first && len(open) > 0 && t.text != "{" && t.text != "case" && f.text(i+1) != ":" {
			top := open[len(open)-1]
			next := f.tokens[top.at+1]
			flat := next.first && next.indent <= top.indent && f.text(top.at+2) != ":" // as namespaces often are
			if indent > top.indent || indent == top.indent && (closes || flat) {
				break
			}
			f.tokens[top.at].end, open = i-1, open[:len(open)-1]
		}
		if t.nesting() > 0 {
			f.tokens[i].end = len(f.tokens) - 1
			open = append(open, bracket{i, indent})
		} else if n := len(open) - 1; closes && n >= 0 && (!repair || indent <= open[n].indent || !t.first && f.fits(open[n].at, i)) {
			f.tokens[open[n].at].end, indent, open = i, open[n].indent, open[:n]
		}
	}
}

func (f *file) fits(opener, closer int) bool {
	return among(f.text(opener)+f.text(closer), " () [] {} ")
}
