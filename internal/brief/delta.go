package brief

import (
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"handoff/internal/platform/fault"
	"handoff/internal/storage/project"
)

const sentFile = "agent-state.json"

// Delta says what a brief leaves out because its reader has it.
type Delta struct {
	Agent     string `json:"agent"`
	Unchanged int    `json:"unchanged"`
}

// Recipient is what one agent has been sent so far.
type Recipient struct {
	LastHandoff string            `json:"lastHandoff"`
	Decisions   []string          `json:"knownDecisions"`
	Files       map[string]string `json:"knownFileHashes"`

	agent   string
	changed map[string]bool // the files that SkipFilter was asked about
	skipped int             // how many of them the agent has
}

// sentRecord is the content of sentFile. Its agents' names are in lower case.
type sentRecord struct {
	Version string                `json:"version"`
	Agents  map[string]*Recipient `json:"agents"`
}

func (p *Project) readSent() (sentRecord, error) {
	s := sentRecord{Version: "1.0"}
	if err := project.ReadJSON(p.Path(sentFile), &s); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return s, fault.Refuse("%s: %w", p.Path(sentFile), err).WithHint("mend it, or delete it to send each agent everything again")
	}
	if s.Agents == nil {
		s.Agents = map[string]*Recipient{}
	}
	return s, nil
}

// Recipient returns what the agent has been sent, which may be nothing.
func (p *Project) Recipient(agent string) (*Recipient, error) {
	const allowed = "abcdefghijklmnopqrstuvwxyz0123456789_-"
	if len(agent) > 64 || strings.Trim(strings.ToLower(agent), allowed) != "" {
		return nil, fault.Refuse("%q is not an agent's name", agent).Coded("E802").WithHint("use 1 to 64 letters, digits, _ or -")
	}
	s, err := p.readSent()
	if err != nil {
		return nil, err
	}
	r := &Recipient{agent: agent, changed: map[string]bool{}, Decisions: []string{}, Files: map[string]string{}}
	if known := s.Agents[strings.ToLower(agent)]; known != nil {
		r.LastHandoff = known.LastHandoff
		r.Decisions = append(r.Decisions, known.Decisions...)
		maps.Copy(r.Files, known.Files)
	}
	return r, nil
}

// nameOnly marks a file that was sent without all its hunks.
const nameOnly = " named"

// SkipFilter returns the ChangeOptions.Skip that drops what the reader has. Where hunks are wanted, a name alone is not enough.
func (r *Recipient) SkipFilter(wantHunks bool) func(File) bool {
	return func(f File) bool {
		r.changed[f.Path] = true
		hasWhole := r.Files[f.Path] == f.Version()
		nameSuffices := !wantHunks && r.Files[f.Path] == f.Version()+nameOnly
		has := hasWhole || nameSuffices
		if has {
			r.skipped++
		}
		return has
	}
}

// MakeDelta completes a brief whose files went through SkipFilter. It drops the decisions that the reader has, notes the
// changes that are gone, and marks every brief but the reader's first as a delta.
func (r *Recipient) MakeDelta(b *Brief) {
	if r.LastHandoff != "" {
		b.Delta = &Delta{Agent: r.agent, Unchanged: r.skipped}
	}
	b.Decisions = slices.DeleteFunc(b.Decisions, func(d Decision) bool { return slices.Contains(r.Decisions, d.ID) })
	for _, path := range slices.Sorted(maps.Keys(r.Files)) {
		if !r.changed[path] {
			b.Span.Notes = append(b.Span.Notes, "The change to "+quoted(path)+" in an earlier brief is no longer there.")
			delete(r.Files, path)
		}
	}
}

// RecordSent adds what a rendering showed to what the reader has.
func (p *Project) RecordSent(r *Recipient, shown Rendering) error {
	for _, f := range shown.Files {
		r.Files[f.Path] = f.Version() + either(len(f.Hunks) < f.HunkCount, nameOnly, "")
	}
	for _, d := range shown.Decisions {
		r.Decisions = append(r.Decisions, d.ID)
	}
	r.LastHandoff = Timestamp(time.Now())
	lock, err := p.lock()
	if err != nil {
		return err
	}
	defer lock.Close()
	s, err := p.readSent()
	if err != nil {
		return err
	}
	s.Agents[strings.ToLower(r.agent)] = r
	return project.WriteJSON(p.Path(sentFile), s)
}
