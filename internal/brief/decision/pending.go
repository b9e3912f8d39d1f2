package decision

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"handoff/internal/platform/fault"
	"handoff/internal/storage/config"
	"handoff/internal/storage/project"
)

// suggestions is a worktree's pending list, and the ids of all that were accepted or rejected there.
type suggestions struct {
	Pending  []Suggestion `json:"pending"`
	Reviewed []string     `json:"reviewed"`
}

func suggestionsPath(root string) string {
	return filepath.Join(root, project.Folder, "suggestions.json")
}

func readSuggestions(root string) (s suggestions, err error) {
	path := suggestionsPath(root)
	if err := config.RefuseLinks(filepath.Dir(path), path); err != nil {
		return s, err
	}
	if err := project.ReadJSON(path, &s); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return s, fault.Refuse("cannot read %s: %w", path, err).WithHint("delete it; it holds only suggestions, and no decision")
	}
	return s, nil
}

// update changes the list under a lock, since an export may run beside a review.
func update(root string, change func(*suggestions) error) error {
	lock, err := project.Lock(root, "suggestions.lock")
	if err != nil {
		return err
	}
	defer lock.Close()
	s, err := readSuggestions(root)
	if err == nil {
		err = change(&s)
	}
	if err != nil {
		return err
	}
	return project.WriteJSON(suggestionsPath(root), s)
}

// settled returns the ids of what any worktree has reviewed or has in its journal.
func settled(root string) map[string]bool {
	ids := map[string]bool{}
	all, _ := Load(root)
	for _, d := range all {
		ids[fingerprint(d.Title)] = true
	}
	for _, at := range withSiblings(root) {
		s, _ := readSuggestions(at) // a broken list is reported in its own worktree
		for _, id := range s.Reviewed {
			ids[id] = true
		}
	}
	return ids
}

// Suggest adds the choices stated in the sources to the pending list, and counts the new ones.
// It never writes to the journal, and never repeats what was accepted or rejected.
func Suggest(root string, sources []Source) (added int, err error) {
	var found []Suggestion
	for _, source := range sources {
		found = append(found, extract(source)...)
	}
	if len(found) == 0 {
		return 0, nil
	}
	err = update(root, func(s *suggestions) error {
		known := settled(root)
		for _, pending := range s.Pending {
			known[pending.ID] = true
		}
		for _, suggestion := range found {
			if !known[suggestion.ID] {
				known[suggestion.ID], s.Pending = true, append(s.Pending, suggestion)
				added++
			}
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	return added, nil
}

// Pending returns the suggestions that wait for review, never nil.
func Pending(root string) ([]Suggestion, error) {
	s, err := readSuggestions(root)
	if len(s.Pending) == 0 {
		return []Suggestion{}, err
	}
	done := settled(root)
	return slices.DeleteFunc(s.Pending, func(p Suggestion) bool { return done[p.ID] }), err
}

// Settle moves some pending suggestions into the journal, and drops others for good. It does nothing if an id is wrong,
// or a mistyped one would let "reject all others" take the suggestion that was meant.
func Settle(root string, accept, reject []string) (accepted []Decision, rejected []string, err error) {
	err = update(root, func(s *suggestions) error {
		done := settled(root)
		for _, id := range slices.Concat(accept, reject) {
			if done[id] || !slices.ContainsFunc(s.Pending, func(p Suggestion) bool { return p.ID == id }) {
				return fault.Refuse("no pending suggestion has the id %q", id).Coded("E101").WithHint("run `handoff decisions review --json` to list them")
			}
			if slices.Contains(accept, id) && slices.Contains(reject, id) {
				return fault.Refuse("%s cannot be both accepted and rejected", id).WithHint("name it once")
			}
		}
		for _, p := range slices.Clone(s.Pending) {
			switch {
			case slices.Contains(accept, p.ID):
				// Should the list not be saved, the title in the journal still keeps it from being offered again.
				d, _, err := Record(root, Decision{Title: p.Title, Context: fmt.Sprintf("%s (from %s)", p.Context, p.Origin), Decision: p.Decision})
				if err != nil {
					return err
				}
				accepted = append(accepted, d)
			case slices.Contains(reject, p.ID):
				rejected = append(rejected, p.ID)
			default:
				continue
			}
			s.Pending, s.Reviewed = slices.DeleteFunc(s.Pending, func(q Suggestion) bool { return q.ID == p.ID }), append(s.Reviewed, p.ID)
		}
		return nil
	})
	if err != nil {
		rejected = nil
	}
	return accepted, rejected, err
}
