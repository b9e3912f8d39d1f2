package succession

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"
	"unicode"

	"handoff/internal/brief"
	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/storage/project"
	"handoff/internal/storage/store"
	"handoff/internal/work/workspace"
)

// WriteOptions is a handoff that somebody asks for.
type WriteOptions struct {
	Name, Session string // whose work it is, if not the caller's
	Dir           string // where the caller stands
	Lane          string
	Notes         string
	Board         string // the number of a GitHub project
	Budget        int
	DryRun        bool
	// Document is the id or the path of one that exists, to be used in place of a new one.
	Document string
	// Auto says that a first word `auto` under User Instructions asks for a launch.
	Auto bool
	// How is the launch that may follow. One that cannot work is refused before anything is written.
	How LaunchOptions `json:"-"`
}

// Handoff is a document that is ready for a successor.
type Handoff struct {
	Record
	Prompt  string   `json:"starting_prompt"`
	Text    string   `json:"text"`
	Tokens  int      `json:"tokens"`
	Copy    string   `json:"copy"` // the latest copy, in Claude Code's memory
	Auto    bool     `json:"auto"` // the user's first word asked for a launch
	Remarks []string `json:"remarks"`

	subject *subject
	from    string // the directory that the lane check looks at
	dryRun  bool
}

func (h *Handoff) remark(format string, args ...any) {
	h.Remarks = append(h.Remarks, fmt.Sprintf(format, args...))
}

// WriteOwn is Write for a sandboxed agent, which may name no other session and no path.
func WriteOwn(ctx context.Context, d *delivery.Request, req WriteOptions) (*Handoff, error) {
	if d.IsGuest() || req.Session+req.Document+req.Lane != "" || req.Name != "" && !team.Same(req.Name, d.Name()) || d.Scope != d.Agent.Scope {
		return nil, fault.Refuse("from a sandbox, an agent can only write its own document").WithHint("ask to run the same command outside the sandbox")
	}
	req.Dir = d.Agent.Session.Dir
	return Write(ctx, d, req)
}

// Write gathers what a successor needs and writes its document. It starts nothing.
func Write(ctx context.Context, d *delivery.Request, req WriteOptions) (*Handoff, error) {
	if req.Document != "" {
		return reuse(ctx, d, req)
	}
	h, err := begin(ctx, d, req)
	if err != nil {
		return nil, err
	}
	if req.Lane != "" { // the document would take the place of that lane's latest
		if err := h.checkLane(ctx, d.Home, h.from); err != nil {
			return nil, err
		}
	}
	s := &sources{subject: h.subject, scrubber: cleaner(h.subject.history), root: project.Root(h.Dir), notes: brief.ReadParts([]byte(req.Notes))}
	if words := s.notes.Text[brief.UserInstructions]; words == "$ARGUMENTS" { // a client that does not fill it in
		s.notes.Text[brief.UserInstructions] = ""
	} else if rest, ok := strings.CutPrefix(words, "auto"); ok && req.Auto && (rest == "" || strings.IndexFunc(rest, unicode.IsSpace) == 0) {
		h.Auto, s.notes.Text[brief.UserInstructions] = true, strings.TrimSpace(rest)
	}
	memory := memoryOf(s.env, s.root, h.Lane)
	inherited, err := h.inherit(d.DB, memory)
	if err != nil {
		return nil, err
	}
	if s.gatherIntent(inherited, h.Number); req.How.fresh {
		s.intent = intent{Task: s.intent.Task}
	}
	doc, budget, err := h.gather(ctx, d, s, memory, req)
	if err != nil {
		return nil, err
	}
	written, err := doc.Write(budget)
	if err != nil {
		return nil, err
	}
	if h.Text, h.Prompt, h.Tokens, h.Copy = written.Text, written.Prompt, written.Tokens, memory.path(); req.DryRun {
		return h, nil
	}
	if written.Uncut != "" {
		if err := writeFile(doc.Uncut, written.Uncut, 0o400); err != nil {
			return nil, err
		}
	}
	if req.How.fresh { // "end your turn" is for this successor alone
		s.intent.Task = "It came as mail."
	}
	if err := h.save(d.DB, s.bequest()); err != nil {
		return nil, err
	}
	// The document is safe, so what fails from here on is only a remark.
	if kept, err := memory.replace(d.Home, h.Scope, h.Text); err != nil {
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
	return h, nil
}

// begin finds the session, its lane and its scope, and names a new document.
func begin(ctx context.Context, d *delivery.Request, req WriteOptions) (*Handoff, error) {
	s, err := findSubject(ctx, d, req.Name, req.Session, req.Dir)
	if err != nil {
		return nil, err
	}
	if req.Session != "" && s.agent == nil && s.transcript == "" {
		return nil, fault.Refuse("there is no transcript of the session %s", req.Session).WithHint("give its whole id, or leave --session out to take this directory's latest")
	}
	h := &Handoff{subject: s, from: s.dir, dryRun: req.DryRun, Remarks: append([]string{}, s.remarks...),
		Record: Record{ID: mail.NewID(), Created: time.Now(), Author: s.id(), Client: s.client, Dir: project.Root(s.dir)}}
	here := lane.NameAt(s.dir)
	if h.Lane = cmp.Or(req.Lane, lane.Marker(s.history.Goal), here); lane.Marker("[LANE="+h.Lane+"]") == "" {
		return nil, fault.Refuse("%q is not a lane's name", h.Lane).WithHint("see the lanes with `handoff lane list`")
	}
	if s.self {
		h.from = req.Dir
	} else if d.Agent != nil {
		h.remark("This Starting Prompt is for that session's successor, and not for you.")
	}
	if s.agent != nil {
		h.Scope, h.Agent, h.Dir = s.agent.Scope, s.agent.Name, s.dir
	}
	if h.Lane != here && h.Lane == lane.NameAt(h.from) { // the session has moved into its lane
		h.Dir = project.Root(h.from)
	}
	if h.Scope == "" {
		scope, err := workspace.EnsureScope(d, h.Dir)
		if err != nil {
			return nil, err
		}
		h.Scope = scope.Name
	}
	h.Path = documentPath(d.Home, h.Scope, h.ID)
	// A document that nobody can take up would still replace the latest copy, and pass for the session's own notes.
	if req.How.Client != "" {
		if _, _, _, err := h.plan(ctx, d, req.How); err != nil {
			return nil, err
		}
	}
	if req.How.Replace {
		return h, h.mayReplace(ctx, req.How)
	}
	return h, nil
}

func (h *Handoff) save(db *store.DB, in intent) error {
	if err := writeFile(h.Path, h.Text, 0o400); err != nil {
		return err
	}
	return (&stored{h.Record, in}).insert(db)
}
