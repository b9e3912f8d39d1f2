package outline

// pair finds the end of every bracket, and of every < that may open type parameters.
func (f *file) pair() {
	balance := 0
	for _, t := range f.tokens {
		balance += t.nesting()
	}
	f.pairBrackets(balance != 0)
	f.pairAngles()
}

func (f *file) pairAngles() {
	// open holds the place of each open angle, and a barrier for each open bracket, which an angle cannot cross.
	const barrier = -1
	var open []int
	dropAngles := func() {
		for len(open) > 0 && open[len(open)-1] != barrier {
			open = open[:len(open)-1]
		}
	}
	for i, t := range f.tokens {
		switch t.text {
		case "(", "[", "{":
			if t.text == "{" && !f.lang.is(script) {
				dropAngles()
			}
			open = append(open, barrier)
		case ")", "]", "}":
			dropAngles()
			open = open[:max(0, len(open)-1)]
		case ";", "function", "fun", "func", "val", "var", "let", "return":
			dropAngles()
		case "<":
			if f.mayOpenTypeParameters(i) {
				open = append(open, i)
			}
		case ">":
			if last := len(open) - 1; last >= 0 && open[last] != barrier {
				f.tokens[open[last]].end = i
				open = open[:last]
			}
		}
	}
}

// mayOpenTypeParameters judges the < at i. One with a blank after it is a comparison, unless it follows `template`.
func (f *file) mayOpenTypeParameters(i int) bool {
	switch f.text(i - 1) {
	case "template":
		return true
	case "operator", "func":
		return false
	}
	hasBlankAfter := i+1 < len(f.tokens) && !f.tokens[i+1].first && f.tokens[i+1].at > f.tokens[i].at+1
	return !hasBlankAfter
}

// openBracket is the place of a bracket among the tokens, and the indent of the statement that opened it.
type openBracket struct{ at, indent int }

// pairBrackets matches brackets. In an unbalanced file, as one in mid-edit is, indentation decides where they disagree with it.
func (f *file) pairBrackets(unbalanced bool) {
	var open []openBracket
	indent := 0
	for i, t := range f.tokens {
		if t.first {
			indent = t.indent
		}
		for unbalanced && len(open) > 0 && f.isOutdentedFrom(open[len(open)-1], i) {
			f.tokens[open[len(open)-1].at].end = i - 1
			open = open[:len(open)-1]
		}
		if t.nesting() > 0 {
			f.tokens[i].end = len(f.tokens) - 1
			open = append(open, openBracket{at: i, indent: indent})
			continue
		}
		if t.nesting() == 0 || len(open) == 0 {
			continue
		}
		opener := open[len(open)-1]
		closesInLine := !t.first && f.arePair(opener.at, i)
		if !unbalanced || indent <= opener.indent || closesInLine {
			f.tokens[opener.at].end = i
			indent = opener.indent
			open = open[:len(open)-1]
		}
	}
}

// isOutdentedFrom reports whether token i starts a line whose indent shows that an open bracket should have been closed.
func (f *file) isOutdentedFrom(opener openBracket, i int) bool {
	t := f.tokens[i]
	isLabel := t.text == "case" || f.text(i+1) == ":"
	if !t.first || t.text == "{" || isLabel {
		return false
	}
	if t.indent != opener.indent {
		return t.indent < opener.indent
	}
	// The content of a namespace is often not indented.
	firstInside := f.tokens[opener.at+1]
	isFlat := firstInside.first && firstInside.indent <= opener.indent && f.text(opener.at+2) != ":"
	return t.nesting() >= 0 && !isFlat
}

func (f *file) arePair(opener, closer int) bool {
	return among(f.text(opener)+f.text(closer), " () [] {} ")
}
