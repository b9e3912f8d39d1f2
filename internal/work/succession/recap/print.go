package recap

import (
	"slices"
	"strings"
)

// gap stands where sentences of a message were left out.
const gap = "…"

// bullet starts an item of a list within a message.
const bullet = "• "

// newLine goes on with an item of a Markdown list.
const newLine = "\n  "

// Conversation lists those of the best n sentences that the user and the agent said to each other, in their order.
// Each item starts with its speaker, and its other lines are indented, so no text can pass for another speaker's.
func (r *Recap) Conversation(n int) string {
	var lines []string
	lastSpeaker := ""
	for i, said := range r.byMessage() {
		m := r.dialogue[i]
		text := join(said, n)
		followsQuoted := r.quoted[i-1]
		if r.quoted[i] && !followsQuoted && len(lines) > 0 && slices.ContainsFunc(r.dialogue[i:], isReply) {
			text = reminderOf(m.Text)
		}
		if m.Kind.IsUser() { // What the agent says next is a new turn, even if these words are left out.
			lastSpeaker = ""
		}
		if text == "" || m.Kind == Plan || m.Kind == Summary {
			continue
		}
		speaker := m.Speaker()
		if r.quoted[i] {
			speaker = "User (quoted above)"
		}
		if speaker == lastSpeaker && m.Kind == Reply {
			lines[len(lines)-1] += newLine + text
			continue
		}
		lines = append(lines, "- "+speaker+": "+text)
		lastSpeaker = speaker
	}
	return strings.Join(lines, "\n")
}

func isReply(m Message) bool { return m.Kind == Reply }

// reminderOf returns the first words of a text that the reader has seen already, to mark its place.
func reminderOf(text string) string {
	const words = 6
	all := strings.Fields(text)
	if len(all) <= words {
		return strings.Join(all, " ")
	}
	return strings.Join(all[:words], " ") + " " + gap
}

// Speaker names who said a message of the conversation, and on what occasion.
func (m Message) Speaker() string {
	switch m.Kind {
	case Prompt:
		return "User"
	case Refusal:
		return "User, refusing a tool call"
	case Answer:
		return `User, answering "` + strings.Join(strings.Fields(m.Question), " ") + `"`
	}
	return "Agent"
}

// Sections lists those of the best n sentences that belong to the plan or to the summary, with one item for each of its sections.
func (r *Recap) Sections(kind Kind, n int) string {
	var lines []string
	for i, said := range r.byMessage() {
		if r.dialogue[i].Kind != kind {
			continue
		}
		for len(said) > 0 {
			end := 1 + slices.IndexFunc(said[1:], func(s *sentence) bool { return s.isHeading })
			if end == 0 {
				end = len(said)
			}
			if text := join(said[:end], n); text != "" {
				lines = append(lines, "- "+text)
			}
			said = said[end:]
		}
	}
	return strings.Join(lines, "\n")
}

// UserWords returns what is worth keeping of the user's words, oldest first, with one text for each request.
// What the user said in a dialog or a refusal is joined to the request before it.
func (r *Recap) UserWords() []string {
	var words []string
	isKept := func(s *sentence) bool { return s.rank > 0 || r.shown[strings.ToLower(s.text)] }
	for i, said := range r.byMessage() {
		m := r.dialogue[i]
		text := joinIf(said, isKept)
		if r.quoted[i] {
			text = m.Text
		}
		// A bare "yes" means nothing without the agent's words, which are not passed on.
		isBareRequest := m.Kind == Prompt && IsBare(text)
		if text == "" || !m.Kind.IsUser() || isBareRequest {
			continue
		}
		if m.Kind == Answer {
			text = `Asked "` + m.Question + `", the answer was: ` + text
		}
		if m.Kind != Prompt && len(words) > 0 {
			words[len(words)-1] += "\n" + text
			continue
		}
		words = append(words, text)
	}
	return words
}

// byMessage groups the sentences by the index of their message.
func (r *Recap) byMessage() [][]*sentence {
	groups := make([][]*sentence, len(r.dialogue))
	for rest := r.sentences; len(rest) > 0; {
		count := rest[0].remaining + 1
		groups[rest[0].message], rest = rest[:count], rest[count:]
	}
	return groups
}

// join joins those sentences that are among the best n.
func join(sentences []*sentence, n int) string {
	return joinIf(sentences, func(s *sentence) bool { return s.rank > 0 && s.rank <= n })
}

