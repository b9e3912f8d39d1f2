// Package decision keeps the journal: one file for each decision, under .handoff/decisions.
package decision

import (
	"slices"
	"strings"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/redact"
)

// The statuses of a decision.
const (
	Accepted   = "accepted"
	Proposed   = "proposed"
	Superseded = "superseded"
	Deprecated = "deprecated"
)

// dateLayout is the layout of Date, which is in UTC and so sorts as text.
const dateLayout = "2006-01-02T15:04:05.000Z"

// Decision is one entry of the journal.
type Decision struct {
	ID           string   `json:"id"`
	Title        string   `json:"title"`
	Status       string   `json:"status"`
	Date         string   `json:"date"`
	Context      string   `json:"context"`
	Decision     string   `json:"decision"`
	Alternatives []string `json:"alternatives,omitempty"`
	Consequences string   `json:"consequences,omitempty"`
	Tags         []string `json:"tags,omitempty"`
	Supersedes   string   `json:"supersedes,omitempty"`
	Agent        string   `json:"agent,omitempty"`

	// SupersededBy lists the decisions that name this one; parallel worktrees can each make one.
	SupersededBy []string `json:"superseded_by,omitempty"`
	// Worktree is the sibling worktree that holds the decision, if this one does not.
	Worktree string `json:"worktree,omitempty"`

	path string
}

// IsActive reports whether the decision still stands, and so belongs in a brief.
func (d Decision) IsActive() bool { return d.Status == Accepted || d.Status == Proposed }

// Day returns the date without its time.
func (d Decision) Day() string {
	day, _, _ := strings.Cut(d.Date, "T")
	return day
}

// redacted returns the decision cleared of secrets, which a file written by hand may hold.
func (d Decision) redacted() Decision { return d.mapText(redact.Text) }

// mapText returns a copy in which change has been applied to every text that a user gave.
func (d Decision) mapText(change func(string) string) Decision {
	d.Alternatives, d.Tags = slices.Clone(d.Alternatives), slices.Clone(d.Tags)
	for _, text := range []*string{&d.Title, &d.Context, &d.Decision, &d.Consequences, &d.Agent, &d.Supersedes} {
		*text = change(*text)
	}
	for _, list := range [][]string{d.Alternatives, d.Tags} {
		for i := range list {
			list[i] = change(list[i])
		}
	}
	return d
}

// ParseStatus returns the status that text names, in any case.
func ParseStatus(text string) (string, error) {
	status := strings.ToLower(strings.TrimSpace(text))
	if !slices.Contains([]string{Accepted, Proposed, Superseded, Deprecated}, status) {
		return "", fault.Refuse("%q is not a status", text).Coded("E603").WithHint("use accepted, proposed, superseded or deprecated")
	}
	return status, nil
}

// Filter picks decisions. An empty field matches all, and case never matters.
type Filter struct {
	Search string // part of the title, context, decision, alternatives, consequences or a tag
	Tag    string
	Status string
}

// Apply returns the decisions that match every field, never nil.
func (f Filter) Apply(all []Decision) ([]Decision, error) {
	if f.Status != "" {
		status, err := ParseStatus(f.Status)
		if err != nil {
			return nil, err
		}
		f.Status = status
	}
	matches := []Decision{}
	for _, d := range all {
		if f.matches(d) {
			matches = append(matches, d)
		}
	}
	return matches, nil
}

func (f Filter) matches(d Decision) bool {
	if f.Status != "" && f.Status != d.Status {
		return false
	}
	isWantedTag := func(tag string) bool { return strings.EqualFold(tag, strings.TrimSpace(f.Tag)) }
	if f.Tag != "" && !slices.ContainsFunc(d.Tags, isWantedTag) {
		return false
	}
	text := strings.Join(slices.Concat([]string{d.Title, d.Context, d.Decision, d.Consequences}, d.Alternatives, d.Tags), "\n")
	return strings.Contains(strings.ToLower(text), strings.ToLower(f.Search))
}

// Find returns the decision with this id, or the only one whose id starts so.
func Find(all []Decision, id string) (Decision, error) {
	id = strings.Trim(id, " `[]")
	var ids []string
	var found Decision
	for _, d := range all {
		if strings.EqualFold(d.ID, id) {
			return d, nil
		}
		if id != "" && strings.HasPrefix(strings.ToLower(d.ID), strings.ToLower(id)) {
			found = d
			ids = append(ids, d.ID)
		}
	}
	switch len(ids) {
	case 0:
		return Decision{}, fault.Refuse("no decision has the id %q", id).Coded("E101").WithHint("run `handoff decisions` to list them")
	case 1:
		return found, nil
	}
	return Decision{}, fault.Refuse("%q is the start of several ids: %s", id, strings.Join(ids, ", ")).Coded("E101").
		WithHint("give the whole id")
}
