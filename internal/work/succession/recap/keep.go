package recap

import (
	"cmp"
	"slices"
	"strings"
)

// The limits of a Keeper, in bytes. Each is far beyond what a brief can show.
const (
	longestMessage = 48 << 10
	replyBytes     = 160 << 10
	userBytes      = 160 << 10
	ruleBytes      = 48 << 10
	longestRule    = 1 << 10
	// messageBytes is charged for each message, so that many short ones are bounded too.
	messageBytes = 160
)

// Keeper collects a dialogue of any length in bounded memory. It keeps the latest words of both sides, the first request,
// the latest plan, summary and handover, and those lines of the user's older messages that read like rules.
// Its zero value is ready for use.
type Keeper struct {
	added   int
	replies queue
	user    queue
	first   []numbered // It holds the first request once that has left the queue.
	// rules holds the lines that were saved from older messages, by their firmness.
	rules                   [firmRule + 1]ruleStore
	plan, summary, handover []numbered
}

// numbered is a message with its place in the dialogue.
type numbered struct {
	Message
	number int
}

type queue struct {
	messages []numbered
	bytes    int
}

func (m numbered) size() int { return len(m.Text) + len(m.Question) + messageBytes }

func (q *queue) push(m numbered) {
	q.messages = append(q.messages, m)
	q.bytes += m.size()
}

func (q *queue) pop() numbered {
	m := q.messages[0]
	q.messages[0] = numbered{}
	q.messages = q.messages[1:]
	q.bytes -= m.size()
	return m
}

// ruleStore keeps the earliest rules for good, and the latest ones in the other half of its room.
type ruleStore struct {
	earliest, latest queue
	known            map[string]bool
}

func (s *ruleStore) add(m numbered) {
	if s.known[m.Text] {
		return
	}
	if s.known == nil {
		s.known = map[string]bool{}
	}
	m.Text = strings.Clone(m.Text) // Otherwise the line would keep its whole message in memory.
	s.known[m.Text] = true
	if s.earliest.bytes < ruleBytes/2 {
		s.earliest.push(m)
		return
	}
	s.latest.push(m)
	for s.latest.bytes > ruleBytes/2 {
		delete(s.known, s.latest.pop().Text)
	}
}

// Add appends a message to the dialogue.
func (k *Keeper) Add(m Message) {
	m.Text = strings.TrimSpace(Shorten(m.Text, longestMessage))
	m.Question = Shorten(m.Question, longestRule)
	if m.Text == "" {
		return
	}
	k.added++
	next := numbered{m, k.added}
	switch m.Kind {
	case Plan:
		k.plan = []numbered{next}
	case Summary:
		k.summary = []numbered{next}
	case Handover:
		k.handover = []numbered{next}
	case Reply:
		k.replies.push(next)
		for k.replies.bytes > replyBytes {
			k.replies.pop()
		}
	default:
		k.user.push(next)
		for k.user.bytes > userBytes {
			k.saveRules(k.user.pop())
		}
	}
}

// saveRules keeps what may still bind of a message for which there is no more room.
func (k *Keeper) saveRules(m numbered) {
	if k.first == nil {
		k.first = []numbered{m}
		return
	}
	for line := range strings.Lines(m.Text) {
		pieces := []string{strings.TrimSpace(line)}
		if len(line) > longestRule {
			pieces = splitSentences(line)
		}
		for _, piece := range pieces {
			if firmness := firmnessOf(piece); firmness > noRule && len(piece) <= longestRule {
				rule := m
				rule.Text = piece
				k.rules[firmness].add(rule)
			}
		}
	}
}

// Dialogue returns what was kept, in the order in which it was said.
func (k *Keeper) Dialogue() []Message {
	all := slices.Concat(k.first, k.user.messages, k.replies.messages, k.plan, k.summary, k.handover)
	for _, store := range k.rules {
		all = slices.Concat(all, store.earliest.messages, store.latest.messages)
	}
	slices.SortStableFunc(all, func(a, b numbered) int { return cmp.Compare(a.number, b.number) })
	dialogue := make([]Message, len(all))
	for i, m := range all {
		dialogue[i] = m.Message
	}
	return dialogue
}
