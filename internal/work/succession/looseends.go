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
	kindJobs      = "jobs"
	kindGit       = "git"
	kindQuestions = "questions"
	kindTurn      = "turn"
	kindAll       = "all"
)

// LooseEnd is something that a session should finish, or openly leave, before another takes over.
type LooseEnd struct {
	Kind string `json:"kind"`
	Text string `json:"text"`
}

// CheckDeferred refuses a word that is no kind of loose end.
func CheckDeferred(kinds []string) error {
	for _, kind := range kinds {
		if !slices.Contains([]string{kindJobs, kindGit, kindQuestions, kindTurn, kindAll}, kind) {
			return fault.Refuse("--defer does not know %q", kind).WithHint("use jobs, git, questions, turn or all")
		}
	}
	return nil
}

// owed returns the requests that the agent has seen and not answered. The rest of its mail is still to be handed over.
func (p *predecessor) owed(q store.Q) ([]*mail.Message, error) {
	if p.agent == nil {
		return nil, nil
	}
	owed, err := delivery.Box(p.agent).Owed(q)
	if err != nil {
		return nil, err
	}
	unread, err := delivery.Box(p.agent).Unread(q)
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
func (p *predecessor) awaited(q store.Q) ([]*mail.Message, error) {
	sent, err := delivery.Box(p.agent).Awaited(q)
	if err != nil {
		return nil, err
	}
	return sent, mail.LoadBodies(q, sent...)
}

// looseEnds lists what the session has begun and not finished.
func (p *predecessor) looseEnds(q store.Q) ([]LooseEnd, error) {
	ends, clean := []LooseEnd{}, scrubberFor(p.history)
	add := func(kind, format string, args ...any) {
		ends = append(ends, LooseEnd{kind, fmt.Sprintf(format, args...)})
	}
	for _, job := range p.history.Jobs {
		add(kindJobs, "a background job has not ended: %s", clean.code(job.Text))
	}
	if w, ok := git.Find(p.dir); ok {
		if operation, _ := w.Unfinished(); operation != "" {
			add(kindGit, "a git %s is unfinished (`git status`)", operation)
		}
	}
	for _, question := range p.history.Questions {
		add(kindQuestions, "the user has not answered: %s", clean.line(question.Text))
	}
	owed, err := p.owed(q)
	if err != nil {
		return nil, fmt.Errorf("list the unanswered mail: %w", err)
	}
	for _, m := range owed {
		if m.Type == mail.TypeQuestion {
			add(kindQuestions, "%s awaits an answer (`handoff reply %s`): %s", m.From, m.ID, plain.Line(clean.line(m.Body), 80))
		}
	}
	if p.isInTurn() && !p.self {
		add(kindTurn, "%s is in the middle of a turn, and would go on beside its successor", p.agent.Name)
	}
	return ends, nil
}

func (p *predecessor) isInTurn() bool {
	if p.agent == nil {
		return false
	}
	return p.agent.State == team.Busy || p.agent.State == team.Blocked
}

// kindsOf returns the distinct kinds of loose ends, sorted.
func kindsOf(ends []LooseEnd) []string {
	var kinds []string
	for _, end := range ends {
		kinds = append(kinds, end.Kind)
	}
	return slices.Compact(slices.Sorted(slices.Values(kinds)))
}

// checkLooseEnds refuses a launch while a loose end is neither finished nor deferred.
func (h *Handoff) checkLooseEnds(ends []LooseEnd, options LaunchOptions) error {
	ends = slices.DeleteFunc(slices.Clone(ends), func(end LooseEnd) bool {
		return slices.Contains(options.Deferred, end.Kind) || slices.Contains(options.Deferred, kindAll)
	})
	if len(ends) == 0 {
		return nil
	}
	return fault.Refuse("nothing was launched, since the session has loose ends:\n%s", listLooseEnds(ends)).
		WithHint("finish them and run `%s`, or leave them to the successor by adding `--defer %s`",
			h.Command(options), strings.Join(kindsOf(ends), ","))
}

func listLooseEnds(ends []LooseEnd) string {
	return list(ends, func(end LooseEnd) string { return end.Text })
}
