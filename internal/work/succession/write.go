package succession

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"unicode"

	"handoff/internal/brief"
	"handoff/internal/brief/tokens"
	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/core/lineage"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/storage/home"
	"handoff/internal/storage/project"
	"handoff/internal/storage/store"
	"handoff/internal/work/workspace"
)

// WriteOptions says whose work to hand over, and how.
type WriteOptions struct {
	// Name and Session say whose work it is, if it is not the caller's.
	Name, Session string
	Lane          string
	Notes         string
	Board         string // It is the number of a GitHub project.
	Budget        int
	DryRun        bool
	// Document is the id or the path of one that exists, to be used in place of a new one.
	Document string
	// Auto says that a first word `auto` under User Instructions asks for a launch.
	Auto bool
	// Launch is the launch that may follow. One that cannot work is refused before anything is written.
	Launch LaunchOptions `json:"-"`

	noCopies bool // Only the document itself is written.
}

// Handoff is a document that is ready for a successor.
type Handoff struct {
	lineage.Record
	Prompt  string   `json:"starting_prompt"`
	Text    string   `json:"text"`
	Tokens  int      `json:"tokens"`
	Copy    string   `json:"copy"` // It is the path of the copy in Claude Code's memory.
	Auto    bool     `json:"auto"` // The user's first word asked for a launch.
	Remarks []string `json:"remarks"`

	predecessor *predecessor
	from        string // The lane check looks at this directory.
	dryRun      bool
}

func (h *Handoff) remark(format string, args ...any) {
	h.Remarks = append(h.Remarks, fmt.Sprintf(format, args...))
}

// checkSandboxed refuses what a sandboxed agent may not ask for: another session's work, or a path.
func checkSandboxed(r *delivery.Request, options WriteOptions) error {
	namesPlace := options.Session != "" || options.Document != "" || options.Lane != ""
	namesOther := options.Name != "" && !team.Same(options.Name, r.Name())
	if r.IsGuest() || namesPlace || namesOther || r.Scope != r.Agent.Scope {
		return fault.Refuse("from a sandbox, an agent can only write its own document").
			WithHint("ask to run the same command outside the sandbox")
	}
	return nil
}

// Write gathers what a successor needs and writes its document. It starts nothing.
func Write(ctx context.Context, r *delivery.Request, options WriteOptions) (*Handoff, error) {
	if r.Sandboxed {
		if err := checkSandboxed(r, options); err != nil {
			return nil, err
		}
	}
	if options.Document != "" {
		return reuse(ctx, r, options)
	}
	h, err := begin(ctx, r, options)
	if err != nil {
		return nil, err
	}
	// Any earlier, the vocabulary would double the heap in which the transcript's garbage piles up.
	tokens.LoadAhead()
	if options.Lane != "" { // The document would take the place of that lane's latest one.
		if err := checkLane(ctx, r.Home, r.Env, h.Record, h.from); err != nil {
			return nil, err
		}
	}
	s := &sources{predecessor: h.predecessor, scrubber: scrubberFor(h.predecessor.history), home: r.Home, root: project.Root(h.Dir)}
	s.notes, h.Auto = readNotes(options.Notes, options.Auto)
	memory := memoryOf(s.env, s.root, h.Lane)
	inherited, err := h.inherit(r.DB, memory)
	if err != nil {
		return nil, err
	}
	s.joinInheritance(inherited)
	if options.Launch.fresh { // The old work is set aside, so its words would only mislead.
		s.dialogue, s.context = nil, ""
	}
	doc, budget, err := h.gather(ctx, r, s, memory, options)
	if err != nil {
		return nil, err
	}
	written, err := doc.Write(budget)
	if err != nil {
		return nil, err
	}
	h.Text, h.Prompt, h.Tokens, h.Copy = written.Text, written.Prompt, written.Tokens, memory.path()
	if options.DryRun {
		return h, nil
	}
	if written.Uncut != "" {
		if err := writeFile(doc.Uncut, written.Uncut, 0o400); err != nil {
			return nil, err
		}
	}
	passedOn := s.intentToPassOn()
	if options.Launch.fresh { // The order to end the turn is for this successor alone.
		passedOn.Task = "It came as mail."
	}
	if err := h.save(r.DB, passedOn); err != nil {
		return nil, err
	}
	if !options.noCopies {
		h.copyAndSuggest(r.Home, memory, s)
	}
	return h, nil
}

