package lane

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/proc"
)

// Loss is what closing a lane would take away.
type Loss struct {
	Commits      []string `json:"commits"`      // not on the integration branch
	Files        []string `json:"files"`        // uncommitted, or ignored and not as in the main worktree
	Repositories []string `json:"repositories"` // inside the lane, with work of their own, which not even Force passes over
	Operation    string   `json:"operation"`    // an unfinished merge or rebase
	Processes    []string `json:"processes"`

	changes Changes
	private map[string]bool // files that must not be put under a ref: ignored ones, and those that were hidden from git
	landed  bool            // it has commits that the integration branch has only in another form
	tips    []string        // commits under refs that only this worktree has
}

func noLoss() Loss {
	return Loss{Commits: []string{}, Files: []string{}, Repositories: []string{}, Processes: []string{}, private: map[string]bool{}}
}

// Lines describes the loss, and is empty if there is none.
func (l Loss) Lines() (lines []string) {
	for _, part := range []struct {
		what  string
		items []string
	}{{"unmerged commits", l.Commits}, {"files that are in no commit", l.Files}, {"repositories with work of their own", l.Repositories},
		{"unfinished", strings.Fields(l.Operation)}, {"running there", l.Processes}} {
		if len(part.items) > 0 {
			lines = append(lines, part.what+": "+Abbreviate(part.items))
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
func (r *Repo) Loss(ctx context.Context, l Lane, leaving func(proc.Info) bool) (loss Loss, err error) {
	loss = noLoss()
	if err := r.checkNotLost(l); err != nil {
		return loss, err
	}
	if err := r.addCommits(ctx, l, &loss); err != nil {
		return loss, gitRefusal(err, "git cannot read the lane %s", l.Name)
	}
	if !l.Missing {
		if err := r.addFiles(ctx, l, &loss); err != nil {
			return loss, gitRefusal(err, "git cannot read the lane %s", l.Name)
		}
		loss.Operation, loss.Processes = l.operation(), runningIn(ctx, l.Dir, leaving)
	}
	for _, module := range modulesOf(l.gitDir) {
		if r.hasOwnCommits(ctx, module.gitDir) {
			loss.Repositories = append(loss.Repositories, module.name+"/")
		}
	}
	slices.Sort(loss.Repositories)
	loss.Repositories = slices.Compact(loss.Repositories)
	return loss, ctx.Err()
}

// checkNotLost refuses a lane that git calls missing although its files still exist.
func (r *Repo) checkNotLost(l Lane) error {
	if err := r.CheckLinked(l); err != nil || !l.Missing {
		return err
	}
	if entries, _ := os.ReadDir(l.Dir); len(entries) > 0 && !isRepository(l.Dir) {
		return fault.Refuse("git has lost the lane %s, since %s has no .git", l.Name, l.Dir).
			WithHint("move that folder away, or run `%s`", plain.Shell("git", "-C", r.Root, "worktree", "repair"))
	}
	return nil
}

func (r *Repo) addCommits(ctx context.Context, l Lane, loss *Loss) error {
	base, err := r.Integration(ctx)
	if err != nil || l.isUnborn() {
		return err
	}
	g := r.git(r.Root)
	own, err := g.commitsOnlyIn(ctx, base.Commit, l.Head)
	if err != nil {
		return err
	}
	waiting, err := g.notLanded(ctx, own, base.Commit)
	if err != nil {
		return err
	}
	loss.landed = len(waiting) < len(own)
	if loss.tips = r.ownTips(ctx, l); len(loss.tips) > 0 {
		more, err := g.commitsOnlyIn(ctx, base.Commit, append([]string{"^" + l.Head}, loss.tips...)...)
		if err != nil {
			return err
		}
		waiting = append(waiting, more...)
	}
	for _, c := range slices.Backward(waiting) {
		loss.Commits = append(loss.Commits, c.title)
	}
	return nil
}

// ownTips returns the commits that only the worktree points at: by refs of its own, or as the start of a rebase.
func (r *Repo) ownTips(ctx context.Context, l Lane) []string {
	if l.gitDir == "" {
		return nil
	}
	refs, _ := r.gitOnly(l.gitDir).run(ctx, "for-each-ref", "--format=%(objectname)", "refs/worktree") // a half-made worktree has none
	return append(strings.Fields(refs), l.rebaseNote("orig-head")...)
}

// rebaseNote returns the words in one of the files that git keeps on an unfinished rebase.
func (l Lane) rebaseNote(name string) (words []string) {
	for _, dir := range []string{"rebase-merge", "rebase-apply"} {
		data, _ := os.ReadFile(filepath.Join(l.gitDir, dir, name)) // at most one of the two exists
		words = append(words, strings.Fields(string(data))...)
	}
	return words
}

// addFiles starts from git status, and adds what that does not show.
func (r *Repo) addFiles(ctx context.Context, l Lane, loss *Loss) (err error) {
	if loss.changes, err = r.Changes(ctx, l); err != nil {
		return err
	}
	c, g := &loss.changes, r.git(l.Dir).withoutHooks()
	// A name that ends in a slash is another repository, which the inventory finds too.
	c.Work = slices.DeleteFunc(c.Work, func(file string) bool { return strings.HasSuffix(file, "/") })
	shown := setOf(slices.Concat(c.Work, c.Decisions, c.Ours))
	index, err := g.indexVersions(ctx)
	if err != nil {
		return err
	}
	inv := takeInventory(l.Dir, index)
	hidden, err := g.editedFiles(ctx, index, slices.DeleteFunc(inv.tracked, func(file string) bool { return shown[file] }))
	if err != nil {
		return err
	}
	ignored, err := g.findIgnored(ctx, inv.unknown())
	if err != nil {
		return err
	}
	included, err := r.included(ctx, l.Dir)
	if err != nil {
		return err
	}
	wanted := setOf(included)
	for _, file := range inv.loose {
		if !shown[file] && r.blocksClose(l, "", file, ignored, wanted[file]) {
			hidden = append(hidden, file)
		}
	}
	for _, file := range hidden {
		c.add(l.Dir, file)
		loss.private[file] = true
	}
	loss.Files = append(loss.Files, c.Work...)
	// A decision moves to the main worktree, unless that has another version of it.
	for _, file := range c.Decisions {
		if files.Exists(filepath.Join(r.Root, file)) && !r.sameInMain(l, file) {
			loss.Files = append(loss.Files, file)
		}
	}
	r.addRepositories(ctx, l, "", inv, ignored, loss)
	return nil
}

// unknown names what git does not track, with a slash after each repository.
func (inv *inventory) unknown() []string {
	names := slices.Clone(inv.loose)
	for _, clone := range inv.clones {
		names = append(names, clone+"/")
	}
	return names
}

// blocksClose decides whether an untracked file of the checkout at prefix is a reason to keep the lane. What is not goes to the trash.
func (r *Repo) blocksClose(l Lane, prefix, file string, ignored ignoreSet, included bool) bool {
	info, err := os.Lstat(filepath.Join(l.Dir, prefix, file))
	if err != nil {
		return false
	}
	if !info.IsDir() && !info.Mode().IsRegular() {
		return !ignored[file] && info.Mode()&os.ModeSymlink != 0
	}
	if !ignored[file] {
		return true
	}
	if !included && ignored.looksBuilt(filepath.Join(l.Dir, prefix), file) {
		return false
	}
	return !isOurs(l.Dir, prefix+file) && !r.sameInMain(l, prefix+file)
}

func runningIn(ctx context.Context, dir string, leaving func(proc.Info) bool) []string {
	names := []string{}
	running, err := proc.WorkingIn(ctx, dir)
	if err != nil {
		names = append(names, "not known, since lsof failed: "+err.Error())
	}
	for _, p := range running {
		if leaving == nil || !leaving(p) {
			names = append(names, fmt.Sprintf("%s (pid %d)", p.Name, p.PID))
		}
	}
	slices.Sort(names)
	return names
}
