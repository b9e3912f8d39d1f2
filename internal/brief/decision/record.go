package decision

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/storage/project"
)

// Record adds a decision to the journal at root, cleared of secrets, and returns it with its id and date.
// Title and Context are required; Decision defaults to the title and Status to accepted.
// The warnings are for the user, and none of them kept the decision from being recorded.
func Record(root string, draft Decision) (d Decision, warnings []string, err error) {
	draft, err = complete(draft, time.Now())
	if err != nil {
		return Decision{}, nil, err
	}
	d = draft.redacted()
	if !slices.Equal(encode(d), encode(draft)) {
		warnings = append(warnings, "a secret was left out, since decisions are meant to be committed")
	}
	var older Decision
	if d.Supersedes != "" {
		all, _ := Load(root)
		if older, err = Find(all, d.Supersedes); err != nil {
			warnings = append(warnings, fmt.Sprintf("%v, so none was marked as superseded", err))
		} else {
			d.Supersedes = older.ID
		}
	}
	if d, err = create(root, d); err != nil {
		return Decision{}, nil, err
	}
	// A file in another worktree is never written. The new decision's link is enough for Load.
	if older.ID != "" && older.Worktree == "" {
		if err := supersede(older.path); err != nil {
			warnings = append(warnings, fmt.Sprintf("%s counts as superseded, but its file was left as it is: %v", older.ID, err))
		}
	}
	return d, warnings, nil
}

// complete tidies a draft, fills in its defaults and refuses one that Load could not read.
func complete(d Decision, now time.Time) (Decision, error) {
	isUTF8 := true
	d = d.mapText(func(text string) string {
		text = files.Text([]byte(text))
		isUTF8 = isUTF8 && utf8.ValidString(text)
		return strings.TrimSpace(text)
	})
	d.Decision = cmp.Or(d.Decision, d.Title)
	d.Tags = splitTags(d.Tags)
	d.Alternatives = slices.DeleteFunc(d.Alternatives, func(text string) bool { return text == "" })
	d.Date = now.UTC().Format(dateLayout)
	d.SupersededBy, d.Worktree = nil, ""
	switch {
	case !isUTF8:
		return Decision{}, fault.Refuse("the decision is not UTF-8 text").WithHint("set your terminal to UTF-8, or convert the text with iconv")
	case d.Title == "" || d.Context == "":
		return Decision{}, fault.Refuse("a decision needs a title and a context").
			WithHint(`run handoff decide "What was decided" --context "Why"`)
	case len(encode(d)) > maxFile/2:
		return Decision{}, fault.Refuse("the decision is longer than 512 KiB").
			WithHint("put the detail in a file of the project, and name that file")
	}
	status, err := ParseStatus(cmp.Or(d.Status, Accepted))
	if err != nil {
		return Decision{}, err
	}
	d.Status = status
	return d, nil
}

// create gives a decision an id that no file at root has, and writes it.
func create(root string, d Decision) (Decision, error) {
	if err := project.Prepare(root); err != nil {
		return Decision{}, err
	}
	if err := os.MkdirAll(journalDir(root), 0o750); err != nil {
		return Decision{}, project.Unwritable(err)
	}
	for {
		d.ID = newID()
		d.path = filepath.Join(journalDir(root), d.ID+".yaml")
		if !files.Exists(d.path) {
			break
		}
	}
	if err := files.Write(d.path, encode(d), 0o644); err != nil {
		return Decision{}, project.Unwritable(err)
	}
	return d, nil
}

// newID is random, so that worktrees need not agree on one. It starts with a letter, so YAML never reads a number.
func newID() string {
	for {
		if id := strings.ToLower(rand.Text()[:8]); id[0] >= 'a' {
			return id
		}
	}
}

// supersede changes the status in a decision's file.
func supersede(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	edited, err := markSuperseded(data)
	if err != nil {
		return err
	}
	return files.Write(path, edited, 0o644)
}