// joinIf joins the sentences that are shown. A list item gets an indented line of its own, and a gap is marked within a line.
func joinIf(sentences []*sentence, isShown func(*sentence) bool) string {
	text := ""
	var previous *sentence
	for i, s := range sentences {
		if !isShown(s) {
			continue
		}
		words := s.text
		// A colon promises more, so it gives way to a full stop if nothing of that is shown.
		if strings.HasSuffix(words, ":") && !introducesAny(s, sentences[i+1:], isShown) {
			words = strings.TrimSuffix(words, ":") + "."
		}
		switch {
		case previous == nil:
			text = words
		case s.item != previous.item && s.depth > 1:
			text += newLine + "  " + bullet + words
		case s.item != previous.item && s.item > 0:
			text += newLine + bullet + words
		case s.item != previous.item, s.isHeading:
			text += newLine + words
		case s.position > previous.position+1:
			text += " " + gap + " " + words
		default:
			text = appendSentence(text, words)
		}
		previous = s
	}
	return text
}

// introducesAny reports whether the sentence after s is shown, or any of those that s leads.
func introducesAny(s *sentence, later []*sentence, isShown func(*sentence) bool) bool {
	if len(later) > 0 && isShown(later[0]) {
		return true
	}
	return slices.ContainsFunc(later, func(other *sentence) bool { return other.lead == s && isShown(other) })
}

// appendSentence adds a semicolon after an item or a line that has no closing mark of its own.
func appendSentence(line, text string) string {
	switch {
	case line == "":
		return text
	case endsInMark(line):
		return line + " " + text
	}
	return line + "; " + text
}

func endsInMark(text string) bool {
	text = strings.TrimRight(text, `)"”`)
	return strings.TrimRight(text, ".!?:;,…。！？：") != text
}

// Rules returns the user's orders that are meant to last, oldest first, in at most limit bytes. The latest ones are preferred.
func Rules(dialogue []Message, limit int) []string {
	const longest = 300
	var rules []string
	for i := len(dialogue) - 1; i >= 0; i-- {
		if m := dialogue[i]; m.Kind != Prompt && m.Kind != Refusal {
			continue
		}
		for _, s := range slices.Backward(sentencesOf(i, dialogue[i])) {
			// An order such as "don't do that" means nothing apart from its conversation.
			standsAlone := len(s.terms) >= 2 && len(s.text) <= longest && !s.isCode && !s.isHeading && s.isProse
			if standsAlone && len(s.text) <= limit && firmnessOf(s.text) == firmRule && !slices.Contains(rules, s.text) {
				rules = append(rules, s.text)
				limit -= len(s.text)
			}
		}
	}
	slices.Reverse(rules)
	return rules
}

// LeansOnReply reports whether a request is too short to be understood without the words that it answers.
func LeansOnReply(request string) bool {
	const fewestTerms = 4
	form := cueForm(request)
	for _, opening := range []string{"yes", "yeah", "yep", "ok", "okay", "no", "sure", "option", "go ahead", "do"} {
		if strings.HasPrefix(form, "| "+opening+" ") {
			return true
		}
	}
	return len(termsOf(request)) < fewestTerms
}

// IsBare reports whether a request says nothing of its own, as with "yes" or "go on".
func IsBare(request string) bool { return len(termsOf(request)) == 0 }

// Ending returns the last whole sentences of a reply, in about limit bytes, with the lines that introduce them.
// People answer a numbered list with its numbers, so each item of one that is begun has at least its first sentence.
func Ending(reply string, limit int) string {
	sentences := sentencesOf(0, Message{Kind: Reply, Text: reply})
	show := func(s *sentence) {
		for ; s != nil; s = s.lead {
			s.rank = 1
		}
	}
	for i, s := range slices.Backward(sentences) {
		if limit -= len(s.text); limit < 0 && i < len(sentences)-1 {
			break
		}
		show(s)
	}
	const mostEarlierItems = 5
	added, lacksEarlier := 0, false
	for _, s := range slices.Backward(sentences) {
		if !s.isNumbered {
			continue
		}
		if s.rank == 0 && lacksEarlier && added < mostEarlierItems {
			show(s)
			added++
		}
		lacksEarlier = s.rank > 0 && !strings.HasPrefix(s.text, "(1) ")
	}
	return join(sentences, 1)
}

// EndsInQuestion reports whether a reply leaves the user something to answer.
func EndsInQuestion(reply string) bool { return isQuestion(strings.TrimRight(reply, "*_ \n")) }
