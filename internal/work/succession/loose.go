package succession

import (
	"fmt"
	"slices"
	"strings"

	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/git"
	"handoff/internal/platform/plain"
	"handoff/internal/storage/store"
)

// The kinds of loose end, as --defer names them.
const (
	jobs      = "jobs"
	unmerged  = "git"
	questions = "questions"
	turn      = "turn"
	all       = "all"
)

// LooseEnd is something that a session should finish, or openly leave, before another takes over.
type LooseEnd struct {
	Kind string `json:"kind"`
	Text string `json:"text"`
}

// CheckDeferred refuses a word that is no kind of loose end.
func CheckDeferred(kinds []string) error {
	for _, kind := range kinds {
		if !slices.Contains([]string{jobs, unmerged, questions, turn, all}, kind) {
			return fault.Refuse("--defer does not know %q", kind).WithHint("use jobs, git, questions, turn or all")
		}
	}
	return nil
}

// owed returns the requests that the agent has seen and not answered. The rest of its mail is still to be handed over.
func (s *subject) owed(q store.Q) ([]*mail.Message, error) {
	if s.agent == nil {
		return nil, nil
	}
	owed, err := delivery.Box(s.agent).Owed(q)
	if err != nil {
		return nil, err
	}
	unread, err := delivery.Box(s.agent).Unread(q)
	if err != nil {
		return nil, err
	}
	// A paste shows as sent, like mail on its way, but is never handed over again.
	owed = slices.DeleteFunc(owed, func(m *mail.Message) bool {
		return m.State == mail.Dead || slices.ContainsFunc(unread, func(u *mail.Message) bool { return u.ID == m.ID })
	})
	return owed, mail.LoadBodies(q, owed...)
}

// awaited returns the requests that the agent has sent and that are not answered.
func (s *subject) awaited(q store.Q) ([]*mail.Message, error) {
	sent, err := delivery.Box(s.agent).Awaited(q)
	if err != nil {
		return nil, err
	}
	return sent, mail.LoadBodies(q, sent...)
}

func (s *subject) looseEnds(q store.Q) ([]LooseEnd, error) {
	ends, clean := []LooseEnd{}, cleaner(s.history)
	add := func(kind, format string, args ...any) {
		ends = append(ends, LooseEnd{kind, fmt.Sprintf(format, args...)})
	}
	for _, job := range s.history.Jobs {
		add(jobs, "a background job has not ended: %s", clean.code(job.Text))
	}
	if w, ok := git.Find(s.dir); ok {
		if operation, _ := w.Unfinished(); operation != "" {
			add(unmerged, "a git %s is unfinished (`git status`)", operation)
		}
	}
	for _, question := range s.history.Questions {
		add(questions, "the user has not answered: %s", clean.line(question.Text))
	}
	owed, err := s.owed(q)
	for _, m := range owed {
		if m.Type == mail.TypeQuestion {
			add(questions, "%s awaits an answer (`handoff reply %s`): %s", m.From, m.ID, plain.Line(clean.line(m.Body), 80))
		}
	}
	if a := s.agent; a != nil && !s.self && (a.State == team.Busy || a.State == team.Blocked) {
		add(turn, "%s is in the middle of a turn, and would go on beside its successor", a.Name)
	}
	return ends, err
}

func kindsOf(ends []LooseEnd) (kinds []string) {
	for _, end := range ends {
		kinds = append(kinds, end.Kind)
	}
	return slices.Compact(slices.Sorted(slices.Values(kinds)))
}

// settled refuses a launch while a loose end is neither finished nor deferred.
func (h *Handoff) settled(ends []LooseEnd, how LaunchOptions) error {
	ends = slices.DeleteFunc(slices.Clone(ends), func(end LooseEnd) bool {
		return slices.Contains(how.Deferred, end.Kind) || slices.Contains(how.Deferred, all)
	})
	if len(ends) == 0 {
		return nil
	}
	return fault.Refuse("nothing was launched, since the session has loose ends:\n%s", list(ends, func(end LooseEnd) string { return end.Text })).
		WithHint("finish them and run `%s`, or leave them to the successor by adding `--defer %s`", h.Command(how), strings.Join(kindsOf(ends), ","))
}
