package trash

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
)

// RestoreResult is what Restore did.
type RestoreResult struct {
	ID       string   `json:"id"`
	To       string   `json:"to"`
	Restored []string `json:"restored"`
	GitTo    string   `json:"git_to"`     // where the part from the git directory went, if there was one
	InTheWay []string `json:"in_the_way"` // these stay in the trash, since something else has their place
}

// Restore moves an entry's files back to where they were, or into the folder to. It never overwrites anything.
func (b Bin) Restore(e Entry, to string) (RestoreResult, error) {
	r := RestoreResult{ID: e.ID, To: to, Restored: []string{}, InTheWay: []string{}}
	if to == "" {
		r.To = e.From
	}
	if r.To == "" {
		return r, fault.Refuse("the entry %s has no folder to go back to", e.ID).WithHint("name one: `%s --to DIR`", RestoreCommand(e.ID))
	}
	lock, err := b.open()
	if err != nil {
		return r, err
	}
	defer lock.Close()
	err = r.restoreAll(e, to == "")
	refresh(&e)
	if err != nil {
		return r, fault.Refuse("cannot restore all of %s: %w", e.ID, err).WithHint("the rest is still in the trash; mend that, or add `--to DIR`")
	}
	return r, nil
}

func (r *RestoreResult) restoreAll(e Entry, toOrigin bool) error {
	if err := r.merge(filepath.Join(e.Dir, Files), r.To, ""); err != nil {
		return err
	}
	return r.restoreGit(e, toOrigin)
}

// merge moves what is in the folder dir of from to the same place in to.
func (r *RestoreResult) merge(from, to, dir string) error {
	entries, err := os.ReadDir(filepath.Join(from, dir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(to, dir), 0o755); err != nil {
		return err
	}
	makeWritable(filepath.Join(from, dir))
	for _, entry := range entries {
		if err := r.restoreOne(from, to, path.Join(dir, entry.Name()), entry); err != nil {
			return err
		}
	}
	return nil
}

// restoreOne moves the file or folder of this name, unless something else has its place.
func (r *RestoreResult) restoreOne(from, to, name string, entry fs.DirEntry) error {
	source, target := filepath.Join(from, name), filepath.Join(to, name)
	there, err := os.Lstat(target)
	if errors.Is(err, fs.ErrNotExist) {
		if err := move(source, target); err != nil {
			return err
		}
		r.Restored = append(r.Restored, shown(name, entry))
		return nil
	}
	if err != nil {
		return err
	}
	// Two repositories must not be mixed, so a .git comes back whole or not at all.
	if entry.IsDir() && there.IsDir() && entry.Name() != ".git" {
		err := r.merge(from, to, name)
		_ = os.Remove(source) // This fails, as it should, while the folder holds something.
		return err
	}
	if isCopy(source, target) {
		r.Restored = append(r.Restored, name)
		return os.Remove(source)
	}
	r.InTheWay = append(r.InTheWay, shown(name, entry))
	return nil
}

func shown(name string, entry fs.DirEntry) string {
	if entry.IsDir() {
		return name + "/"
	}
	return name
}

// isCopy is true for two separate files with the same content, or two links to the same place.
func isCopy(a, b string) bool {
	if files.Same(filepath.Dir(a), filepath.Dir(b)) {
		return false
	}
	first, firstErr := os.Readlink(a)
	second, secondErr := os.Readlink(b)
	if firstErr == nil || secondErr == nil {
		return first == second
	}
	return files.Equal(a, b)
}

// restoreGit puts the part from the git directory back there if it has room, and otherwise in a folder of its own among the files.
func (r *RestoreResult) restoreGit(e Entry, toOrigin bool) error {
	from := filepath.Join(e.Dir, Git)
	entries, _ := os.ReadDir(from) // most entries have no such part
	if len(entries) == 0 {
		return nil
	}
	hasRoom := toOrigin && files.Exists(e.GitDir)
	for _, entry := range entries {
		hasRoom = hasRoom && !files.Exists(filepath.Join(e.GitDir, entry.Name()))
	}
	r.GitTo = e.GitDir
	if !hasRoom {
		r.GitTo = filepath.Join(r.To, "restored-git-"+e.ID)
	}
	var inner RestoreResult
	err := inner.merge(from, r.GitTo, "")
	for _, name := range inner.InTheWay {
		r.InTheWay = append(r.InTheWay, gitPrefix+name)
	}
	return err
}

// move makes target appear whole, also on another file system.
func move(source, target string) error {
	if os.Rename(source, target) == nil {
		return nil
	}
	partial := filepath.Join(filepath.Dir(target), ".restoring.handoff-tmp")
	if err := removeTree(partial); err != nil {
		return err
	}
	if err := copyTree(source, partial); err != nil {
		return errors.Join(err, removeTree(partial))
	}
	if files.Exists(target) {
		return errors.Join(fmt.Errorf("%s has appeared meanwhile", target), removeTree(partial))
	}
	if files.Exists(partial) { // a socket or a pipe is not copied
		if err := os.Rename(partial, target); err != nil {
			return err
		}
	}
	return removeTree(source)
}
