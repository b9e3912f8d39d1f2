package succession

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"handoff/internal/brief"
	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
)

// reuse takes a document as it stands, by its id or its path.
func reuse(ctx context.Context, d *delivery.Request, req WriteOptions) (*Handoff, error) {
	if known, err := get(d.DB, req.Document); err != nil {
		return nil, err
	} else if known != nil {
		return reuseOurs(ctx, d, req, known)
	}
	file, err := readEarlier(req.Document)
	if err != nil && mail.IsID(req.Document) {
		return nil, fault.Refuse("there is no document %s", req.Document).WithHint("see their ids with `handoff chain`")
	} else if err != nil {
		return nil, fault.Refuse("cannot read --document: %w", err).WithHint("check the path, or give an id that `handoff chain` shows")
	}
	known, err := get(d.DB, cmp.Or(file.id, strings.TrimSuffix(strings.TrimPrefix(filepath.Base(file.path), filePrefix), ".md")))
	if err != nil {
		return nil, err
	}
	if known != nil {
		if ours, err := readEarlier(known.Path); err == nil && ours.text == file.text {
			return reuseOurs(ctx, d, req, known)
		}
	}
	return adopt(ctx, d, req, file, known)
}

// adopt clears a file of secrets and gives it a place among our documents. If it is an edited copy of one, was is that.
func adopt(ctx context.Context, d *delivery.Request, req WriteOptions, file *earlier, was *stored) (*Handoff, error) {
	if file.Parts == (brief.Parts{}) {
		return nil, fault.Refuse("the document %s is empty", file.path).WithHint("write one with `handoff next`")
	}
	if name, ok := strings.CutPrefix(strings.TrimSuffix(filepath.Base(file.path), ".md"), "session-handoff-"); ok {
		req.Lane = cmp.Or(req.Lane, name)
	}
	h, err := begin(ctx, d, req)
	if err != nil {
		return nil, err
	}
	in := file.intent()
	h.Number, h.Summary, h.Text, h.Prompt = max(2, file.Number), summary(in.Task), brief.Clean(file.text)+"\n", h.shortPrompt()+"\n\n"+in.Task
	if was != nil && file.id != "" {
		h.Text, h.Prompt = strings.ReplaceAll(h.Text, was.Path, h.Path), strings.ReplaceAll(in.Task, was.Path, h.Path)
		h.Summary, h.Branch, h.Commit = was.Summary, was.Branch, was.Commit
		_, in.Task, _ = strings.Cut(in.Task, "\n") // the line that names the document
	}
	if req.DryRun {
		return h, nil
	}
	return h, h.save(d.DB, in)
}

func reuseOurs(ctx context.Context, d *delivery.Request, req WriteOptions, known *stored) (*Handoff, error) {
	file, err := readEarlier(known.Path)
	switch {
	case known.Path == "":
		return nil, fault.Refuse("%s is an imported link, which has no text", known.ID).WithHint("give the old document's path, or write a new one with `handoff next`")
	case err != nil:
		return nil, fault.Refuse("the document %s is gone: %w", known.ID, err).WithHint("write a new one with `handoff next`")
	case req.Name != "" && !team.Same(req.Name, known.Agent):
		return nil, fault.Refuse("the document %s is not %s's", known.ID, req.Name).WithHint("leave the name out, or see that agent's with `handoff chain %s`", req.Name)
	case !files.Exists(known.Dir):
		return relocate(ctx, d, req, known, file)
	case req.Lane != "" && req.Lane != known.Lane:
		return nil, fault.Refuse("the document %s is for the lane %s", known.ID, known.Lane).WithHint("leave --lane out, or see that lane's with `handoff chain %s`", req.Lane)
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
