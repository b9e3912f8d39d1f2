// Package search finds words in a scope's transcripts, mail, decisions and session documents.
//
// It keeps no index. A text counts only if it still holds the words once it is cleared of secrets, so a secret cannot
// be found by guessing a part of it.
package search

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
)

// The limits of a search.
const (
	DefaultLimit = 20
	mostHits     = 1000
	longestQuery = 1000
)

// Options says what to find.
type Options struct {
	// Words must all stand in one text, in any order and any case. Each may be a part of a longer word.
	Words string `json:"words"`
	// Agent keeps to one agent's sessions, mail, decisions and documents. For the user it keeps to their own words.
	Agent   string    `json:"agent"`
	Since   time.Time `json:"since"`
	Limit   int       `json:"limit"`    // Zero stands for DefaultLimit.
	NoTools bool      `json:"no_tools"` // It leaves out commands, and the output of tools.
	Full    bool      `json:"full"`     // It asks for long excerpts.
}

// Check refuses options that make no sense.
func (o Options) Check() error {
	switch {
	case strings.TrimSpace(o.Words) == "":
		return fault.Refuse("there is nothing to search for").WithHint("give some words, as in `handoff search rounding tax`")
	case len(o.Words) > longestQuery:
		return fault.Refuse("the words are longer than %d bytes", longestQuery).WithHint("give only a few rare ones")
	case o.Limit < 0 || o.Limit > mostHits:
		return fault.Refuse("%d is not a number of results", o.Limit).WithHint("ask for 1 to %d", mostHits)
	}
	return nil
}

// Source says where a hit is kept.
type Source string

// The sources.
const (
	Transcript Source = "transcript"
	Mail       Source = "mail"
	Decision   Source = "decision"
	Document   Source = "document"
)

// Hit is one text that holds the words. Its JSON is printed, so fields are only ever added.
type Hit struct {
	Time   time.Time `json:"time"`
	Source Source    `json:"source"`
	// Who is user, tool, handoff or an agent's name. A session that has no name goes by its client's.
	Who string `json:"who"`
	// Agent is the one in whose session it was said, or to whom the mail went.
	Agent string `json:"agent,omitempty"`
	// Kind is the kind of a transcript's entry, the type of a message, or the status of a decision.
	Kind string `json:"kind,omitempty"`
	ID   string `json:"id"` // It names the session, the message, the decision or the document.
	Path string `json:"path,omitempty"`
	Text string `json:"text"` // It is the part around the words, cleared of secrets.
}

// Result is what a search found.
type Result struct {
	Hits     []Hit    `json:"hits"` // The newest comes first.
	More     bool     `json:"more"` // Older hits were left out.
	Warnings []string `json:"warnings"`
}

// Search looks through all that the caller's scope has recorded. What cannot be read is skipped with a warning.
func Search(ctx context.Context, r *delivery.Request, options Options) (Result, error) {
	if r.Agent != nil && !team.Same(r.Scope, r.Agent.Scope) {
		return Result{}, fault.Refuse("an agent can search only its own team, %s", r.Agent.Scope).WithHint("leave --scope out")
	}
	scope, err := loadScope(r)
	if err != nil {
		return Result{}, err
	}
	options.Limit = cmp.Or(options.Limit, DefaultLimit)
	c := newCollector(options)
	// The transcripts come first, since they tell which bare words are secrets.
	for _, s := range scope.sessions() {
		if err := c.searchSession(ctx, s); err != nil {
			return Result{}, err
		}
	}
	if err := c.searchMail(r.DB, r.Scope); err != nil {
		return Result{}, fmt.Errorf("search the mail: %w", err)
	}
	c.searchDecisions(scope.project)
	c.searchDocuments(scope.documents)
	result := c.result()
	if len(result.Hits) == 0 && options.Agent != "" && !c.metAgent {
		return result, scope.checkAgent(options.Agent)
	}
	return result, nil
}

// checkAgent refuses a name that is not the user's or a teammate's, so that a slip does not pass for an empty result.
func (s *scope) checkAgent(name string) error {
	known := []string{team.User}
	for _, a := range s.agents {
		known = append(known, a.Name)
	}
	if slices.ContainsFunc(known, func(other string) bool { return team.Same(other, name) }) {
		return nil
	}
	return fault.Refuse("nothing here is from an agent named %q", plain.Line(name, 60)).
		WithHint("leave the agent out, or name one of these: %s", strings.Join(known, ", "))
}
