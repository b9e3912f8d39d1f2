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

func readSuggestions(root string) (suggestions, error) {
	var s suggestions
	path := suggestionsPath(root)
	if err := config.RefuseLinks(filepath.Dir(path), path); err != nil {
		return s, err
	}
	if err := project.ReadJSON(path, &s); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return s, fault.Refuse("cannot read %s: %w", path, err).WithHint("delete it; it holds only suggestions, and no decision")
	}
	return s, nil
}

// updateSuggestions changes the list under a lock, since an export may run beside a review.
func updateSuggestions(root string, change func(*suggestions) error) error {
	lock, err := project.Lock(root, "suggestions.lock")
	if err != nil {
		return err
	}
	defer lock.Close()
	s, err := readSuggestions(root)
	if err != nil {
		return err
	}
	if err := change(&s); err != nil {
		return err
	}
	return project.WriteJSON(suggestionsPath(root), s)
}

// settledIDs returns the ids of what any worktree has reviewed or has in its journal.
func settledIDs(root string) map[string]bool {
	ids := map[string]bool{}
	all, _ := Load(root)
	for _, d := range all {
		ids[fingerprint(d.Title)] = true
	}
	for _, at := range withSiblings(root) {
		s, _ := readSuggestions(at) // A broken list is reported in its own worktree.
		for _, id := range s.Reviewed {
			ids[id] = true
		}
	}
	return ids
}

// Suggest adds the choices stated in the sources to the pending list, and counts the new ones.
// It never writes to the journal, and never repeats what was accepted or rejected.
func Suggest(root string, sources []Source) (int, error) {
	var found []Suggestion
	for _, source := range sources {
		found = append(found, extract(source)...)
	}
	if len(found) == 0 {
		return 0, nil
	}
	added := 0
	err := updateSuggestions(root, func(s *suggestions) error {
		known := settledIDs(root)
		for _, pending := range s.Pending {
			known[pending.ID] = true
		}
		for _, suggestion := range found {
			if !known[suggestion.ID] {
				known[suggestion.ID] = true
				s.Pending = append(s.Pending, suggestion)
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

// Pending returns the suggestions that wait for review. Without an error the list is never nil.
func Pending(root string) ([]Suggestion, error) {
	s, err := readSuggestions(root)
	if err != nil {
		return nil, err
	}
	if len(s.Pending) == 0 {
		return []Suggestion{}, nil
	}
	settled := settledIDs(root)
	return slices.DeleteFunc(s.Pending, func(suggestion Suggestion) bool { return settled[suggestion.ID] }), nil
}

// SettleOptions says which suggestions to accept and which to reject, by their ids.
type SettleOptions struct {
	Accept, Reject []string
	// AcceptOthers or RejectOthers settles every pending suggestion that neither list names.
	AcceptOthers, RejectOthers bool
}

// SettleResult is the decisions that were recorded, and the ids of the suggestions that were dropped.
type SettleResult struct {
	Accepted []Decision
	Rejected []string
}

// Settle moves some pending suggestions into the journal, and drops others for good. It does nothing if an id is wrong,
// or a mistyped one would let RejectOthers take the suggestion that was meant.
// After an error, the result holds the decisions that were recorded before it.
func Settle(root string, options SettleOptions) (SettleResult, error) {
	pending, err := Pending(root)
	if err != nil {
		return SettleResult{}, err
	}
	accept, reject := options.ids(pending)
	if len(accept)+len(reject) == 0 {
		return SettleResult{}, nil
	}
	var result SettleResult
	err = updateSuggestions(root, func(s *suggestions) error {
		if err := s.checkIDs(accept, reject, settledIDs(root)); err != nil {
			return err
		}
		var remaining []Suggestion
		for _, suggestion := range s.Pending {
			switch {
			case slices.Contains(accept, suggestion.ID):
				// If the list is not saved after this, the title in the journal keeps the suggestion from being offered again.
				recorded, _, err := Record(root, suggestion.draft())
				if err != nil {
					return err
				}
				result.Accepted = append(result.Accepted, recorded)
			case slices.Contains(reject, suggestion.ID):
				result.Rejected = append(result.Rejected, suggestion.ID)
			default:
				remaining = append(remaining, suggestion)
				continue
			}
			s.Reviewed = append(s.Reviewed, suggestion.ID)
		}
		s.Pending = append([]Suggestion{}, remaining...)
		return nil
	})
	if err != nil {
		return SettleResult{Accepted: result.Accepted}, err
	}
	return result, nil
}

// ids returns the named ids together with those that AcceptOthers or RejectOthers stands for.
func (o SettleOptions) ids(pending []Suggestion) (accept, reject []string) {
	accept, reject = slices.Clone(o.Accept), slices.Clone(o.Reject)
	for _, suggestion := range pending {
		if slices.Contains(o.Accept, suggestion.ID) || slices.Contains(o.Reject, suggestion.ID) {
			continue
		}
		if o.AcceptOthers {
			accept = append(accept, suggestion.ID)
		} else if o.RejectOthers {
			reject = append(reject, suggestion.ID)
		}
	}
	return accept, reject
}

// checkIDs refuses an id that is not pending, or that is in both lists.
func (s *suggestions) checkIDs(accept, reject []string, settled map[string]bool) error {
	for _, id := range slices.Concat(accept, reject) {
		isListed := slices.ContainsFunc(s.Pending, func(suggestion Suggestion) bool { return suggestion.ID == id })
		if !isListed || settled[id] {
			return fault.Refuse("no pending suggestion has the id %q", id).Coded("E101").
				WithHint("run `handoff decisions review --json` to list them")
		}
		if slices.Contains(accept, id) && slices.Contains(reject, id) {
			return fault.Refuse("%s cannot be both accepted and rejected", id).WithHint("name it once")
		}
	}
	return nil
}

func (s Suggestion) draft() Decision {
	return Decision{Title: s.Title, Context: fmt.Sprintf("%s (from %s)", s.Context, s.Origin), Decision: s.Decision}
}
