package digest

import (
	"slices"
	"strings"

	"handoff/internal/platform/plain"
	"handoff/internal/platform/redact"
)

// longestText is more than a screen shows of any one text.
const longestText = 500

// clean returns a text as one line, with no secret and no control character. It cuts last, since half a secret is not found.
func clean(text string) string { return plain.Line(redact.Text(plain.Text(text)), longestText) }

// cleanQuestion is clean for a text such as "asks: WORDS". If that is too long, it keeps the words before its last question.
func cleanQuestion(text string) string {
	text = strings.Join(strings.Fields(redact.Text(plain.Text(text))), " ")
	label, words, _ := strings.Cut(text, " ")
	asked := []rune(words[:QuestionEnd(words)])
	if room := longestText - len(label) - len(" …"); room > 0 && len(asked) > room {
		return label + " …" + string(asked[len(asked)-room:])
	}
	return plain.Line(text, longestText)
}

// cleanCommand is clean for a command, which is never cut and keeps the spaces in its quotes.
func cleanCommand(command string) string {
	return strings.NewReplacer("\n", " ", "\t", " ").Replace(redact.Text(plain.Text(command)))
}

// InScope returns a command of handoff's so that it works from outside the scope. Any other command stays as it is.
func InScope(command, scope string) string {
	words := strings.Fields(command)
	if len(words) < 2 || words[0] != "handoff" || slices.Contains(words, "--scope") {
		return command
	}
	if !slices.Contains(ScopedCommands(), words[1]) {
		return command
	}
	return command + " " + plain.Shell("--scope", scope)
}

// ScopedCommands lists the commands that a digest may suggest, and that take --scope.
func ScopedCommands() []string {
	return []string{"attach", "do", "handback", "inbox", "log", "next", "reply", "restore", "resume", "start", "status", "task", "verdict"}
}

// QuestionEnd returns the index just behind the last question in a text, or 0 if it asks nothing.
func QuestionEnd(text string) int {
	end := 0
	for i, r := range text {
		next := i + len(string(r))
		// A question mark in a URL or in code is followed by more of it.
		endsSentence := next == len(text) || strings.ContainsRune(` "')*_`, rune(text[next]))
		followsWord := i > 0 && text[i-1] != '?'
		switch {
		case r == '？', r == '؟':
			end = next
		case r == '?' && endsSentence && followsWord:
			end = next
		}
	}
	return end
}
