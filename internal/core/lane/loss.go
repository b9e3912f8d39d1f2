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
	// Commits are those that the integration branch lacks.
	Commits []string `json:"commits"`
	// Files are uncommitted, or ignored and not as in the main worktree.
	Files []string `json:"files"`
	// Repositories lie inside the lane and have work of their own. Not even Force closes a lane with any.
	Repositories []string `json:"repositories"`
	// Operation is an unfinished merge or rebase.
	Operation string   `json:"operation"`
	Processes []string `json:"processes"`

	changes Changes
	private map[string]bool // These files must not be put under a ref: they are ignored, or were hidden from git.
	landed  bool            // The integration branch has some of the lane's commits only in another form.
	tips    []string        // Only this worktree points at these commits.
}

func noLoss() Loss {
	return Loss{Commits: []string{}, Files: []string{}, Repositories: []string{}, Processes: []string{}, private: map[string]bool{}}
}

// HasWork reports whether commits or files would be lost.
func (l Loss) HasWork() bool { return len(l.Commits)+len(l.Files) > 0 }

// Lines describes the loss, and is empty if there is none.
func (l Loss) Lines() []string {
	var lines []string
	add := func(what string, items []string) {
		if len(items) > 0 {
			lines = append(lines, what+": "+Abbreviate(items))
		}
	}
	add("unmerged commits", l.Commits)
	add("files that are in no commit", l.Files)
	add("repositories with work of their own", l.Repositories)
	add("unfinished", strings.Fields(l.Operation))
	add("running there", l.Processes)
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

// Loss finds out what closing the lane would take away. It asks git and the system, and trusts no record of handoff's.
// The function isLeaving, which may be nil, names processes that are about to end and do not count.
func (r *Repo) Loss(ctx context.Context, l Lane, isLeaving func(proc.Info) bool) (Loss, error) {
	loss := noLoss()
	if err := r.checkNotLost(l); err != nil {
		return loss, err
	}
	if err := r.addCommits(ctx, l, &loss); err != nil {
		return loss, unreadable(err, l)
	}
	if !l.Missing {
		if err := r.addFiles(ctx, l, &loss); err != nil {
			return loss, unreadable(err, l)
		}
		loss.Operation, loss.Processes = l.operation(), runningIn(ctx, l.Dir, isLeaving)
	}
	for _, m := range modulesOf(l.gitDir) {
		if r.hasOwnCommits(ctx, m.gitDir) {
			loss.Repositories = append(loss.Repositories, m.name+"/")
		}
	}
	slices.Sort(loss.Repositories)
	loss.Repositories = slices.Compact(loss.Repositories)
	return loss, ctx.Err()
}

// checkNotLost refuses a lane that git calls missing although its files still exist.
func (r *Repo) checkNotLost(l Lane) error {
	if err := r.CheckLinked(l); err != nil {
		return err
	}
	if !l.Missing {
		return nil
	}
	if entries, _ := os.ReadDir(l.Dir); len(entries) > 0 && !isRepository(l.Dir) {
		return fault.Refuse("git has lost the lane %s, since %s has no .git", l.Name, l.Dir).
			WithHint("move that folder away, or run `%s`", plain.Shell("git", "-C", r.Root, "worktree", "repair"))
	}
	return nil
}

// addCommits adds the lane's commits that have not landed in any form, the newest first.
func (r *Repo) addCommits(ctx context.Context, l Lane, loss *Loss) error {
	base, err := r.Integration(ctx)
	if err != nil {
		return err
	}
	if l.isUnborn() {
		return nil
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
	loss.tips = r.ownTips(ctx, l)
	if len(loss.tips) > 0 {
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
	tips, _ := r.gitOnly(l.gitDir).run(ctx, "for-each-ref", "--format=%(objectname)", "refs/worktree") // A half-made worktree has none.
	return append(strings.Fields(tips), l.rebaseNote("orig-head")...)
}

// rebaseNote returns the words in one of the files that git keeps on an unfinished rebase.
func (l Lane) rebaseNote(name string) []string {
	var words []string
	for _, dir := range []string{"rebase-merge", "rebase-apply"} {
		data, _ := os.ReadFile(filepath.Join(l.gitDir, dir, name)) // At most one of the two folders exists.
		words = append(words, strings.Fields(string(data))...)
	}
	return words
}

// addFiles adds the files and repositories that are in no commit. It starts from git status, and adds what that does not show.
func (r *Repo) addFiles(ctx context.Context, l Lane, loss *Loss) error {
	changes, err := r.Changes(ctx, l)
	if err != nil {
		return err
	}
	changes.Work = slices.DeleteFunc(changes.Work, isNestedRepository) // The inventory finds those too.
	g := r.git(l.Dir).withoutHooks()
	index, err := g.indexVersions(ctx)
	if err != nil {
		return err
	}
	inv := takeInventory(l.Dir, index)
	ignored, err := g.findIgnored(ctx, inv.untracked())
	if err != nil {
		return err
	}
	hidden, err := r.hiddenFiles(ctx, l, inv, ignored, setOf(changes.all()))
	if err != nil {
		return err
	}
	for _, file := range hidden {
		changes.add(l.Dir, file)
		loss.private[file] = true
	}
	loss.changes = changes
	loss.Files = append(loss.Files, changes.Work...)
	// A decision moves to the main worktree, unless that has another version of it.
	for _, file := range changes.Decisions {
		if files.Exists(filepath.Join(r.Root, file)) && !r.sameInMain(l, file) {
			loss.Files = append(loss.Files, file)
		}
	}
	r.addRepositories(ctx, l, "", inv, ignored, loss)
	return nil
}

// hiddenFiles returns the edits and the untracked files that block a close although git status has not shown them.
func (r *Repo) hiddenFiles(ctx context.Context, l Lane, inv *inventory, ignored ignoreSet, shown map[string]bool) ([]string, error) {
	hidden, err := r.git(l.Dir).withoutHooks().editedFiles(ctx, inv.known, without(inv.tracked, shown))
	if err != nil {
		return nil, err
	}
	included, err := r.included(ctx, l.Dir)
	if err != nil {
		return nil, err
	}
	isIncluded := setOf(included)
	for _, file := range without(inv.loose, shown) {
		if r.blocksClose(l, "", file, ignored, isIncluded[file]) {
			hidden = append(hidden, file)
		}
	}
	return hidden, nil
}

// blocksClose decides whether an untracked file of the checkout at prefix is a reason to keep the lane. Any other goes to the trash.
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

// runningIn describes the processes that work in dir. A failure to list them is described too, so that it blocks a close.
func runningIn(ctx context.Context, dir string, isLeaving func(proc.Info) bool) []string {
	names := []string{}
	running, err := proc.WorkingIn(ctx, dir)
	if err != nil {
		names = append(names, "not known, since lsof failed: "+err.Error())
	}
	for _, p := range running {
		if isLeaving == nil || !isLeaving(p) {
			names = append(names, fmt.Sprintf("%s (pid %d)", p.Name, p.PID))
		}
	}
	slices.Sort(names)
	return names
}
