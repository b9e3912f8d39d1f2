package succession

import (
	"slices"
	"strings"

	"handoff/internal/work/succession/recap"
)

// These limits are in bytes. What they cut off is still ranked with the rest of the dialogue.
const (
	longestRequest      = 2400
	longestOtherRequest = 700
	longestAnswered     = 600
	longestRules        = 700
)

// request is what the user last asked for, with the words that it needs to be understood.
type request struct {
	main    string // It is a Markdown passage, or empty if the user has asked nothing.
	others  string // It lists the user's other words of the same turn.
	subject string // It is the last request that says what the work is.
	// first is the index of the first message that is quoted, and quoted lists those that are quoted whole.
	first  int
	quoted []int
}

// lastRequest finds the user's last request in a dialogue.
func lastRequest(dialogue []recap.Message) request {
	last := previousPrompt(dialogue, len(dialogue))
	if last < 0 {
		return request{first: len(dialogue)}
	}
	r := request{first: last, subject: dialogue[last].Text}
	r.main = quote(r.take(dialogue, last, longestRequest))
	inMain := []int{last}
	if answered := replyBefore(dialogue, last); answered != "" && recap.LeansOnReply(dialogue[last].Text) {
		r.main += "\n\nJust before it, the agent had said:\n\n- " + recap.Ending(answered, longestAnswered)
	}
	// A request such as "go on" leaves the last one with any content in force.
	subject := last
	for subject >= 0 && recap.IsBare(dialogue[subject].Text) {
		subject = previousPrompt(dialogue, subject)
	}
	if subject >= 0 && subject != last {
		r.subject = dialogue[subject].Text
		r.main += "\n\nBefore that, the user had asked:\n\n" + quote(r.take(dialogue, subject, longestRequest/2))
		inMain = append(inMain, subject)
	}
	const mostOthers = 6
	var others []int
	for i := recap.LastTurn(dialogue); i < len(dialogue); i++ {
		if m := dialogue[i]; m.Kind.IsUser() && !slices.Contains(inMain, i) {
			others = append(others, i)
		}
	}
	r.others = list(lastOf(others, mostOthers), func(i int) string {
		speaker := dialogue[i].Speaker()
		if i < last && dialogue[i].Kind == recap.Prompt {
			speaker += ", earlier"
		}
		return speaker + ": " + strings.Join(strings.Fields(r.take(dialogue, i, longestOtherRequest)), " ")
	})
	return r
}

// take returns a message's text in at most limit bytes, and notes that it is quoted.
func (r *request) take(dialogue []recap.Message, i, limit int) string {
	text := dialogue[i].Text
	if len(text) <= limit {
		r.quoted = append(r.quoted, i)
	}
	return recap.Shorten(text, limit)
}

// previousPrompt returns the index of the last prompt before an index, or -1.
func previousPrompt(dialogue []recap.Message, before int) int {
	for i, m := range slices.Backward(dialogue[:before]) {
		if m.Kind == recap.Prompt {
			return i
		}
	}
	return -1
}

// replyBefore returns what the agent said just before the message at an index, or "".
func replyBefore(dialogue []recap.Message, i int) string {
	if i == 0 || dialogue[i-1].Kind != recap.Reply {
		return ""
	}
	return dialogue[i-1].Text
}

// quote returns a text as a Markdown quotation, so that none of its lines can pass for a part of the document.
func quote(text string) string { return "> " + strings.ReplaceAll(text, "\n", "\n> ") }
