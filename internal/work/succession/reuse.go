package succession

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"handoff/internal/brief"
	"handoff/internal/core/delivery"
	"handoff/internal/core/lineage"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
)

// reuse takes a document as it stands, by its id or its path.
func reuse(ctx context.Context, r *delivery.Request, options WriteOptions) (*Handoff, error) {
	known, err := lineage.Get(r.DB, options.Document)
	if err != nil {
		return nil, fmt.Errorf("find the document %s: %w", options.Document, err)
	}
	if known != nil {
		return reuseStored(ctx, r, options, known)
	}
	file, err := readDocumentFile(options.Document)
	switch {
	case err != nil && mail.IsID(options.Document):
		return nil, fault.Refuse("there is no document %s", options.Document).WithHint("see their ids with `handoff chain`")
	case err != nil:
		return nil, fault.Refuse("cannot read --document: %w", err).WithHint("check the path, or give an id that `handoff chain` shows")
	}
	idInName := strings.TrimSuffix(strings.TrimPrefix(filepath.Base(file.path), filePrefix), ".md")
	original, err := lineage.Get(r.DB, cmp.Or(file.id, idInName))
	if err != nil {
		return nil, fmt.Errorf("find the original of %s: %w", file.path, err)
	}
	if original != nil {
		if stored, err := readDocumentFile(original.Path); err == nil && stored.text == file.text {
			return reuseStored(ctx, r, options, original)
		}
	}
	return adopt(ctx, r, options, file, original)
}

// adopt clears a file of secrets and stores it as a new document. original is the document that it is an edited copy of, or nil.
func adopt(
	ctx context.Context, r *delivery.Request, options WriteOptions, file *documentFile, original *lineage.Document,
) (*Handoff, error) {
	if file.isEmpty() {
		return nil, fault.Refuse("the document %s is empty", file.path).WithHint("write one with `handoff next`")
	}
	if name, ok := strings.CutPrefix(strings.TrimSuffix(filepath.Base(file.path), ".md"), "session-handoff-"); ok {
		options.Lane = cmp.Or(options.Lane, name)
	}
	h, err := begin(ctx, r, options)
	if err != nil {
		return nil, err
	}
	intent := file.intent()
	h.Number, h.Summary = max(2, file.Number), summary(intent.Task)
	h.Text = brief.Clean(file.text) + "\n"
	h.Prompt = shortPrompt(h.Record) + "\n\n" + intent.Task
	if original != nil && file.id != "" {
		h.Text = strings.ReplaceAll(h.Text, original.Path, h.Path)
		h.Prompt = strings.ReplaceAll(intent.Task, original.Path, h.Path)
		h.Summary, h.Branch, h.Commit = original.Summary, original.Branch, original.Commit
		_, intent.Task, _ = strings.Cut(intent.Task, "\n") // The first line only names the document.
	}
	if options.DryRun {
		return h, nil
	}
	return h, h.save(r.DB, intent)
}

// reuseStored returns a stored document, unless the options contradict it.
func reuseStored(ctx context.Context, r *delivery.Request, options WriteOptions, known *lineage.Document) (*Handoff, error) {
	file, err := readDocumentFile(known.Path)
	switch {
	case known.Path == "":
		return nil, fault.Refuse("%s is an imported link, which has no text", known.ID).
			WithHint("give the old document's path, or write a new one with `handoff next`")
	case err != nil:
		return nil, fault.Refuse("the document %s is gone: %w", known.ID, err).WithHint("write a new one with `handoff next`")
	case options.Name != "" && !team.Same(options.Name, known.Agent):
		return nil, fault.Refuse("the document %s is not %s's", known.ID, options.Name).
			WithHint("leave the name out, or see that agent's with `handoff chain %s`", options.Name)
	case !files.Exists(known.Dir):
		return relocate(ctx, r, options, known, file)
	case options.Lane != "" && options.Lane != known.Lane:
		return nil, fault.Refuse("the document %s is for the lane %s", known.ID, known.Lane).
			WithHint("leave --lane out, or see that lane's with `handoff chain %s`", options.Lane)
	}
	h := &Handoff{Record: known.Record, Prompt: file.Text[brief.StartingPrompt], Text: file.text,
		Remarks: []string{}, from: known.Dir, dryRun: options.DryRun}
	inItsScope := *r
	inItsScope.Scope = known.Scope
	if h.predecessor, err = findPredecessor(ctx, &inItsScope, known.Agent, known.Author, known.Dir); err != nil {
		return nil, err
	}
	if h.predecessor.self {
		h.from = r.Dir
	}
	return h, nil
}
