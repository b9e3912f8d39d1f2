package tasks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"handoff/internal/core/mail"
	"handoff/internal/core/task"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
	"handoff/internal/storage/store"
	"handoff/internal/work/plan"
)

// maxTitle is how much of a first line makes a title. A longer line is also kept whole, in the body.
const maxTitle = 120

// Draft is a task that is not stored yet.
type Draft struct {
	// Key is the name that it is to have if that is free. Without one, it is named after its title.
	Key                  string
	Title, Body, Context string
	// Origin names what it is made from. A draft is left out if a task has that origin already.
	Origin, Issue string
	// Plan is the source of the plan that has it as an item, if any. Keys of the same plan come first in After.
	Plan string
	// After has the keys of other drafts, and the ids or keys of stored tasks.
	After []string
	// Check and Client come only from the person's own text.
	Check, Client string
	// Agent and Lane are set if the task is for an agent that is there already.
	Agent string
	Lane  task.Lane
}

func draftOf(item plan.Item) Draft {
	d := Draft{Key: item.ID, Title: item.Title, Body: item.Body, Check: item.Check, Client: item.Client}
	for _, earlier := range item.After {
		d.After = append(d.After, earlier.Name)
	}
	return d
}

// text returns the draft's title and body as they are stored.
func (d Draft) text() (title, body string) {
	title = plain.Line(d.Title, maxTitle)
	if title == strings.Join(strings.Fields(d.Title), " ") {
		return title, d.Body
	}
	return title, strings.TrimSpace(d.Title + "\n" + d.Body)
}

// batch is drafts that are added together.
type batch struct {
	scope   string
	drafts  []Draft
	addedBy string
	// lanes has the names that the repository's lanes and branches keep from being keys.
	lanes []string
}

// build makes tasks of the drafts that are new, and stores nothing.
// The remarks name those that are left out, and those that come after a reverted task.
func (b batch) build(q store.Q, now time.Time) (built []*task.Task, remarks []string, err error) {
	var fresh []Draft
	ids := draftIDs{}
	origins := map[string]bool{}
	for _, d := range b.drafts {
		if d.Origin != "" {
			if origins[d.Origin] {
				continue
			}
			origins[d.Origin] = true
			known, err := task.ByOrigin(q, b.scope, d.Origin)
			if err != nil {
				return nil, nil, fmt.Errorf("look for an earlier task: %w", err)
			}
			if known != nil {
				ids.note(d, known.ID)
				remarks = append(remarks, alreadyAdded(known))
				continue
			}
		}
		t := &task.Task{ID: mail.NewID(), Scope: b.scope, Context: d.Context, Check: d.Check, Client: d.Client,
			Origin: d.Origin, Issue: d.Issue, AddedBy: b.addedBy, Borrowed: d.Agent != "", Worker: task.Seat{Name: d.Agent}, Lane: d.Lane}
		t.Title, t.Body = d.text()
		ids.note(d, t.ID)
		built, fresh = append(built, t), append(fresh, d)
	}
	for i, t := range built {
		if t.After, err = resolveAfter(q, b.scope, fresh[i].After, ids.seenFrom(fresh[i])); err != nil {
			return nil, nil, err
		}
		if slices.Contains(t.After, t.ID) {
			return nil, nil, fault.Refuse("the task %s would come after itself", fresh[i].Key).WithHint("give it another id")
		}
		task.Add(t, now)
	}
	keys, err := newKeyChooser(q, b.scope, b.lanes)
	if err != nil {
		return nil, nil, err
	}
	if err := keys.nameAll(built, fresh); err != nil {
		return nil, nil, err
	}
	warnings, err := warnOfReverted(q, built...)
	return built, append(remarks, warnings...), err
}

// warnOfReverted names the tasks that have yet to start and come after a reverted one. That stays done, so they do not wait for it.
func warnOfReverted(q store.Q, tasks ...*task.Task) (remarks []string, err error) {
	for _, t := range tasks {
		if t.Stage != task.StageNew {
			continue
		}
		for _, id := range t.After {
			earlier, err := task.Get(q, id)
			if err != nil {
				return nil, fmt.Errorf("look up the task %s: %w", id, err)
			}
			if earlier != nil && earlier.Reverted != "" {
				remarks = append(remarks, fmt.Sprintf("%s comes after %s, which was %s, so it will start without that work",
					t.Key, earlier.Key, earlier.Reverted))
			}
		}
	}
	return remarks, nil
}

// draftIDs has the ids of a batch's tasks by their drafts' keys. The entry without a plan is the batch's first with that key.
type draftIDs map[draftName]string

type draftName struct{ plan, key string }

func (ids draftIDs) note(d Draft, id string) {
	for _, plan := range []string{d.Plan, ""} {
		if name := (draftName{plan, strings.ToLower(d.Key)}); name.key != "" && ids[name] == "" {
			ids[name] = id
		}
	}
}

// seenFrom returns the ids that the names in a draft's After mean, by those names in lower case.
func (ids draftIDs) seenFrom(d Draft) map[string]string {
	meant := map[string]string{}
	for _, name := range d.After {
		key := strings.ToLower(name)
		meant[key] = cmp.Or(ids[draftName{d.Plan, key}], ids[draftName{"", key}])
	}
	return meant
}

func alreadyAdded(t *task.Task) string {
	remark := fmt.Sprintf("%q is already the task %s (%s)", plain.Line(t.Title, 60), t.Key, cmp.Or(t.Reverted, string(t.State)))
	if t.Reverted != "" {
		remark += "; to have it done again, run `handoff do TEXT`"
	}
	if t.State == task.Cancelled {
		remark += "; revive it with `handoff task retry " + t.Key + "`"
	}
	return remark
}

// resolveAfter turns names into ids. Those in drafted come before those of stored tasks.
func resolveAfter(q store.Q, scope string, names []string, drafted map[string]string) ([]string, error) {
	var ids []string
	for _, name := range names {
		id := drafted[strings.ToLower(name)]
		if id == "" {
			earlier, err := task.Find(q, scope, name)
			if err != nil {
				return nil, err
			}
			id = earlier.ID
		}
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids, nil
}
