package succession

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"handoff/internal/brief/export"
	"handoff/internal/client"
	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
	"handoff/internal/storage/home"
)

// DeliverDocument gives a successor its document, once and in at most room bytes. A session whose prompt names a document
// becomes its successor here. For any other session it is "".
func DeliverDocument(ctx context.Context, o *delivery.Service, clientName string, e client.Event, room int) (string, error) {
	if id := documentIn(e.Prompt); e.Kind == client.Prompted && id != "" {
		named, err := get(o.DB, id)
		if named == nil || named.Author == e.Session {
			return "", err
		}
		if err := delivery.RecordSuccession(o.DB, e.Session, clientName, named.ID); err != nil {
			return "", err
		}
	} else if e.Kind != client.Started {
		return "", nil
	}
	r, err := origin(o.DB, e.Session)
	switch {
	case r == nil || r.Path == "":
		return "", err
	case e.Compacted:
		return fmt.Sprintf("handoff: this session is S%d, and went on from the document %s.", r.Number, r.Path), nil
	}
	result, err := o.DB.Exec("UPDATE successors SET given = 1 WHERE session = ? AND NOT given", e.Session)
	if err != nil {
		return "", err
	}
	if first, err := result.RowsAffected(); first == 0 {
		return "", err
	}
	return r.greeting(ctx, o, e, room)
}

func (r Record) greeting(ctx context.Context, o *delivery.Service, e client.Event, room int) (string, error) {
	document, err := files.ReadText(r.Path)
	if err != nil {
		return "", err
	}
	dir := cmp.Or(e.Dir, r.Dir)
	text := fmt.Sprintf("handoff: you are S%d, and go on from the document below.", r.Number)
	if err := r.checkLane(ctx, o.Home, dir); err != nil {
		text += fmt.Sprintf("\nThe lane check failed: %v. Change no file before you mend that: %s.", err, fault.Of(err).Hint)
	}
	if drift := r.drift(ctx, dir); len(drift) > 0 {
		text += "\nDrift since the document was written, which you must tell the user first: " + strings.Join(drift, " ")
	}
	if a, _ := team.Get(o.DB, r.Scope, r.Agent); a != nil && a.Session.ID != e.Session {
		text += fmt.Sprintf("\nThe name %s and its mail have not moved to you. If the user wants that: handoff claim %[1]s --force", a.Name)
	}
	begins := "## Starting Prompt"
	if strings.Contains(e.Prompt, fmt.Sprintf("%s This is S%d.", continues, r.Number)) { // it has just been given that part
		begins = "\n## Task State"
	}
	text += "\n\n" + strings.TrimSpace(document[max(0, strings.Index(document, begins)):])
	if len(text) <= room {
		return text, nil
	}
	rest := "\n\n[Only this much fits here. Read " + r.Path + " for the rest.]"
	text = strings.ToValidUTF8(text[:max(0, room-len(rest))], "")
	if at := strings.LastIndexByte(text, '\n'); at > len(text)-500 {
		text = text[:max(0, at)]
	}
	return text + rest, nil
}

func (r Record) drift(ctx context.Context, dir string) []string {
	p, err := export.Open(ctx, dir)
	var drift []string
	if err == nil {
		defer p.Close()
		drift, err = p.Drift(ctx, r.Branch, r.Commit)
	}
	if err != nil {
		return []string{"It could not be told: " + err.Error() + "."}
	}
	return drift
}

// checkLane refuses a directory, or a branch in it, that is not the lane's.
func (r Record) checkLane(ctx context.Context, h home.Home, dir string) error {
	root := r.Dir
	if os.Getenv(lane.CheckDisabledVar) == "1" {
		return nil
	}
	if _, ok := git.Find(root); !ok && files.Exists(root) {
		return nil // without git there are no lanes
	}
	if !files.Exists(root) {
		root = dir // the lane may have moved
	}
	set, err := lane.Open(ctx, h, root)
	if err != nil {
		return err
	}
	set.AcceptBranch(r.Lane, r.Branch)
	if v := set.Check(r.Lane, dir, ""); v.Exit != 0 {
		return fault.Refuse("%s", v.Reason).WithHint("%s", v.Remedy)
	}
	return nil
}
