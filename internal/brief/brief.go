// Package brief finds what changed in a project and renders it for the next reader, cleared of secrets and within a token budget.
//
// A Project picks the Span to compare (baseline.go), lists its changed files (change.go), finds their facts and symbols
// (examine.go) and writes their hunks (hunk.go). A Brief holds the result. Render chooses what fits the budget (fit.go),
// and writes that view as HANDOFF.md (markdown.go), as JSON (json.go) or as a section of an instruction file (section.go).
package brief

import (
	"time"

	"handoff/internal/platform/fault"
)

// Brief is what the next reader needs. Whoever fills it in passes prose through Clean.
type Brief struct {
	Session Session
	Time    time.Time
	Message string
	Span    Span
	Git     *State // nil without git
	Files   []File // what matters most first
	// Delta is set if the reader has had a brief before.
	Delta     *Delta
	Decisions []Decision // oldest first
	Memory    []Memory
}

// Decision is an entry of the journal, ready for each format.
type Decision struct {
	ID, Title, Markdown string
	JSON                any
}

// Memory is one of the files that agents load at their start.
type Memory struct{ Path, Text string }

// Format is a rendering of a brief.
type Format string

// The formats.
const (
	Markdown Format = "markdown"
	JSON     Format = "json"
	Claude   Format = "claude"
	Agents   Format = "agents"
)

// FileName returns the name that the format is written to, or refuses an unknown format.
func (f Format) FileName() (string, error) {
	switch f {
	case Markdown:
		return "HANDOFF.md", nil
	case JSON:
		return "HANDOFF.json", nil
	case Claude:
		return "CLAUDE.md", nil
	case Agents:
		return "AGENTS.md", nil
	}
	return "", fault.Refuse("unknown format %q", f).Coded("E602").WithHint("use markdown, json, claude or agents")
}

// IsSection reports whether the format is a marked part of the user's own file.
func (f Format) IsSection() bool { return f == Claude || f == Agents }
