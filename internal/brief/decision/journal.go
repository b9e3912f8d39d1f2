package decision

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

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
	worktree, inGit := git.Find(root)
	if !inGit {
		return roots
	}
	rel, err := filepath.Rel(worktree.Root, files.Real(root))
	if err != nil {
		return roots
	}
	for _, sibling := range worktree.Siblings() {
		roots = append(roots, filepath.Join(sibling, rel))
	}
	return roots
}

// Load returns the decisions of the project at root and of its sibling worktrees, oldest first and cleared of secrets, and
// a problem for each file that cannot be read. Where several worktrees have a file, the copy at root counts. It starts no process.
func Load(root string) (all []Decision, problems []error) {
	seenFiles, byID := map[string]bool{}, map[string]Decision{}
	for _, worktree := range withSiblings(root) {
		names, err := listFiles(journalDir(worktree))
		if err != nil {
			problems = append(problems, err)
		}
		for _, name := range names {
			if seenFiles[name] {
				continue
			}
			seenFiles[name] = true
			d, err := readFile(filepath.Join(journalDir(worktree), name))
			if err != nil {
				problems = append(problems, err)
				continue
			}
			if worktree != root {
				d.Worktree = worktree
			}
			first, taken := byID[d.ID]
			if !taken {
				byID[d.ID] = d
				all = append(all, d)
			} else if first.Worktree == d.Worktree {
				problems = append(problems, fmt.Errorf("%s: the id %s is already that of %s; give it another", d.path, d.ID, filepath.Base(first.path)))
			}
		}
	}
	problems = append(problems, applyLinks(all)...)
	slices.SortFunc(all, func(a, b Decision) int { return cmp.Or(cmp.Compare(a.Date, b.Date), cmp.Compare(a.ID, b.ID)) })
	return all, problems
}

// listFiles names the decision files in dir. After an error it still returns those that it found.
func listFiles(dir string) ([]string, error) {
	if err := config.RefuseLinks(filepath.Dir(dir), dir); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	var names []string
	for _, entry := range entries {
		if isDecisionFile(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// isDecisionFile judges a file by its name. Notepad adds .txt to one, and hidden files are an editor's or the system's.
func isDecisionFile(name string) bool {
	ext := filepath.Ext(strings.TrimSuffix(strings.ToLower(name), ".txt"))
	isYAML := ext == ".yaml" || ext == ".yml"
	return isYAML && !strings.HasPrefix(name, ".")
}

func readFile(path string) (Decision, error) {
	if err := config.RefuseLinks(path); err != nil {
		return Decision{}, err
	}
	info, err := os.Lstat(path)
	if err != nil {
		return Decision{}, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxFile {
		return Decision{}, fmt.Errorf("%s: not a text file of at most 1 MiB", path)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return Decision{}, err
	}
	name := filepath.Base(path)
	d, err := parse(strings.TrimSuffix(name, filepath.Ext(name)), data)
	if err != nil {
		return Decision{}, fmt.Errorf("%s: %s", path, redact.Text(err.Error())) // The error may quote a value.
	}
	d.path = path
	return d.redacted(), nil
}
