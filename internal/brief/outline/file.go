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
			symbols[open[n]].sum += t.comments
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
		isSeparator := t.text == "," || t.text == ";"
		if i == s.to-1 && isSeparator {
			continue // A final separator comes and goes with the next declaration.
		}
		if f.lang == python && t.first { // The indent is part of the meaning.
			sum += digest(1 + max(0, t.indent-f.tokens[s.from].indent))
		}
		symbols[n].sum = sum.add(t.text)
	}
	return symbols
}