// readNotes parses a session's notes. If mayLaunch is set and the user's instructions begin with the word auto,
// it takes that word off and reports true.
func readNotes(text string, mayLaunch bool) (brief.Parts, bool) {
	notes := brief.ReadParts([]byte(text))
	instructions := notes.Text[brief.UserInstructions]
	if instructions == "$ARGUMENTS" { // Some clients do not fill in the skill's placeholder.
		notes.Text[brief.UserInstructions] = ""
		return notes, false
	}
	rest, hasAuto := strings.CutPrefix(instructions, "auto")
	isWholeWord := rest == "" || strings.IndexFunc(rest, unicode.IsSpace) == 0
	if !mayLaunch || !hasAuto || !isWholeWord {
		return notes, false
	}
	notes.Text[brief.UserInstructions] = strings.TrimSpace(rest)
	return notes, true
}

// copyAndSuggest copies the document to Claude Code's memory and suggests decisions. The document is safe by now,
// so a failure is only a remark.
func (h *Handoff) copyAndSuggest(state home.Home, m memory, s *sources) {
	if kept, err := m.replace(state, h.Scope, h.Text); err != nil {
		h.Copy = ""
		h.remark("There is no copy in Claude Code's memory: %v.", err)
	} else if kept != "" {
		h.remark("The document that was in Claude Code's memory is kept as %s.", kept)
	}
	if added, err := suggest(s.root, h.Client, h.Author, s.history); err != nil {
		h.remark("No decisions were suggested: %v.", err)
	} else if added > 0 {
		h.remark("Decisions suggested by the transcript: %d. See `handoff decisions review`.", added)
	}
}

// begin finds the session, its lane and its scope, and names a new document.
func begin(ctx context.Context, r *delivery.Request, options WriteOptions) (*Handoff, error) {
	p, err := findPredecessor(ctx, r, options.Name, options.Session, r.Dir)
	if err != nil {
		return nil, err
	}
	if options.Session != "" && p.agent == nil && p.path == "" {
		return nil, fault.Refuse("there is no transcript of the session %s", options.Session).
			WithHint("give its whole id, or leave --session out to take this directory's latest")
	}
	h := &Handoff{predecessor: p, from: p.dir, dryRun: options.DryRun, Remarks: append([]string{}, p.remarks...),
		Record: lineage.Record{ID: mail.NewID(), Created: r.Now(), Author: p.id(), Client: p.client, Dir: project.Root(p.dir)}}
	here := lane.NameAt(r.Env, p.dir)
	h.Lane = cmp.Or(options.Lane, lane.Marker(p.history.firstPrompt), here)
	if lane.Marker("[LANE="+h.Lane+"]") == "" {
		return nil, fault.Refuse("%q is not a lane's name", h.Lane).WithHint("see the lanes with `handoff lane list`")
	}
	if p.self {
		h.from = r.Dir
	} else if r.Agent != nil {
		h.remark("This Starting Prompt is for that session's successor, and not for you.")
	}
	if p.agent != nil {
		h.Scope, h.Agent, h.Dir = p.agent.Scope, p.agent.Name, p.dir
	}
	if h.Lane != here && h.Lane == lane.NameAt(r.Env, h.from) { // The session has moved into its lane.
		h.Dir = project.Root(h.from)
	}
	if h.Scope == "" {
		scope, err := workspace.EnsureScope(r, h.Dir)
		if err != nil {
			return nil, err
		}
		h.Scope = scope.Name
	}
	h.Path = documentPath(r.Home, h.Scope, h.ID)
	// A document that nobody can take up would still replace the latest copy, and pass for the session's own notes.
	if options.Launch.Replace {
		if err := h.checkReplace(ctx, options.Launch, r.Now()); err != nil {
			return nil, err
		}
	}
	willLaunch := options.Launch.IsAsked() && !options.DryRun
	if willLaunch || options.Launch.Client != "" {
		if _, err := h.planLaunch(ctx, r, options.Launch); err != nil {
			return nil, err
		}
	}
	return h, nil
}

// save writes the document's file, and then its record.
func (h *Handoff) save(db *store.DB, intent lineage.Intent) error {
	if err := writeFile(h.Path, h.Text, 0o400); err != nil {
		return err
	}
	return lineage.Insert(db, &lineage.Document{Record: h.Record, Intent: intent})
}
