package claude

import (
	"slices"
	"strings"

	"handoff/internal/client/transcript"
)

// promptQueue follows what the person types while the model works, so that each such prompt is read once.
//
// A prompt leaves the queue in one of two ways. After "dequeue" it starts a turn, and has a user record of its own.
// After "remove" it joins the running turn: newer versions then write an attachment, and older ones write nothing.
type promptQueue struct {
	waiting []queuedPrompt
	removed []queuedPrompt // They have joined the turn, and no attachment has repeated them so far.
}

type queuedPrompt struct {
	at   transcript.Entry
	text string
	// overtaken says that a later prompt has started a turn, so this one was probably dropped without a record.
	overtaken bool
}

// longestQueue bounds the memory of a transcript whose prompts never leave the queue.
const longestQueue = 100

func (q *promptQueue) add(prompt queuedPrompt) {
	if len(q.waiting) == longestQueue {
		q.dequeue()
	}
	if isQueuedCommand(prompt.text) {
		prompt.text = "" // It keeps its place. If it is a request, the client writes it down as it runs.
	}
	prompt.text = transcript.Head(prompt.text)
	q.waiting = append(q.waiting, prompt)
}

// isQueuedCommand tells a slash command from a prompt that begins with a path.
func isQueuedCommand(text string) bool {
	name, _, _ := strings.Cut(text, " ")
	return strings.HasPrefix(name, "/") && strings.Count(name, "/") == 1
}

func (q *promptQueue) dequeue() {
	if len(q.waiting) > 0 {
		q.waiting = slices.Delete(q.waiting, 0, 1)
	}
}

// remove moves a prompt into the running turn. Older versions do not say which, and it is then the oldest that the
// person typed, since a job's notice may wait for longer.
func (q *promptQueue) remove(text string) {
	at := indexOf(q.waiting, text)
	if text == "" {
		at = slices.IndexFunc(q.waiting, func(p queuedPrompt) bool { return !strings.HasPrefix(p.text, taskNotification) })
	}
	if at < 0 {
		return
	}
	if len(q.removed) < longestQueue {
		q.removed = append(q.removed, q.waiting[at])
	}
	q.waiting = slices.Delete(q.waiting, at, at+1)
}

// attached forgets a prompt that an attachment has repeated. It keeps the place of one whose "remove" is still to come.
func (q *promptQueue) attached(text string) {
	if at := indexOf(q.removed, text); at >= 0 {
		q.removed = slices.Delete(q.removed, at, at+1)
	} else if at := indexOf(q.waiting, text); at >= 0 {
		q.waiting[at].text = ""
	}
}

// delivered forgets a prompt that a user record has repeated.
func (q *promptQueue) delivered(text string) {
	if at := indexOf(q.removed, text); at >= 0 {
		q.removed = slices.Delete(q.removed, at, at+1)
	} else if at := indexOf(q.waiting, text); at >= 0 {
		q.waiting = slices.Delete(q.waiting, at, at+1)
	}
}

func (q *promptQueue) overtake() {
	for i := range q.waiting {
		q.waiting[i].overtaken = true
	}
}

func (q *promptQueue) takeRemoved() []queuedPrompt {
	removed := q.removed
	q.removed = nil
	return removed
}

func indexOf(prompts []queuedPrompt, text string) int {
	if len(prompts) == 0 {
		return -1
	}
	text = transcript.Head(text)
	return slices.IndexFunc(prompts, func(p queuedPrompt) bool { return p.text == text })
}
