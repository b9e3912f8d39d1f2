package succession

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"handoff/internal/brief"
	"handoff/internal/brief/export"
	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/platform/git"
	"handoff/internal/platform/plain"
	"handoff/internal/storage/store"
)

// gather asks the project, the store and GitHub for the rest of the sources. It returns the document and its budget.
func (h *Handoff) gather(
	ctx context.Context, r *delivery.Request, s *sources, m memory, options WriteOptions,
) (*brief.Document, int, error) {
	var github sync.WaitGroup
	defer github.Wait()
	var backlog backlog
	var githubErr error
	if _, inGit := git.Find(s.root); inGit {
		github.Go(func() { backlog, githubErr = fetchBacklog(ctx, s.root, options.Board) })
	}
	p, err := export.Open(ctx, s.home, s.root)
	if err != nil {
		return nil, 0, err
	}
	defer p.Close()
	budget := cmp.Or(options.Budget, p.Config.Next.TokenBudget)
	b := h.projectBrief(ctx, p, s, budget)
	memoryFiles, problems := p.Memory(ctx)
	b.Memory = slices.Concat(memoryFiles, m.notes())
	h.Remarks = slices.Concat(h.Remarks, problems, b.Span.Notes)
	for i, file := range b.Memory {
		b.Memory[i].Text = s.Replace(file.Text)
		s.references = append(s.references, file.Path)
	}
	s.references = append(s.references, projectDocs(s.root)...)
	if err := s.loadOpenWork(r.DB); err != nil {
		return nil, 0, err
	}
	github.Wait()
	if githubErr != nil && missesGitHub(ctx, s.root, options.Board) {
		h.remark("Going on without GitHub: %s.", brief.CleanLine(githubErr.Error()))
	}
	s.candidates = backlog.candidates(nextInPlan(s.root))
	s.rank(budget)
	h.Summary = summary(cmp.Or(s.subject(), "no notes"))
	return &brief.Document{
		Brief:     b,
		Name:      "session_handoff" + strings.Replace(strings.TrimPrefix(m.name, "session-handoff"), "-", "_", 1),
		Summary:   h.label(),
		Opening:   h.opening(ctx, b),
		Passages:  s.passages(h.Number),
		Sentences: s.recap.Len(),
		Uncut:     h.UncutPath(),
	}, budget, nil
}

// loadOpenWork reads the session's loose ends and its open mail.
func (s *sources) loadOpenWork(q store.Q) error {
	var err error
	if s.ends, err = s.looseEnds(q); err != nil {
		return err
	}
	if s.agent == nil {
		return nil
	}
	if s.owed, err = s.predecessor.owed(q); err != nil {
		return fmt.Errorf("list the unanswered mail: %w", err)
	}
	if s.unread, err = delivery.Box(s.agent).Unread(q); err != nil {
		return fmt.Errorf("list the unread mail: %w", err)
	}
	if s.awaited, err = s.predecessor.awaited(q); err != nil {
		return fmt.Errorf("list the requests that await an answer: %w", err)
	}
	return nil
}

// summary returns the first line of a text, as the chain shows it.
func summary(text string) string {
	first, _, _ := strings.Cut(text, "\n")
	return plain.Line(strings.TrimLeft(first, "#* "), 70)
}

// loadChanges fills in the changes and the git state of a brief.
func loadChanges(ctx context.Context, p *brief.Project, b *brief.Brief, budget int) error {
	session, err := p.Session()
	if err != nil {
		return err
	}
	if b.Span, err = p.Span(ctx, "", session); err != nil {
		return err
	}
	if b.Files, err = p.Changes(ctx, &b.Span, brief.ChangeOptions{Lines: true, HunkBytes: brief.DocumentHunkBytes(budget)}); err != nil {
		return err
	}
	b.Git, err = p.State(ctx, b.Span)
	return err
}

// projectBrief returns the project's changes and decisions. It never fails, because a session must be able to hand over
// from a folder whose changes cannot be listed.
func (h *Handoff) projectBrief(ctx context.Context, p *brief.Project, s *sources, budget int) *brief.Brief {
	b := &brief.Brief{Session: *p.NewSession(), Time: h.Created}
	if err := loadChanges(ctx, p, b, budget); err != nil {
		b.Span.Since, b.Span.Notes = "unknown", []string{"The changes could not be listed: " + brief.CleanLine(err.Error())}
	}
	for _, f := range b.Files {
		for i, hunk := range f.Hunks {
			f.Hunks[i] = s.Replace(hunk)
		}
	}
	if b.Git != nil {
		h.Branch, h.Commit = b.Git.Branch, b.Git.Commit
		for i, commit := range b.Git.Commits {
			b.Git.Commits[i].Subject = s.Replace(commit.Subject)
		}
	}
	var notes []string
	b.Decisions, notes = export.Decisions(p.Root)
	b.Span.Notes = append(b.Span.Notes, notes...)
	return b
}

// heading names the document, which is how a session that is given the prompt joins the chain.
func (h *Handoff) heading() string {
	return fmt.Sprintf("[LANE=%s] %s This is S%d. On this machine, the whole document is %s", h.Lane, continueMark, h.Number, h.Path)
}

// label describes the document in Claude Code's memory. Every session of the project is shown these words,
// in any lane, so they say nothing of the work.
func (h *Handoff) label() string {
	if h.Agent == "" {
		return "only for a session that is told to continue from it"
	}
	return "only for the successor of the agent " + h.Agent
}

// opening returns the heading and a sentence that says where the work is.
func (h *Handoff) opening(ctx context.Context, b *brief.Brief) string {
	main := h.Dir
	if w, ok := git.Find(h.Dir); ok {
		main = w.Main()
	}
	text := h.heading() + "\n\nProject " + brief.Code(filepath.Base(main))
	if b.Git == nil {
		return text + " in " + brief.Code(h.Dir) + ", without git."
	}
	repo := git.Repo{Dir: h.Dir}
	if url, err := repo.Run(ctx, "remote", "get-url", "origin"); err == nil {
		text += " (" + brief.Code(url) + ")"
	}
	text += fmt.Sprintf(" in %s, branch %s, commit %s",
		brief.Code(h.Dir), brief.Code(cmp.Or(h.Branch, "none")), cmp.Or(lane.ShortCommit(h.Commit), "none"))
	if issue := lane.Issue(h.Dir); issue != "" {
		text += ", issue #" + issue
	}
	if n := uncommitted(ctx, h.Dir); n > 0 {
		return text + "; " + plain.Count(n, "path") + " not committed."
	}
	return text + "."
}

// uncommitted counts the paths that differ from HEAD, or is zero if git cannot tell.
func uncommitted(ctx context.Context, dir string) int {
	n := 0
	w, _ := git.Find(dir)
	status, _ := git.Repo{Dir: dir}.Run(ctx,
		"status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty")
	for _, entry := range git.Fields(status) {
		if path, untracked := strings.CutPrefix(entry, "?? "); !untracked || !w.IsForeign(path) {
			n++
		}
	}
	return n
}
