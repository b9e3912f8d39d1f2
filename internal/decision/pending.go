package decision

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"handoff/internal/config"
	"handoff/internal/fault"
	"handoff/internal/files"
	"handoff/internal/project"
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
	text, err := files.ReadText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	}
	if err == nil {
		err = json.Unmarshal([]byte(text), &s)
	}
	if err != nil {
		return s, fault.Refuse("cannot read %s: %w", path, err).Try("delete it; it holds only suggestions, and no decision")
	}
	return s, nil
}

// update changes the list under a lock, since an export may run beside a review.
func update(root string, change func(*suggestions) error) error {
	if err := project.Prepare(root); err != nil {
		return err
	}
	lock, err := files.Lock(filepath.Join(root, project.Folder, "suggestions.lock"))
	if err != nil {
		return project.Unwritable(err)
	}
	defer func() { _ = lock.Close() }()
	s, err := readSuggestions(root)
	if err == nil {
		err = change(&s)
	}
	if err != nil {
		return err
	}
	data, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		return err
	}
	return project.Unwritable(files.Write(suggestionsPath(root), append(data, '\n'), 0o644))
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

// Accept moves a pending suggestion into the journal.
func Accept(root, id string) (d Decision, err error) {
	err = review(root, id, func(s Suggestion) error {
		context := s.Context
		if s.Origin != "" {
			context = fmt.Sprintf("%s (from %s)", context, s.Origin)
		}
		d, _, err = Record(root, Decision{Title: s.Title, Context: context, Decision: s.Decision})
		return err
	})
	return d, err
}

// Reject drops a pending suggestion for good.
func Reject(root, id string) error { return review(root, id, func(Suggestion) error { return nil }) }

func review(root, id string, act func(Suggestion) error) error {
	return update(root, func(s *suggestions) error {
		i := slices.IndexFunc(s.Pending, func(p Suggestion) bool { return p.ID == id })
		if i < 0 || settled(root)[s.Pending[i].ID] {
			return NotPending(id)
		}
		suggestion := s.Pending[i]
		s.Pending, s.Reviewed = slices.Delete(s.Pending, i, i+1), append(s.Reviewed, suggestion.ID)
		return act(suggestion)
	})
}

// NotPending is the refusal for an id that is not on the pending list.
func NotPending(id string) error {
	return fault.Refuse("no pending suggestion has the id %q", id).Coded("E101").Try("run `handoff decisions review --json` to list them")
}
