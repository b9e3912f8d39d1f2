package tasks

import "handoff/internal/core/task"

// shownOptions is task.Options as programs read it: no list is null, and a time is in seconds, as in the settings.
type shownOptions struct {
	Clients       []string  `json:"clients"`
	Reviewers     []string  `json:"reviewers"`
	PersonReviews bool      `json:"person_reviews"`
	Gate          string    `json:"gate"`
	Land          task.Land `json:"land"`
	Onto          string    `json:"onto"`
	MaxRounds     int       `json:"max_rounds"`
	Allow         []string  `json:"allow"`
	Protected     []string  `json:"protected"`
	SilentSeconds int       `json:"silent_seconds"`
}

// ForJSON returns what `do --dry-run --json` prints.
func (p *Proposal) ForJSON() any {
	list := func(items []string) []string { return append([]string{}, items...) }
	o := p.Options
	return struct {
		*Proposal
		Options shownOptions `json:"options"`
	}{p, shownOptions{
		Clients: list(o.Clients), Reviewers: list(o.Reviewers), PersonReviews: o.PersonReviews, Gate: o.Gate, Land: o.Land, Onto: o.Onto,
		MaxRounds: o.MaxRounds, Allow: list(o.Allow), Protected: list(o.Protected), SilentSeconds: int(o.SilentAfter.Seconds()),
	}}
}
