package succession

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"handoff/internal/brief/export"
	"handoff/internal/client"
	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/core/lineage"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/home"
)

// DeliverDocument returns a successor's document, once and in at most room bytes. A session whose prompt names a document
// becomes its successor here. For any other session it returns "".
func DeliverDocument(ctx context.Context, s *delivery.Service, clientName string, e client.Event, room int) (string, error) {
	id := documentIn(e.Prompt)
	switch {
	case e.Kind == client.Prompted && id != "":
		named, err := lineage.Get(s.DB, id)
		if err != nil {
			return "", fmt.Errorf("find the document %s: %w", id, err)
		}
		if named == nil || named.Author == e.Session {
			return "", nil
		}
		if err := lineage.AddSuccessor(s.DB, lineage.Successor{Session: e.Session, Client: clientName, Document: id}); err != nil {
			return "", fmt.Errorf("record the successor of the document %s: %w", id, err)
		}
	case e.Kind != client.Started:
		return "", nil
	}
	origin, err := lineage.OriginOf(s.DB, e.Session)
	switch {
	case err != nil:
		return "", fmt.Errorf("find the session's document: %w", err)
	case origin == nil || origin.Path == "":
		return "", nil
	case e.Compacted:
		return fmt.Sprintf("handoff: this session is S%d, and went on from the document %s.", origin.Number, origin.Path), nil
	}
	isFirst, err := lineage.MarkGiven(s.DB, e.Session)
	if err != nil {
		return "", fmt.Errorf("mark the document %s as given: %w", origin.ID, err)
	}
	if !isFirst {
		return "", nil
	}
	document, err := files.ReadText(origin.Path)
	if err != nil {
		return "", err
	}
	text := preface(ctx, s, origin.Record, e) + "\n\n" + unseenPart(document, origin.Number, e.Prompt)
	return cutToRoom(text, origin.Path, room), nil
}

// preface tells a successor who it is, and what is no longer as its document says.
func preface(ctx context.Context, s *delivery.Service, record lineage.Record, e client.Event) string {
	dir := cmp.Or(e.Dir, record.Dir)
	text := fmt.Sprintf("handoff: you are S%d, and go on from the document below.", record.Number)
	if err := checkLane(ctx, s.Home, proc.Environ(ctx), record, dir); err != nil {
		text += fmt.Sprintf("\nThe lane check failed: %v. Change no file before you mend that: %s.", err, fault.Of(err).Hint)
	}
	if drift := driftSince(ctx, s.Home, record, dir); len(drift) > 0 {
		text += "\nDrift since the document was written, which you must tell the user first: " + strings.Join(drift, " ")
	}
	if a, _ := team.Get(s.DB, record.Scope, record.Agent); a != nil && a.Session.ID != e.Session {
		text += fmt.Sprintf("\nThe name %s and its mail have not moved to you. If the user wants that: handoff claim %[1]s --force", a.Name)
	}
	return text
}

// unseenPart drops a document's front matter, and also its Starting Prompt if the session has just been given that.
func unseenPart(document string, number int, prompt string) string {
	start := "## Starting Prompt"
	if strings.Contains(prompt, fmt.Sprintf("%s This is S%d.", continueMark, number)) {
		start = "\n## Task State"
	}
	return strings.TrimSpace(document[max(0, strings.Index(document, start)):])
}

// cutToRoom shortens a text to room bytes, at a line's end if one is near, and says where the rest is.
func cutToRoom(text, path string, room int) string {
	if len(text) <= room {
		return text
	}
	const near = 500
	rest := "\n\n[Only this much fits here. Read " + path + " for the rest.]"
	text = strings.ToValidUTF8(text[:max(0, room-len(rest))], "")
	if at := strings.LastIndexByte(text, '\n'); at > len(text)-near {
		text = text[:max(0, at)]
	}
	return text + rest
}

// driftSince describes what has changed in git since a document was written.
func driftSince(ctx context.Context, h home.Home, record lineage.Record, dir string) []string {
	unknown := func(err error) []string { return []string{"It could not be told: " + err.Error() + "."} }
	p, err := export.Open(ctx, h, dir)
	if err != nil {
		return unknown(err)
	}
	defer p.Close()
	drift, err := p.Drift(ctx, record.Branch, record.Commit)
	if err != nil {
		return unknown(err)
	}
	return drift
}

// checkLane refuses a directory, or a branch in it, that does not belong to a document's lane.
func checkLane(ctx context.Context, h home.Home, env proc.Env, record lineage.Record, dir string) error {
	if env.Get(lane.CheckDisabledVar) == "1" {
		return nil
	}
	root := record.Dir
	if !files.Exists(root) {
		root = dir // The lane may have moved.
	} else if _, inGit := git.Find(root); !inGit {
		return nil // Without git there are no lanes.
	}
	repo, err := lane.Open(ctx, h, root)
	if err != nil {
		return err
	}
	repo.AcceptBranch(record.Lane, record.Branch)
	if result := repo.Check(record.Lane, dir, ""); result.Exit != 0 {
		return fault.Refuse("%s", result.Reason).WithHint("%s", result.Remedy)
	}
	return nil
}
