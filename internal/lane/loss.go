package lane

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/files"
	"handoff/internal/proc"
)

// Loss is what closing a lane would take away.
type Loss struct {
	Commits      []string `json:"commits"`      // not on the integration branch
	Files        []string `json:"files"`        // uncommitted, or ignored and not as in the main worktree
	Repositories []string `json:"repositories"` // inside the lane, with work of their own, which we cannot save
	Operation    string   `json:"operation"`    // an unfinished merge or rebase
	Processes    []string `json:"processes"`

	changes Changes
}

// Lines describes the loss, and is empty if there is none.
func (l Loss) Lines() (lines []string) {
	for _, part := range []struct {
		what  string
		items []string
	}{{"unmerged commits", l.Commits}, {"files that are in no commit", l.Files}, {"repositories with work of their own", l.Repositories},
		{"unfinished", strings.Fields(l.Operation)}, {"running there", l.Processes}} {
		if len(part.items) > 0 {
			lines = append(lines, part.what+": "+Some(part.items))
		}
	}
	return lines
}

// Loss asks git and the system, and no record of ours, what closing the lane would take away.
func (s *Set) Loss(ctx context.Context, l Lane) (loss Loss, err error) {
	loss = Loss{Commits: []string{}, Files: []string{}, Repositories: []string{}, Processes: []string{}}
	base, err := s.Integration(ctx)
	if err != nil {
		return loss, err
	}
	if !l.unborn() {
		if loss.Commits, err = s.git(s.Root).paths(ctx, "log", "-z", "--no-show-signature", "--format=%h %s", base.Commit+".."+l.Head, "--"); err != nil {
			return loss, refusal(err, "git cannot read the lane %s", l.Name)
		}
	}
	if l.Missing {
		return loss, nil
	}
	if loss.changes, err = s.Changes(ctx, l); err != nil {
		return loss, err
	}
	if err := cmp.Or(s.addIgnored(ctx, l, &loss.changes), s.addHidden(ctx, l, &loss.changes), s.addRepositories(ctx, l, &loss)); err != nil {
		return loss, refusal(err, "git cannot read the lane %s", l.Name)
	}
	loss.Files, loss.Operation = append(loss.Files, loss.changes.Work...), l.operation()
	// A decision moves to the main worktree, unless that has another version of it.
	for _, file := range loss.changes.Decisions {
		if files.Exists(filepath.Join(s.Root, file)) && !s.sameInMain(l, file) {
			loss.Files = append(loss.Files, file)
		}
	}
	running, err := proc.Within(ctx, l.Dir)
	if err != nil {
		loss.Processes = []string{"not known, since lsof failed: " + err.Error()}
	}
	for _, p := range running {
		loss.Processes = append(loss.Processes, fmt.Sprintf("%s (pid %d)", p.Name, p.PID))
	}
	slices.Sort(loss.Processes)
	return loss, nil
}

// addIgnored adds the ignored files that a person may have written, such as .env. A folder that is ignored as a whole
// is taken for build output, but for what .worktreeinclude lists and for decisions.
func (s *Set) addIgnored(ctx context.Context, l Lane, c *Changes) error {
	in := s.git(l.Dir)
	entries, err := in.paths(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored=matching", "--ignore-submodules=all")
	if err != nil {
		return err
	}
	ignored, err := s.included(ctx, l.Dir)
	decisions, decisionsErr := in.paths(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", ".handoff/decisions")
	for _, entry := range entries {
		litter := slices.Contains([]string{".DS_Store", ".pyc", ".o", ".a", ".so", ".class", ".log", ".swp", ".tsbuildinfo", ".eslintcache", ".coverage"}, path.Ext(entry))
		if file, ok := strings.CutPrefix(entry, "!! "); ok && !litter && !strings.HasSuffix(file, "/") {
			ignored = append(ignored, file)
		}
	}
	for _, file := range slices.Compact(slices.Sorted(slices.Values(append(ignored, decisions...)))) {
		if !s.sameInMain(l, file) {
			c.add(file)
		}
	}
	return cmp.Or(err, decisionsErr)
}

// addHidden adds the edits to files that are marked assume-unchanged or skip-worktree.
func (s *Set) addHidden(ctx context.Context, l Lane, c *Changes) error {
	in := s.git(l.Dir)
	entries, err := in.paths(ctx, "ls-files", "-z", "-v", "--stage")
	for _, entry := range entries {
		facts, file, _ := strings.Cut(entry, "\t")
		if !strings.ContainsAny(entry[:1], "hsS") || !files.Exists(filepath.Join(l.Dir, file)) {
			continue
		}
		if id, err := in.run(ctx, "hash-object", "--", file); err == nil && !strings.Contains(facts, id) {
			c.Work, c.hidden = append(c.Work, file), append(c.hidden, file)
		}
	}
	return err
}

func (s *Set) sameInMain(l Lane, file string) bool {
	read := func(dir string) ([]byte, error) {
		if target, err := os.Readlink(filepath.Join(dir, file)); err == nil {
			return []byte("link to " + target), nil
		}
		return os.ReadFile(filepath.Join(dir, file))
	}
	main, err := read(s.Root)
	if err != nil {
		return false
	}
	own, err := read(l.Dir)
	return err == nil && bytes.Equal(main, own)
}

// addRepositories adds clones and worktrees that were put in the lane, and submodules with work that is nowhere else.
func (s *Set) addRepositories(ctx context.Context, l Lane, loss *Loss) error {
	loss.changes.Work = slices.DeleteFunc(loss.changes.Work, func(file string) bool {
		if strings.HasSuffix(file, "/") {
			loss.Repositories = append(loss.Repositories, file)
		}
		return strings.HasSuffix(file, "/")
	})
	for _, other := range s.Lanes {
		if other.Dir != l.Dir && !other.Missing && files.Within(l.Dir, other.Dir) {
			loss.Repositories = append(loss.Repositories, other.Dir)
		}
	}
	entries, err := s.git(l.Dir).paths(ctx, "ls-files", "-z", "--stage")
	for _, entry := range entries {
		_, dir, _ := strings.Cut(entry, "\t")
		if !strings.HasPrefix(entry, "160000 ") || !files.Exists(filepath.Join(l.Dir, dir, ".git")) {
			continue
		}
		in := s.git(filepath.Join(l.Dir, dir))
		dirty, statusErr := in.run(ctx, "status", "--porcelain")
		unpushed, logErr := in.run(ctx, "rev-list", "-1", "--all", "--not", "--remotes", "--tags")
		if dirty+unpushed != "" || statusErr != nil || logErr != nil {
			loss.Repositories = append(loss.Repositories, dir+"/")
		}
	}
	return err
}
