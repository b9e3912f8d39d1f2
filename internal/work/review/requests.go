package review

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"handoff/internal/brief"
	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/client/transcript"
	"handoff/internal/core/mail"
	"handoff/internal/core/rounds"
	"handoff/internal/core/team"
	"handoff/internal/storage/store"
)

const (
	// quoteBytes bounds what a hand-back quotes, so that it is still handed over in one piece.
	quoteBytes = 3000
	// maxQuoted is how many requests or prompts share that room.
	maxQuoted = 4
)

// requestsFor returns the mail that asked for the work which an author now hands back, oldest first.
// agent is nil if the author is the person.
func requestsFor(q store.Q, r *rounds.Round, agent *team.Agent) ([]*mail.Message, error) {
	owed, err := mail.Box{Scope: r.Scope, Name: r.Author}.Owed(q)
	if err != nil {
		return nil, err
	}
	requests := slices.DeleteFunc(owed, func(m *mail.Message) bool { return !asksForWork(m) })

	last, err := rounds.Last(q, r.Scope, r.Author)
	if err != nil {
		return nil, err
	}
	if continues(last, len(requests) > 0) {
		earlier, err := requestsOf(q, last)
		if err != nil {
			return nil, err
		}
		requests = append(requests, earlier...)
	}

	// With no cause, the person has prompted the agent since its last mail.
	if agent != nil && agent.Cause != "" {
		given, err := lastGiven(q, r, last)
		if err != nil {
			return nil, err
		}
		if given != nil && standsForRequest(given, len(requests) > 0) {
			requests = append(requests, given)
		}
	}
	slices.SortFunc(requests, func(a, b *mail.Message) int {
		if order := a.Created.Compare(b.Created.Time); order != 0 {
			return order
		}
		return strings.Compare(a.ID, b.ID)
	})
	return slices.CompactFunc(requests, func(a, b *mail.Message) bool { return a.ID == b.ID }), nil
}

// asksForWork reports whether an open request is a task or a next step that its recipient has been given.
func asksForWork(m *mail.Message) bool {
	if !m.State.Reached(mail.Sent) {
		return false
	}
	return m.Type == mail.TypeTask || m.Type == mail.TypeApproval
}

// continues reports whether a new hand-back is another try at the work of the last one.
func continues(last *rounds.Round, hasOpenRequests bool) bool {
	if last == nil || last.Verdict == Approve {
		return false
	}
	return last.Ended == 0 || !hasOpenRequests
}

// lastGiven returns the newest task or note that the author has read since its last round and that no round answers, or nil.
func lastGiven(q store.Q, r, last *rounds.Round) (*mail.Message, error) {
	since := time.UnixMilli(0)
	if last != nil {
		handback, err := mail.Get(q, last.Message)
		if err != nil {
			return nil, err
		}
		if handback != nil {
			since = handback.Created.Time
		}
	}
	ids, err := mail.Box{Scope: r.Scope, Name: r.Author}.ReceivedSince(q, since, mail.TypeTask, mail.TypeNote)
	if err != nil {
		return nil, fmt.Errorf("find what %s was last given: %w", r.Author, err)
	}
	for _, id := range ids {
		answered, err := store.First(q, store.Column[bool], "SELECT 1 FROM round_requests WHERE message = ? LIMIT 1", id)
		if err != nil {
			return nil, fmt.Errorf("find the hand-back that answers %s: %w", id, err)
		}
		if !answered {
			return mail.Get(q, id)
		}
	}
	return nil, nil
}

// standsForRequest reports whether mail counts as asking for the work although it may await no answer: a task that was
// answered before the hand-back, the person's note, or any note where there is nothing better.
func standsForRequest(given *mail.Message, hasOthers bool) bool {
	return given.Type == mail.TypeTask || given.FromPerson() || !hasOthers
}

// requestsOf returns the requests that a round answers, oldest first.
func requestsOf(q store.Q, r *rounds.Round) ([]*mail.Message, error) {
	ids, err := store.All(q, store.Column[string], "SELECT message FROM round_requests WHERE round = ?", r.N)
	if err != nil {
		return nil, fmt.Errorf("read the requests of a hand-back: %w", err)
	}
	return mail.GetAll(q, ids)
}

func idsOf(messages []*mail.Message) []string {
	var ids []string
	for _, m := range messages {
		ids = append(ids, m.ID)
	}
	return ids
}

func saveRequests(tx store.Q, r *rounds.Round, requests []*mail.Message) error {
	for _, m := range requests {
		if _, err := tx.Exec("INSERT INTO round_requests VALUES (?, ?)", r.N, m.ID); err != nil {
			return fmt.Errorf("store the requests of a hand-back: %w", err)
		}
	}
	return nil
}

// whatWasAsked is the part of a hand-back that shows the reviewer what the work is to be judged by. It may be empty.
func whatWasAsked(q store.Q, requests []*mail.Message, agent *team.Agent) (string, error) {
	if len(requests) == 0 {
		return quotePrompts(agent), nil
	}
	split := max(0, len(requests)-maxQuoted)
	older, newest := requests[:split], requests[split:]
	if err := mail.LoadBodies(q, newest...); err != nil {
		return "", err
	}
	var parts []string
	if len(older) > 0 {
		parts = append(parts, "Asked for earlier (handoff show ID prints one): "+strings.Join(idsOf(older), ", "))
	}
	for _, m := range newest {
		quoted := quote(m.Body, quoteBytes/len(newest), "handoff show "+m.ID+" --body prints it whole")
		parts = append(parts, "What was asked for, in "+m.Heading()+":\n"+quoted)
	}
	return strings.Join(parts, "\n"), nil
}

// quotePrompts quotes what the person last typed to an agent that got its work by no mail.
// A transcript that cannot be read must not stop the hand-back.
func quotePrompts(agent *team.Agent) string {
	if agent == nil {
		return ""
	}
	reader, ok := clients.Named(agent.Client).(client.TranscriptReader)
	if !ok {
		return ""
	}
	var prompts []string
	_, err := reader.TranscriptFormat().Read(agent.Session.Transcript, transcript.Options{}, func(e transcript.Entry) bool {
		if e.Speaker == transcript.Person {
			prompts = append(prompts, transcript.Head(e.Question+"\n"+e.Text))
			prompts = prompts[max(0, len(prompts)-maxQuoted):]
		}
		return true
	})
	if err != nil || len(prompts) == 0 {
		return ""
	}
	for i, prompt := range prompts {
		prompts[i] = quote(prompt, quoteBytes/len(prompts), "ask "+agent.Name+" for the rest")
	}
	return "What was asked for, in the user's latest prompts to " + agent.Name + " (the newest last):\n" + strings.Join(prompts, "\n|\n")
}

// quote sets a text apart, cleared of secrets and cut to about room bytes. rest says how to get what was cut.
func quote(text string, room int, rest string) string {
	quoted := "| " + strings.ReplaceAll(brief.Clean(text), "\n", "\n| ")
	if len(quoted) > room {
		return strings.ToValidUTF8(quoted[:room], "") + "\n[cut here; " + rest + "]"
	}
	return quoted
}
