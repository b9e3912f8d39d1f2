package tasks

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/core/task"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
	"handoff/internal/storage/store"
	"handoff/internal/work/plan"
)

// PlanFile is a plan as it was read. Its Path is absolute, or "-" for standard input.
type PlanFile struct{ Path, Text string }

// source names the plan in the origins of its tasks. A plan is the same in every worktree, and after the project has moved.
func (f PlanFile) source() string {
	name := f.Path
	if f.Path != "-" {
		name = files.Real(f.Path)
		if w, inGit := git.Find(filepath.Dir(name)); inGit {
			name = strings.TrimPrefix(name, w.Root+string(filepath.Separator))
		}
	}
	return "plan " + name + "\t"
}

// identity is what an item is known by when its plan is run again. Either part may be edited, so long as the other stays.
type identity struct{ title, id string }

func identityOf(item plan.Item) identity {
	words := strings.Fields(strings.ToLower(item.Title))
	sum := sha256.Sum256([]byte(strings.TrimRight(strings.Join(words, " "), ".")))
	return identity{title: fmt.Sprintf("%x", sum[:8]), id: strings.ToLower(item.ID)}
}

func identityIn(origin, source string) identity {
	parts := append(strings.Split(strings.TrimPrefix(origin, source), "\t"), "")
	return identity{title: parts[0], id: parts[1]}
}

// parsePlan reads a plan whose names must all be its own, or those of the scope's tasks.
func parsePlan(q store.Q, scope, text string) (plan.Plan, error) {
	p, err := plan.Parse(text)
	if err != nil {
		return p, err
	}
	return p, p.CheckNames(func(name string) bool {
		_, err := task.Find(q, scope, name)
		return err == nil
	})
}

// planDrafts returns the items of a plan that are neither ticked nor tasks already, and remarks on the latter.
func planDrafts(q store.Q, scope string, file PlanFile, source string) (drafts []Draft, remarks []string, err error) {
	p, err := parsePlan(q, scope, file.Text)
	if err != nil {
		return nil, nil, fault.Refuse("the plan %s: %w", file.Path, err).WithHint("%s", fault.Of(err).Hint)
	}
	stored, err := task.FromSource(q, scope, source)
	if err != nil {
		return nil, nil, fmt.Errorf("list the plan's earlier tasks: %w", err)
	}
	known, places := matchItems(p, stored, source), p.Places()
	unchanged := 0
	for at, item := range p.Items {
		switch {
		case item.Ticked:
		case known[at] == nil:
			d, who := draftOf(item), identityOf(item)
			d.Plan, d.Context, d.After = source, p.Prose, earlierNames(p, item, places, known)
			d.Origin = fmt.Sprintf("%s%s\t%s\t%d", source, who.title, who.id, len(stored)+len(drafts))
			drafts = append(drafts, d)
		case isEdited(item, known[at]):
			remarks = append(remarks, fmt.Sprintf("line %d differs from the task %s (%s), which stays as it is; %s",
				item.Line, known[at].Key, known[at].State, howToChange(known[at])))
		case known[at].State == task.Cancelled, known[at].Reverted != "":
			remarks = append(remarks, alreadyAdded(known[at]))
		default:
			unchanged++
		}
	}
	if unchanged > 0 {
		remarks = append(remarks, fmt.Sprintf("%d of the plan's items had been added before", unchanged))
	}
	return drafts, remarks, nil
}

// earlierNames returns what an item comes after, for its draft. A ticked item is not waited for.
func earlierNames(p plan.Plan, item plan.Item, places map[string]int, known []*task.Task) (names []string) {
	for _, earlier := range item.After {
		at, inPlan := places[strings.ToLower(earlier.Name)]
		switch {
		case !inPlan:
			names = append(names, earlier.Name)
		case p.Items[at].Ticked:
		case known[at] != nil:
			names = append(names, known[at].ID)
		default:
			names = append(names, earlier.Name)
		}
	}
	return names
}

func isEdited(item plan.Item, t *task.Task) bool {
	d := draftOf(item)
	if t.AddedBy != team.User {
		d.dropCommands()
	}
	title, body := d.text()
	return title != t.Title || body != t.Body || d.Check != t.Check
}

func howToChange(t *task.Task) string {
	if t.IsOpen() {
		return "change it with `handoff task edit " + t.Key + "`"
	}
	return "to have it done as a new task, give it another title and id"
}

// matchItems returns, for each item, the task that was made from it, or nil. No task is matched twice.
func matchItems(p plan.Plan, stored []*task.Task, source string) []*task.Task {
	rules := []func(item, made identity) bool{
		func(item, made identity) bool { return item == made },
		func(item, made identity) bool { return item.id != "" && item.id == made.id },
		func(item, made identity) bool { return item.title == made.title },
	}
	left := make([]identity, len(stored))
	for i, t := range stored {
		left[i] = identityIn(t.Origin, source)
	}
	known := make([]*task.Task, len(p.Items))
	for _, matches := range rules {
		for at, item := range p.Items {
			if known[at] != nil {
				continue
			}
			who := identityOf(item)
			if i := slices.IndexFunc(left, func(made identity) bool { return matches(who, made) }); i >= 0 {
				known[at], left[i] = stored[i], identity{}
			}
		}
	}
	return known
}
