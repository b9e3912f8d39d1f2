// Package decision keeps the journal: one file for each decision, under .handoff/decisions.
package decision

import (
	"fmt"
	"slices"
	"strings"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/redact"
)

// The statuses of a decision.
const (
	Accepted   = "accepted"
	Proposed   = "proposed"
	Superseded = "superseded"
	Deprecated = "deprecated"
)

// stamp is the layout of Date, which is in UTC and so sorts as text.
const stamp = "2006-01-02T15:04:05.000Z"

// Decision is one entry of the journal.
type Decision struct {
	ID           string   `json:"id"`
	Title        string   `json:"title"`
	Status       string   `json:"status"`
	Date         string   `json:"date"`
	Context      string   `json:"context"`
	Decision     string   `json:"decision"`
	Alternatives []string `json:"alternatives,omitempty"`
	Consequences string   `json:"consequences,omitempty"`
	Tags         []string `json:"tags,omitempty"`
	Supersedes   string   `json:"supersedes,omitempty"`
	Agent        string   `json:"agent,omitempty"`

	// SupersededBy lists the decisions that name this one; parallel worktrees can each make one.
	SupersededBy []string `json:"superseded_by,omitempty"`
	// Worktree is the sibling worktree that holds the decision, if this one does not.
	Worktree string `json:"worktree,omitempty"`

	path string
}

// IsActive reports whether the decision still stands, and so belongs in a brief.
func (d Decision) IsActive() bool { return d.Status == Accepted || d.Status == Proposed }

// Day returns the date without its time.
func (d Decision) Day() string {
	day, _, _ := strings.Cut(d.Date, "T")
	return day
}

// redacted returns the decision cleared of secrets, which a file written by hand may hold.
func (d Decision) redacted() Decision { return d.mapText(redact.Text) }

func (d Decision) mapText(change func(string) string) Decision {
	d.Alternatives, d.Tags = slices.Clone(d.Alternatives), slices.Clone(d.Tags)
	for _, text := range []*string{&d.Title, &d.Context, &d.Decision, &d.Consequences, &d.Agent, &d.Supersedes} {
		*text = change(*text)
	}
	for _, list := range [][]string{d.Alternatives, d.Tags} {
		for i := range list {
			list[i] = change(list[i])
		}
	}
	return d
}

// ParseStatus returns the status that text names, in any case.
func ParseStatus(text string) (string, error) {
	status := strings.ToLower(strings.TrimSpace(text))
	if !slices.Contains([]string{Accepted, Proposed, Superseded, Deprecated}, status) {
		return "", fault.Refuse("%q is not a status", text).Coded("E603").WithHint("use accepted, proposed, superseded or deprecated")
	}
	return status, nil
}

// Filter picks decisions. An empty field matches all, and case never matters.
type Filter struct {
	Search string // part of the title, context, decision, alternatives, consequences or a tag
	Tag    string
	Status string
}

// Apply returns the decisions that match every field, never nil.
func (f Filter) Apply(all []Decision) ([]Decision, error) {
	if f.Status != "" {
		var err error
		if f.Status, err = ParseStatus(f.Status); err != nil {
			return nil, err
		}
	}
	matches := []Decision{}
	for _, d := range all {
		text := strings.Join(slices.Concat([]string{d.Title, d.Context, d.Decision, d.Consequences}, d.Alternatives, d.Tags), "\n")
		tagged := f.Tag == "" || slices.ContainsFunc(d.Tags, func(tag string) bool { return strings.EqualFold(tag, strings.TrimSpace(f.Tag)) })
		if tagged && (f.Status == "" || f.Status == d.Status) && strings.Contains(strings.ToLower(text), strings.ToLower(f.Search)) {
			matches = append(matches, d)
		}
	}
	return matches, nil
}

// Find returns the decision with this id, or the only one whose id starts so.
func Find(all []Decision, id string) (Decision, error) {
	id = strings.Trim(id, " `[]")
	var ids []string
	var found Decision
	for _, d := range all {
		if strings.EqualFold(d.ID, id) {
			return d, nil
		}
		if id != "" && strings.HasPrefix(strings.ToLower(d.ID), strings.ToLower(id)) {
			found, ids = d, append(ids, d.ID)
		}
	}
	switch len(ids) {
	case 0:
		return found, fault.Refuse("no decision has the id %q", id).Coded("E101").WithHint("run `handoff decisions` to list them")
	case 1:
		return found, nil
	}
	return Decision{}, fault.Refuse("%q is the start of several ids: %s", id, strings.Join(ids, ", ")).Coded("E101").WithHint("give the whole id")
}

// Markdown renders the decision under a third-level heading, with no final newline.
// Its text cannot open a heading, a code fence or an HTML block that would swallow what follows.
func (d Decision) Markdown() string {
	var b strings.Builder
	fmt.Fprintf(&b, "### [%s] %s\n\n**Status:** %s | **Date:** %s", d.ID, oneLine(d.Title), d.Status, d.Day())
	if d.Agent != "" {
		b.WriteString(" | **Agent:** " + oneLine(d.Agent))
	}
	if d.Worktree != "" {
		b.WriteString(" | **Worktree:** " + oneLine(d.Worktree))
	}
	if len(d.Tags) > 0 {
		b.WriteString("\n**Tags:** " + codeList(d.Tags))
	}
	section := func(label, text string) {
		if text != "" {
			fmt.Fprintf(&b, "\n\n**%s:**\n%s", label, text)
		}
	}
	var alternatives []string
	for _, text := range d.Alternatives {
		alternatives = append(alternatives, "- "+inert(oneLine(text)))
	}
	section("Context", inert(d.Context))
	section("Decision", inert(d.Decision))
	section("Alternatives considered", strings.Join(alternatives, "\n"))
	section("Consequences", inert(d.Consequences))
	if d.Supersedes != "" {
		fmt.Fprintf(&b, "\n\n*Supersedes decision %s*", codeList([]string{d.Supersedes}))
	}
	if len(d.SupersededBy) > 0 {
		fmt.Fprintf(&b, "\n\n*Superseded by %s*", codeList(d.SupersededBy))
	}
	return b.String()
}

func oneLine(text string) string { return strings.Join(strings.Fields(plain.Text(text)), " ") }

func codeList(words []string) string {
	spans := make([]string, len(words))
	for i, word := range words {
		spans[i] = "`" + strings.ReplaceAll(oneLine(word), "`", "'") + "`"
	}
	return strings.Join(spans, ", ")
}

// inert escapes the lines that would give the document around them another structure.
func inert(text string) string {
	lines := strings.Split(plain.Text(text), "\n")
	for i, line := range lines {
		rest := strings.TrimLeft(line, " \t")
		opens := slices.ContainsFunc([]string{"#", "```", "~~~", "<"}, func(mark string) bool { return strings.HasPrefix(rest, mark) })
		if opens || rest != "" && strings.Trim(rest, "-= ") == "" {
			lines[i] = line[:len(line)-len(rest)] + `\` + rest
		}
	}
	return strings.Join(lines, "\n")
}
