package succession

import (
	"fmt"
	"slices"
	"strings"

	"handoff/internal/fault"
	"handoff/internal/git"
	"handoff/internal/mail"
	"handoff/internal/plain"
	"handoff/internal/store"
	"handoff/internal/team"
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
			return fault.Refuse("--defer does not know %q", kind).Try("use jobs, git, questions, turn or all")
		}
	}
	return nil
}

// owed returns the requests that the agent has seen and not answered. The rest of its mail is still to be handed over.
func (s *subject) owed(q store.Q) ([]*mail.Message, error) {
	if s.agent == nil {
		return nil, nil
	}
	owed, err := mail.Box{Scope: s.agent.Scope, Name: s.agent.Name}.Owed(q)
	if err != nil {
		return nil, err
	}
	owed = slices.DeleteFunc(owed, func(m *mail.Message) bool { return !m.State.Reached(mail.Read) && m.State != mail.Pasted })
	return owed, mail.Fill(q, owed...)
}

// awaited returns the requests that the agent has sent and that are not answered.
func (s *subject) awaited(q store.Q) ([]*mail.Message, error) {
	sent, err := mail.Box{Scope: s.agent.Scope, Name: s.agent.Name}.Awaited(q)
	if err != nil {
		return nil, err
	}
	return sent, mail.Fill(q, sent...)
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

// settled refuses a launch while a loose end is neither finished nor deferred.
func settled(ends []LooseEnd, deferred []string, command string) error {
	var lines, kinds []string
	for _, end := range ends {
		if !slices.Contains(deferred, end.Kind) && !slices.Contains(deferred, all) {
			lines, kinds = append(lines, "\n- "+end.Text), append(kinds, end.Kind)
		}
	}
	if lines == nil {
		return nil
	}
	kinds = slices.Compact(slices.Sorted(slices.Values(append(kinds, deferred...))))
	return fault.Refuse("nothing was launched, since the session has loose ends:%s", strings.Join(lines, "")).
		Try("finish them and run `%s`, or leave them to the successor by adding `--defer %s`", command, strings.Join(kinds, ","))
}
