package install

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"handoff/internal/platform/settings"
)

// record is our part in one file.
type record struct {
	Path    string  `json:"path"`
	Part    Part    `json:"part"`             // of a file that is ours as a whole
	Client  string  `json:"client,omitempty"` // the client that it is for
	Entries []entry `json:"entries,omitempty"`
	Sum     string  `json:"sum"` // of the file as we left it
	Existed bool    `json:"existed"`
	// Before is the file as we found it. Settings hold API keys, so it is kept only if removing our entries would not give it back.
	Before []byte `json:"before"`
}

// entry is one thing that we add to a shared file.
type entry struct {
	settings.Entry
	Part Part `json:"part"`
}

func (e entry) same(other entry) bool { return e.Same(other.Entry) }

// undo returns the file's content without our part in it, or nil if the file should not exist.
func (r *record) undo(current []byte) ([]byte, error) {
	if current == nil {
		return nil, nil
	}
	untouched := checksum(current) == r.Sum
	if r.Entries == nil { // The file is ours as a whole, and becomes the user's once they change it.
		if untouched {
			return r.Before, nil
		}
		return current, nil
	}
	if untouched && r.Before != nil {
		return r.Before, nil
	}
	file, err := settings.Parse(r.Path, current)
	if err != nil {
		return nil, err
	}
	for _, e := range slices.Backward(r.Entries) {
		if err := file.Remove(e.Entry); err != nil {
			return nil, err
		}
	}
	if file.Empty() && !r.Existed {
		return nil, nil
	}
	return file.Bytes(), nil
}

// parts returns the parts that have something in the file.
func (r *record) parts() []Part {
	var parts []Part
	for _, e := range r.Entries {
		if e.Part != "" && !slices.Contains(parts, e.Part) {
			parts = append(parts, e.Part)
		}
	}
	if r.Part != "" && !slices.Contains(parts, r.Part) {
		parts = append(parts, r.Part)
	}
	return parts
}

// removal returns the target that undoes the record.
func (r *record) removal() target {
	return target{path: r.Path, client: r.Client, parts: r.parts(), entries: r.Entries, remove: true}
}

func checksum(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }
