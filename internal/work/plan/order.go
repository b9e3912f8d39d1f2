package plan

import (
	"slices"
	"strings"

	"handoff/internal/platform/plain"
)

// Places returns the index of each item that has an id, by that id in lower case.
func (p Plan) Places() map[string]int {
	places := map[string]int{}
	for at, item := range slices.Backward(p.Items) {
		if item.ID != "" {
			places[strings.ToLower(item.ID)] = at
		}
	}
	return places
}

// checkOrder refuses an id that two items have, and tasks that wait for each other.
func (p Plan) checkOrder() error {
	w := walk{items: p.Items, places: p.Places(), seen: map[int]bool{}}
	for at, item := range p.Items {
		if first, named := w.places[strings.ToLower(item.ID)]; named && first != at {
			return refuseAt(item.Line, "the id %s is already that of line %d", plain.Line(item.ID, maxID), p.Items[first].Line).
				WithHint("give each task an id of its own")
		}
	}
	for at := range p.Items {
		if err := w.visit(at); err != nil {
			return err
		}
	}
	return nil
}

// walk is a search for a cycle. path holds the items that lead to the present one.
type walk struct {
	items  []Item
	places map[string]int
	seen   map[int]bool
	path   []int
}

func (w *walk) visit(at int) error {
	if w.seen[at] {
		return nil
	}
	w.seen[at] = true
	w.path = append(w.path, at)
	for _, earlier := range w.items[at].After {
		next, inPlan := w.places[strings.ToLower(earlier.Name)]
		if !inPlan {
			continue
		}
		if start := slices.Index(w.path, next); start >= 0 {
			return w.refuseCycle(earlier.Line, w.path[start:])
		}
		if err := w.visit(next); err != nil {
			return err
		}
	}
	w.path = w.path[:len(w.path)-1]
	return nil
}

func (w *walk) refuseCycle(line int, cycle []int) error {
	names := []string{w.items[cycle[len(cycle)-1]].ID}
	for _, at := range cycle {
		names = append(names, w.items[at].ID)
	}
	return refuseAt(line, "this makes a cycle, in which no task could start: %s", plain.Line(strings.Join(names, " after "), 300)).
		WithHint("take one of these names out of its `after:`")
}

// CheckNames refuses a name in After that is neither an item's id nor, by isTask, that of an earlier task.
func (p Plan) CheckNames(isTask func(name string) bool) error {
	places := p.Places()
	for _, item := range p.Items {
		for _, earlier := range item.After {
			if _, inPlan := places[strings.ToLower(earlier.Name)]; !inPlan && !isTask(earlier.Name) {
				return p.refuseUnknown(earlier)
			}
		}
	}
	return nil
}

func (p Plan) refuseUnknown(earlier Reference) error {
	name := plain.Line(earlier.Name, 2*maxID)
	refusal := refuseAt(earlier.Line, "it comes after %q, which is an unknown name", name)
	var ids []string
	for _, item := range p.Items {
		if item.ID != "" {
			ids = append(ids, item.ID)
		}
	}
	if near := plain.Nearest(name, ids); near != "" {
		return refusal.WithHint("did you mean %s?", near)
	}
	return refusal.WithHint("put (id: %s) on the task that you mean", name)
}
