package recap

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"handoff/internal/platform/markdown"
)

// longestSentence bounds what is shown of a run of text that has no full stop, in bytes.
const longestSentence = 420

// sentence is the smallest thing that is shown or left out: a sentence, a list item, a table row or a few lines of code.
type sentence struct {
	text    string
	terms   []term
	message int // It is the index of its message in the dialogue.
	// position and remaining count the sentences of that message before it and after it.
	position, remaining int
	// lead is the heading or the line without which this one makes no sense. It may be nil.
	lead                       *sentence
	section                    string // It is the heading above it.
	isHeading, isCode, isProse bool
	isNumbered                 bool // It opens an item of a numbered list.
	// item numbers the list item or table row that it belongs to, from 1. It is 0 in ordinary prose.
	item  int
	depth int // It counts the lists around it.

	weight float64
	rank   int // The best sentence has rank 1, and one that is never shown has 0.
}

// cost estimates a sentence's tokens. Code and names take more of them than words do.
func (s *sentence) cost() int {
	marks := 0
	for _, r := range s.text {
		if !unicode.IsLetter(r) && r != ' ' {
			marks++
		}
	}
	return 1 + len(s.text)/5 + marks/2
}

// splitter cuts one message into sentences.
type splitter struct {
	Message
	sentences []*sentence
	heading   *sentence
	// items counts the list items and table rows so far, and inItem says that the current block belongs to the last of them.
	items  int
	inItem bool
	depth  int
	// leads holds, for each depth of list, the sentence that introduces what is nested in it. Depth 0 is outside any list.
	leads []*sentence
}

// sentencesOf returns the sentences of the message at an index of the dialogue.
func sentencesOf(index int, m Message) []*sentence {
	// A summary may begin with the model's notes to itself, which the summary proper repeats.
	if _, proper, found := strings.Cut(m.Text, "\nSummary:\n"); found && m.Kind == Summary {
		m.Text = proper
	}
	sp := &splitter{Message: m}
	for _, block := range markdown.ParseWithoutHTML(m.Text).Blocks {
		sp.addBlock(block)
	}
	for i, s := range sp.sentences {
		s.message, s.position, s.remaining = index, i, len(sp.sentences)-1-i
		s.terms, s.isProse = termsOf(s.text), isProse(s.text)
	}
	return sp.sentences
}

func (sp *splitter) add(text string, lead *sentence) *sentence {
	s := &sentence{text: Shorten(strings.Join(strings.Fields(text), " "), longestSentence), lead: lead}
	if sp.inItem {
		s.item, s.depth = sp.items, sp.depth
	}
	if sp.heading != nil {
		s.section = sp.heading.text
	}
	if lead == nil {
		s.lead = sp.heading
	}
	sp.sentences = append(sp.sentences, s)
	return s
}

func (sp *splitter) addHeading(text string) {
	if !endsInMark(text) {
		text += ":"
	}
	s := sp.add(text, nil)
	s.isHeading, s.lead, s.item = true, nil, 0
	sp.heading, sp.leads = s, []*sentence{s}
}

// leadAt returns the sentence that introduces a block at a depth of list, or nil.
func (sp *splitter) leadAt(depth int) *sentence {
	for _, lead := range slices.Backward(sp.leads[:min(depth, len(sp.leads))]) {
		if lead != nil {
			return lead
		}
	}
	return nil
}

func (sp *splitter) setLead(depth int, s *sentence) {
	for len(sp.leads) < depth {
		sp.leads = append(sp.leads, nil)
	}
	sp.leads = append(sp.leads[:depth], s)
}

func (sp *splitter) addBlock(block markdown.Block) {
	sp.inItem, sp.depth = block.ListDepth > 0, block.ListDepth
	if block.StartsItem {
		sp.items++
	}
	// People indent what they paste, and mean no code by it.
	isIndentedCode := block.Kind == markdown.IndentedCode && !sp.Kind.IsUser()
	switch {
	case block.Kind == markdown.Rule:
	case block.Kind == markdown.FencedCode || isIndentedCode:
		sp.addCode(block.Text, sp.leadAt(block.ListDepth+1))
	case block.Kind == markdown.Heading && !sp.Kind.IsUser():
		sp.addHeading(markdown.Plain(block.Text))
	default:
		sp.addProse(block)
	}
}

// addCode adds a block of code as spans of a few lines each.
func (sp *splitter) addCode(code string, lead *sentence) {
	const spanBytes = 120
	span := ""
	flush := func() {
		if span != "" {
			s := sp.add(strings.ReplaceAll(span, "`", "'"), lead)
			s.text, s.isCode = "`"+s.text+"`", true
		}
		span = ""
	}
	for line := range strings.Lines(code) {
		if len(span)+len(line) > spanBytes {
			flush()
		}
		if line = strings.TrimSpace(line); line != "" && span != "" {
			span += " ⏎ "
		}
		span += line
	}
	flush()
}

