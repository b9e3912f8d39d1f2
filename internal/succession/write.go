package succession

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"handoff/internal/brief"
	"handoff/internal/delivery"
	"handoff/internal/export"
	"handoff/internal/fault"
	"handoff/internal/git"
	"handoff/internal/lane"
	"handoff/internal/mail"
	"handoff/internal/plain"
	"handoff/internal/project"
	"handoff/internal/store"
	"handoff/internal/team"
	"handoff/internal/workspace"
)

// Request is a handoff that somebody asks for.
type Request struct {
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

	setAside bool // the successor is to have a new task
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
func WriteOwn(ctx context.Context, d *delivery.Desk, req Request) (*Handoff, error) {
	if d.Guest || req.Session+req.Document+req.Lane != "" || req.Name != "" && !team.Same(req.Name, d.Name()) || d.Scope != d.Agent.Scope {
		return nil, fault.Refuse("from a sandbox, an agent can only write its own document").Try("ask to run the same command outside the sandbox")
	}
	req.Dir = d.Agent.Session.Dir
	return Write(ctx, d, req)
}

// Write gathers what a successor needs and writes its document. It starts nothing.
func Write(ctx context.Context, d *delivery.Desk, req Request) (*Handoff, error) {
	if req.Document != "" {
		return reuse(ctx, d, req)
	}
	h, err := begin(ctx, d, req)
	if err != nil {
		return nil, err
	}
	if req.setAside { // a document that nobody takes up would pass for the session's own notes
		if err := h.mayReplace(ctx, "leave --fresh out"); err != nil {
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
	if s.gatherIntent(inherited, h.Number); req.setAside {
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
	if req.setAside { // "end your turn" is for this successor alone
		s.intent.Task = "It came as mail."
	}
	if err := h.save(d.DB, s.intent); err != nil {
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
func begin(ctx context.Context, d *delivery.Desk, req Request) (*Handoff, error) {
	s, err := findSubject(ctx, d, req.Name, req.Session, req.Dir)
	if err != nil {
		return nil, err
	}
	if req.Session != "" && s.agent == nil && s.transcript == "" {
		return nil, fault.Refuse("there is no transcript of the session %s", req.Session).Try("give its whole id, or leave --session out to take this directory's latest")
	}
	h := &Handoff{subject: s, from: s.dir, dryRun: req.DryRun, Remarks: append([]string{}, s.remarks...),
		Record: Record{ID: mail.NewID(), Created: time.Now(), Author: s.session, Client: s.client, Dir: project.Root(s.dir)}}
	here := lane.NameAt(s.dir)
	if h.Lane = cmp.Or(req.Lane, lane.Marker(s.history.Goal), here); lane.Marker("[LANE="+h.Lane+"]") == "" {
		return nil, fault.Refuse("%q is not a lane's name", h.Lane).Try("see the lanes with `handoff lane list`")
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
		scope, err := workspace.Scope(d, h.Dir)
		if err != nil {
			return nil, err
		}
		h.Scope = scope.Name
	}
	h.Path = documentPath(d.Home, h.Scope, h.ID)
	return h, nil
}

// inherit numbers the document, and returns what the session was given by the one before it.
func (h *Handoff) inherit(db *store.DB, m memory) (intent, error) {
	history := h.subject.history
	parent, err := origin(db, h.Author)
	// A session without our hooks joins its chain now.
	if id := documentIn(history.Goal); parent == nil && err == nil && id != "" {
		if parent, err = get(db, id); parent != nil && !h.dryRun {
			err = delivery.Succeed(db, h.Author, h.Client, id)
		}
	}
	if parent != nil && parent.Number > 0 || err != nil {
		parent = cmp.Or(parent, &stored{})
		h.Number = parent.Number + 1
		return parent.Intent, err
	}
	// Its own earlier document has taken the place of any old one.
	own, err := store.First(db, scanStored, "SELECT data FROM documents WHERE author = ? AND author != '' ORDER BY created DESC", h.Author)
	if own != nil && own.Number > 0 {
		h.Number = own.Number
		return intent{Task: own.Intent.Task, Context: own.Intent.Context}, nil
	}
	h.Number = 2
	if old := m.latest(); old != nil && old.id == "" {
		h.Number = max(1, old.Number) + 1
		h.remark("Read the earlier document %s.", old.path)
		return old.intent(), err
	}
	return intent{}, err
}

func (e *earlier) intent() intent {
	in := intent{Task: brief.Clean(e.Text[brief.StartingPrompt]), Context: brief.Clean(e.Text[brief.KeyContext])}
	if words := brief.Clean(e.Text[brief.UserInstructions]); words != "" {
		in.Instructions = []string{words}
	}
	return in
}

// gather asks the project, the store and GitHub.
func (h *Handoff) gather(ctx context.Context, d *delivery.Desk, s *sources, m memory, req Request) (doc *brief.Document, budget int, err error) {
	var work sync.WaitGroup
	defer work.Wait()
	var backlog backlog
	var unreached error
	if _, ok := git.Find(s.root); ok {
		work.Go(func() { backlog, unreached = fetchBacklog(ctx, s.root, req.Board) })
	}
	p, err := export.Open(ctx, s.root)
	if err != nil {
		return nil, 0, err
	}
	defer p.Close()
	budget = cmp.Or(req.Budget, p.Config.Next.TokenBudget)
	b := h.brief(ctx, p, s, budget)
	var problems []string
	b.Memory, problems = p.Memory()
	b.Memory, h.Remarks = append(b.Memory, m.notes()...), slices.Concat(h.Remarks, problems, b.Span.Notes)
	for _, file := range b.Memory {
		s.references = append(s.references, file.Path)
	}
	s.references = append(s.references, projectDocs(s.root)...)
	if s.ends, err = s.looseEnds(d.DB); err != nil {
		return nil, 0, err
	}
	if s.owed, err = s.subject.owed(d.DB); err == nil && s.agent != nil {
		if s.unread, err = delivery.Box(s.agent).Unread(d.DB); err == nil {
			s.awaited, err = s.subject.awaited(d.DB)
		}
	}
	if err != nil {
		return nil, 0, err
	}
	if work.Wait(); unreached != nil && (req.Board != "" || hasRemote(ctx, s.root)) {
		h.remark("Going on without GitHub: %s.", brief.CleanLine(unreached.Error()))
	}
	s.candidates = backlog.candidates(nextInPlan(s.root))
	h.Summary = summary(cmp.Or(s.text(s.notes.Text[brief.StartingPrompt]), s.intent.Goal, s.request(), s.intent.Task, "no notes"))
	return &brief.Document{Brief: b, Name: "session_handoff" + strings.Replace(strings.TrimPrefix(m.name, "session-handoff"), "-", "_", 1),
		Summary: h.Summary, Opening: h.opening(ctx, b), Passages: s.passages(h.Number), Uncut: strings.TrimSuffix(h.Path, ".md") + ".uncut.md"}, budget, nil
}

func summary(text string) string {
	first, _, _ := strings.Cut(text, "\n")
	return plain.Line(strings.TrimLeft(first, "#* "), 70)
}

// brief never fails: a session must be able to hand over from a folder whose changes cannot be told.
func (h *Handoff) brief(ctx context.Context, p *brief.Project, s *sources, budget int) *brief.Brief {
	b := &brief.Brief{Session: *p.NewSession(), Time: h.Created}
	session, err := p.Session()
	if err == nil {
		b.Span, err = p.Span(ctx, "", session)
	}
	if err == nil {
		b.Files, err = p.Changes(ctx, &b.Span, brief.Detail{Lines: true, HunkBytes: brief.DocumentHunkBytes(budget)})
	}
	if err == nil {
		b.Git, err = p.State(ctx, b.Span)
	}
	if err != nil {
		b.Span.Since, b.Span.Notes = "unknown", []string{"The changes could not be listed: " + brief.CleanLine(err.Error())}
	}
	for _, f := range b.Files {
		for i, hunk := range f.Hunks {
			f.Hunks[i] = s.Replace(hunk)
		}
	}
	if b.Git != nil {
		h.Branch, h.Commit = b.Git.Branch, b.Git.Commit
	}
	var notes []string
	b.Decisions, notes = export.Decisions(p.Root)
	b.Span.Notes = append(b.Span.Notes, notes...)
	return b
}

// opening names the document, which is how a session that is given the prompt joins the chain, and says where the work is.
func (h *Handoff) opening(ctx context.Context, b *brief.Brief) string {
	main := h.Dir
	if w, ok := git.Find(h.Dir); ok {
		main = w.Main()
	}
	text := fmt.Sprintf("[LANE=%s] %s This is S%d. On this machine, the whole document is %s\n\nProject %s", h.Lane, continues, h.Number, h.Path, brief.Code(filepath.Base(main)))
	if b.Git == nil {
		return text + " in " + brief.Code(h.Dir) + ", without git."
	}
	repo := git.Repo{Dir: h.Dir}
	if url, err := repo.Run(ctx, "remote", "get-url", "origin"); err == nil {
		text += " (" + brief.Code(url) + ")"
	}
	text += fmt.Sprintf(" in %s, branch %s, commit %s", brief.Code(h.Dir), brief.Code(cmp.Or(h.Branch, "none")), cmp.Or(lane.Short(h.Commit), "none"))
	if issue := lane.Issue(h.Dir); issue != "" {
		text += ", issue #" + issue
	}
	if status, err := repo.Run(ctx, "status", "--porcelain"); err == nil && status != "" {
		return text + "; " + lane.Count(strings.Count(status, "\n")+1, "path") + " not committed."
	}
	return text + "."
}

func (h *Handoff) save(db *store.DB, in intent) error {
	if err := writeFile(h.Path, h.Text, 0o400); err != nil {
		return err
	}
	return (&stored{h.Record, in}).insert(db)
}

// reuse takes a document as it stands. A file that we did not write is cleared of secrets and given a place among ours.
func reuse(ctx context.Context, d *delivery.Desk, req Request) (*Handoff, error) {
	known, err := get(d.DB, strings.TrimSuffix(strings.TrimPrefix(filepath.Base(req.Document), filePrefix), ".md"))
	if err != nil {
		return nil, err
	}
	path := req.Document
	if known != nil {
		path = known.Path
	}
	file, err := readEarlier(path)
	if err != nil {
		return nil, fault.Refuse("there is no document %s: %w", req.Document, err).Try("see their ids with `handoff chain`, or give a path")
	}
	if known == nil { // it may be the latest copy of one of ours
		if known, err = get(d.DB, file.id); err != nil {
			return nil, err
		}
	}
	if known != nil {
		return reuseOurs(ctx, d, req, known)
	}
	if name, ok := strings.CutPrefix(strings.TrimSuffix(filepath.Base(path), ".md"), "session-handoff-"); ok {
		req.Lane = cmp.Or(req.Lane, name)
	}
	h, err := begin(ctx, d, req)
	if err != nil {
		return nil, err
	}
	in := file.intent()
	h.Number, h.Summary, h.Text = max(2, file.Number), summary(in.Task), brief.Clean(file.text)+"\n"
	if h.Prompt = h.shortPrompt() + "\n\n" + in.Task; req.DryRun {
		return h, nil
	}
	return h, h.save(d.DB, in)
}

func reuseOurs(ctx context.Context, d *delivery.Desk, req Request, known *stored) (*Handoff, error) {
	file, err := readEarlier(known.Path)
	if err != nil {
		return nil, fault.Refuse("the document %s is gone: %w", known.ID, err).Try("write a new one with `handoff next`")
	}
	h := &Handoff{Record: known.Record, Prompt: file.Text[brief.StartingPrompt], Text: file.text, Remarks: []string{}, from: known.Dir, dryRun: req.DryRun}
	desk := *d
	desk.Scope = known.Scope
	if h.subject, err = findSubject(ctx, &desk, known.Agent, known.Author, known.Dir); err != nil {
		return nil, err
	}
	if h.subject.self {
		h.from = req.Dir
	}
	return h, nil
}
