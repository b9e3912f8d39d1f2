package decision

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
	"unicode/utf8"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
	"handoff/internal/platform/redact"
	"handoff/internal/storage/config"
	"handoff/internal/storage/project"
)

// maxFile keeps a stray large file from slowing every session's start.
const maxFile = 1 << 20

func journalDir(root string) string { return filepath.Join(root, project.Folder, "decisions") }

// withSiblings returns root, then the same folder in each other worktree of its repository.
func withSiblings(root string) []string {
	roots := []string{root}
	if w, ok := git.Find(root); ok {
		if rel, err := filepath.Rel(w.Root, files.Real(root)); err == nil {
			for _, sibling := range w.Siblings() {
				roots = append(roots, filepath.Join(sibling, rel))
			}
		}
	}
	return roots
}

// Load returns the decisions of the project at root and of its sibling worktrees, oldest first and cleared of secrets, and
// a problem for each file that cannot be read. Where several worktrees have a file, the copy at root counts. It starts no process.
func Load(root string) (all []Decision, problems []error) {
	read, byID := map[string]bool{}, map[string]int{}
	for i, at := range withSiblings(root) {
		names, err := list(journalDir(at))
		if err != nil {
			problems = append(problems, err)
		}
		for _, name := range names {
			if read[name] {
				continue
			}
			read[name] = true
			d, err := readFile(filepath.Join(journalDir(at), name))
			if i > 0 {
				d.Worktree = at
			}
			switch first, taken := byID[d.ID]; {
			case err != nil:
				problems = append(problems, err)
			case !taken:
				byID[d.ID], all = len(all), append(all, d)
			case all[first].Worktree == d.Worktree:
				problems = append(problems, fmt.Errorf("%s: the id %s is already that of %s; give it another", d.path, d.ID, filepath.Base(all[first].path)))
			}
		}
	}
	problems = append(problems, link(all)...)
	slices.SortFunc(all, func(a, b Decision) int { return cmp.Or(cmp.Compare(a.Date, b.Date), cmp.Compare(a.ID, b.ID)) })
	return all, problems
}

// list names the decision files in dir. Hidden files are an editor's or the system's.
func list(dir string) (names []string, err error) {
	if err := config.RefuseLinks(filepath.Dir(dir), dir); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	for _, entry := range entries {
		name := strings.TrimSuffix(strings.ToLower(entry.Name()), ".txt") // Notepad adds it
		if ext := filepath.Ext(name); (ext == ".yaml" || ext == ".yml") && name[0] != '.' {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

func readFile(path string) (Decision, error) {
	if err := config.RefuseLinks(path); err != nil {
		return Decision{}, err
	}
	if info, err := os.Lstat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > maxFile) {
		return Decision{}, fmt.Errorf("%s: not a text file of at most 1 MiB", path)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return Decision{}, err
	}
	name := filepath.Base(path)
	d, err := parse(strings.TrimSuffix(name, filepath.Ext(name)), data)
	if err != nil {
		return Decision{}, fmt.Errorf("%s: %s", path, redact.Text(err.Error())) // it may quote a value
	}
	d.path = path
	return d.redacted(), nil
}

// Record adds a decision to the journal at root, cleared of secrets, and returns it with its id and date.
// Title and Context are required; Decision defaults to the title and Status to accepted.
// The warnings are for the user, and none of them kept the decision from being recorded.
func Record(root string, draft Decision) (d Decision, warnings []string, err error) {
	if draft, err = complete(draft); err != nil {
		return d, nil, err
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
	if err := project.Prepare(root); err != nil {
		return d, nil, err
	}
	for d.path == "" || files.Exists(d.path) {
		d.ID = newID()
		d.path = filepath.Join(journalDir(root), d.ID+".yaml")
	}
	err = os.MkdirAll(journalDir(root), 0o750)
	if err == nil {
		err = files.Write(d.path, encode(d), 0o644)
	}
	if err != nil {
		return d, nil, project.Unwritable(err)
	}
	if older.ID != "" && older.Worktree == "" {
		if err := supersede(older.path); err != nil {
			warnings = append(warnings, fmt.Sprintf("%s counts as superseded, but its file was left as it is: %v", older.ID, err))
		}
	}
	return d, warnings, nil
}

// complete tidies a draft, fills in its defaults and refuses one that Load could not read.
func complete(d Decision) (_ Decision, err error) {
	readable := true
	d = d.mapText(func(text string) string {
		text = files.Text([]byte(text))
		readable = readable && utf8.ValidString(text)
		return strings.TrimSpace(text)
	})
	d.Decision, d.Tags = cmp.Or(d.Decision, d.Title), splitTags(d.Tags)
	d.Alternatives = slices.DeleteFunc(d.Alternatives, func(text string) bool { return text == "" })
	d.Date, d.SupersededBy, d.Worktree, d.path = time.Now().UTC().Format(stamp), nil, "", ""
	switch {
	case !readable:
		return d, fault.Refuse("the decision is not UTF-8 text").WithHint("set your terminal to UTF-8, or convert the text with iconv")
	case d.Title == "" || d.Context == "":
		return d, fault.Refuse("a decision needs a title and a context").WithHint(`run handoff decide "What was decided" --context "Why"`)
	case len(encode(d)) > maxFile/2:
		return d, fault.Refuse("the decision is longer than 512 KiB").WithHint("put the detail in a file of the project, and name that file")
	}
	d.Status, err = ParseStatus(cmp.Or(d.Status, Accepted))
	return d, err
}

// newID is random, so that worktrees need not agree on one. It starts with a letter, so YAML never reads a number.
func newID() string {
	for {
		if id := strings.ToLower(rand.Text()[:8]); id[0] >= 'a' {
			return id
		}
	}
}

func supersede(path string) error {
	data, err := os.ReadFile(path)
	if err == nil {
		data, err = markSuperseded(data)
	}
	if err != nil {
		return err
	}
	return files.Write(path, data, 0o644)
}
