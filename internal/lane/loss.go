package lane

import (
	"cmp"
	"context"
	"fmt"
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
	built   []string // briefs and ignored build output, which are no loss
}

func noLoss() Loss {
	return Loss{Commits: []string{}, Files: []string{}, Repositories: []string{}, Processes: []string{}}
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

// Remedy says how to bring the lane to where closing loses nothing.
func (l Loss) Remedy(name string) string {
	var steps []string
	if l.Operation != "" {
		steps = append(steps, "finish or abort the "+l.Operation)
	}
	if len(l.Files) > 0 {
		steps = append(steps, "commit, move or delete those files")
	}
	if len(l.Commits) > 0 {
		steps = append(steps, "land the commits with `handoff merge "+name+"`")
	}
	if len(l.Processes) > 0 {
		steps = append(steps, "end what runs there")
	}
	return strings.Join(steps, ", then ")
}

// Loss asks git and the system, and no record of ours, what closing the lane would take away.
// Processes for which leaving holds are left out; it may be nil.
func (s *Set) Loss(ctx context.Context, l Lane, leaving func(proc.Info) bool) (loss Loss, err error) {
	loss = noLoss()
	base, err := s.Integration(ctx)
	if err != nil {
		return loss, err
	}
	if !l.unborn() {
		commits, err := s.git(s.Root).paths(ctx, "log", "-z", "--no-show-signature", "--format=%h %s", base.Commit+".."+l.Head, "--")
		if loss.Commits = append(loss.Commits, commits...); err != nil {
			return loss, refusal(err, "git cannot read the lane %s", l.Name)
		}
	}
	if l.Missing {
		return loss, s.Unlinked(l)
	}
	if loss.changes, err = s.Changes(ctx, l); err != nil {
		return loss, err
	}
	if err := cmp.Or(s.addIgnored(ctx, l, &loss), s.addHidden(ctx, l, &loss.changes), s.addRepositories(ctx, l, &loss)); err != nil {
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
		if leaving == nil || !leaving(p) {
			loss.Processes = append(loss.Processes, fmt.Sprintf("%s (pid %d)", p.Name, p.PID))
		}
	}
	slices.Sort(loss.Processes)
	return loss, nil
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
			loss.Repositories = append(loss.Repositories, filepath.ToSlash(other.Dir[len(l.Dir)+1:])+"/")
		}
	}
	slices.Sort(loss.Repositories)
	loss.Repositories = slices.Compact(loss.Repositories)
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
