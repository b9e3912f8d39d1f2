// Package digest gathers what a bare `handoff` shows: what needs the person, what has landed, and what is working.
//
// It reads the store, and neither a transcript nor a pane, so its cost hardly grows with the team.
package digest

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"handoff/internal/core/delivery"
	"handoff/internal/core/task"
)

// mostListed is how many items a list keeps. No screen has room for more.
const mostListed = 20

// Digest is the summary of one team, or of all. Its texts are single lines, cleared of secrets and control characters.
// Its JSON is a promise: fields are only ever added.
type Digest struct {
	// Scopes names the teams that have agents, tasks or mail for the person.
	Scopes []string `json:"scopes"`
	// Needs is most urgent first, Landed newest first, and Working has the agents that ask something first.
	Needs   List[Need]   `json:"needs"`
	Landed  List[Landed] `json:"landed"`
	Working List[Work]   `json:"working"`
	// Busy counts what is at work in Working, and Queued the tasks that have yet to start.
	Busy   int `json:"busy"`
	Queued int `json:"queued"`
	// Spent and Budget are those of the team's last run. With several teams they are zero.
	Spent    task.Amount `json:"spent"`
	Budget   task.Amount `json:"budget"`
	Unpushed []Unpushed  `json:"unpushed"`

	lastEvent int64 // This is the number of the newest event of a task that the digest accounts for.
}

// Empty returns the digest of someone who has no team.
func Empty() Digest {
	return Digest{
		Scopes: []string{}, Unpushed: []Unpushed{},
		Needs: List[Need]{Items: []Need{}}, Landed: List[Landed]{Items: []Landed{}}, Working: List[Work]{Items: []Work{}},
	}
}

// List is the first items of a list, and the length of the whole.
type List[T any] struct {
	Items []T `json:"items"`
	Total int `json:"total"`
}

func (l *List[T]) add(item T) {
	l.Items = append(l.Items, item)
	l.Total++
}

// keep cuts the list to its first items. A negative limit is none.
func (l *List[T]) keep(limit int) {
	if limit >= 0 && len(l.Items) > limit {
		l.Items = l.Items[:limit]
	}
}

// Options say which digest is wanted.
type Options struct {
	// All lifts the limit on the lists.
	All bool
	// NameScope has each command name its scope, for a caller whose own is another.
	NameScope bool
	// Look says that the digest will be seen. If the caller is the person, later ones leave out what has landed by now.
	Look bool
}

// Read returns the digest of the request's scope or, if it has none, of all scopes.
func Read(ctx context.Context, r *delivery.Request, options Options) (Digest, error) {
	scopes, err := r.ShownScopes()
	if err != nil {
		return Digest{}, fmt.Errorf("list the scopes: %w", err)
	}
	d := Empty()
	// This is read first, so that a task which lands meanwhile shows again at the next look.
	if d.lastEvent, err = task.LastEvent(r.DB); err != nil {
		return Digest{}, fmt.Errorf("find the latest event: %w", err)
	}
	limit := mostListed
	if options.All {
		limit = -1
	}
	for _, scope := range scopes {
		inScope := *r
		inScope.Scope = scope.Name
		g := gatherer{Request: &inScope, digest: &d, scope: scope, limit: limit,
			qualifyNames: len(scopes) > 1, nameScope: options.NameScope || r.Scope == ""}
		if err := g.gather(ctx); err != nil {
			return Digest{}, fmt.Errorf("sum up the scope %s: %w", scope.Name, err)
		}
	}
	if len(d.Scopes) > 0 && !r.Home.Armed() {
		d.Needs.add(Need{Kind: Held, Name: "handoff", Text: "is off, so all mail is kept", Command: "handoff on"})
	}
	if len(d.Scopes) > 1 {
		d.Spent, d.Budget = task.Amount{}, task.Amount{}
	}
	d.finish(limit)
	if options.Look && r.IsPerson() && d.Landed.Total > 0 {
		for _, scope := range d.Scopes {
			_ = noteLook(r.Home, scope, d.lastEvent) // Without the record, what has landed only shows again.
		}
	}
	return d, nil
}

// finish puts the lists in order and cuts them. Only what is kept is worth cleaning.
func (d *Digest) finish(limit int) {
	slices.SortStableFunc(d.Needs.Items, func(a, b Need) int { return cmp.Compare(a.Kind.rank(), b.Kind.rank()) })
	slices.SortStableFunc(d.Landed.Items, func(a, b Landed) int { return b.At.Compare(a.At) })
	slices.SortStableFunc(d.Working.Items, func(a, b Work) int {
		return cmp.Or(cmp.Compare(a.rank(), b.rank()), b.Since.Compare(a.Since))
	})
	d.Needs.keep(limit)
	d.Landed.keep(limit)
	d.Working.keep(limit)
	for i := range d.Needs.Items {
		need := &d.Needs.Items[i]
		need.Name, need.Command = clean(need.Name), cleanCommand(need.Command)
		if need.Kind == Question {
			need.Text = cleanQuestion(need.Text)
		} else {
			need.Text = clean(need.Text)
		}
	}
	for i := range d.Landed.Items {
		landed := &d.Landed.Items[i]
		landed.Name, landed.Title = clean(landed.Name), clean(landed.Title)
	}
	for i := range d.Working.Items {
		work := &d.Working.Items[i]
		work.Name, work.Text, work.Words = clean(work.Name), clean(work.Text), clean(work.Words)
	}
}