func (sp *splitter) addProse(block markdown.Block) {
	lead := sp.leadAt(block.ListDepth)
	number, inTable := itemNumber(sp.Text, block), false
	opensItem := block.StartsItem && sp.Kind == Reply
	for _, line := range unwrap(block.Text) {
		if strings.Trim(line, "|:-= ") == "" { // Such a line only separates, as under the head of a table.
			continue
		}
		if sp.isTitle(line, block) {
			sp.addHeading(markdown.Plain(line))
			continue
		}
		if !sp.Kind.IsUser() && strings.ContainsAny(line, `*_[\`) {
			line = markdown.Plain(line)
		}
		if strings.HasPrefix(line, "|") {
			sp.items, sp.inItem = sp.items+1, true
			row := sp.add(strings.ReplaceAll(strings.Trim(line, "| "), " | ", ", "), lead)
			if !inTable { // The first row names the columns.
				lead, inTable = row, true
			}
			continue
		}
		var last *sentence
		for _, text := range splitSentences(line) {
			last = sp.add(number+text, lead)
			last.isNumbered, number = number != "", ""
			if opensItem { // The rest of an item makes no sense without its first sentence.
				lead, opensItem = last, false
			}
		}
		if last != nil && !strings.HasSuffix(last.text, ":") && block.ListDepth == 0 {
			last = nil
		}
		sp.setLead(block.ListDepth, last)
	}
}

// isTitle reports whether a line of the agent's serves as a heading: it is all bold, or it opens a section of a summary.
func (sp *splitter) isTitle(line string, block markdown.Block) bool {
	const longest = 80
	if sp.Kind.IsUser() || len(line) > longest {
		return false
	}
	inner := strings.TrimSuffix(line, ":")
	isBold := strings.HasPrefix(inner, "**") && strings.HasSuffix(inner, "**") && strings.Count(inner, "**") == 2
	isLabel := strings.HasSuffix(strings.TrimRight(line, "*"), ":")
	if sp.Kind == Summary && isLabel && block.ListDepth == 1 && itemNumber(sp.Text, block) != "" {
		return true
	}
	return isBold && block.ListDepth == 0 && !strings.HasSuffix(inner, ".**")
}

// itemNumber returns "(2) " for the second item of a numbered list, since people answer with such numbers. It is "" for other blocks.
func itemNumber(source string, block markdown.Block) string {
	if !block.StartsItem {
		return ""
	}
	line := strings.TrimLeft(source[block.Start:block.End], " \t>")
	digits := len(line) - len(strings.TrimLeft(line, "0123456789"))
	if digits == 0 {
		return ""
	}
	return "(" + line[:digits] + ") "
}

// unwrap returns the lines of a paragraph, with those joined that only go on with a sentence.
func unwrap(paragraph string) []string {
	const shortestWrapped = 55
	var lines []string
	previous := ""
	for line := range strings.Lines(paragraph) {
		line = strings.TrimSpace(line)
		first, _ := utf8.DecodeRuneInString(line)
		if len(previous) >= shortestWrapped && unicode.IsLower(first) && isProse(previous) {
			lines[len(lines)-1] += " " + line
		} else {
			lines = append(lines, line)
		}
		previous = line
	}
	return lines
}

// splitSentences cuts a line after each mark that ends a sentence, but never inside inline code.
func splitSentences(line string) []string {
	var sentences []string
	code := markdown.CodeSpans(line)
	start := 0
	for at, r := range line {
		for len(code) > 0 && code[0].End <= at {
			code = code[1:]
		}
		inCode := len(code) > 0 && code[0].Start <= at
		end := at + utf8.RuneLen(r)
		if !inCode && endsSentence(line[start:at], r, line[min(end, len(line)):]) {
			sentences = append(sentences, strings.TrimSpace(line[start:end]))
			start = end
		}
	}
	if rest := strings.TrimSpace(line[start:]); rest != "" {
		sentences = append(sentences, rest)
	}
	return sentences
}

// endsSentence reports whether a mark ends the text before it. A very short text, such as "Yes.", stays with the next sentence.
func endsSentence(before string, mark rune, after string) bool {
	const shortest = 16
	switch {
	case len(before) < shortest:
		return false
	case mark == '。' || mark == '！' || mark == '？':
		return true
	case mark != '.' && mark != '!' && mark != '?':
		return false
	}
	lastWord := strings.ToLower(before[strings.LastIndexAny(before, " (")+1:])
	isAbbreviation := slices.Contains([]string{"e.g", "i.e", "eg", "vs", "etc", "cf", ".."}, lastWord)
	return strings.HasPrefix(after, " ") && !isAbbreviation
}
