package lane

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
	"handoff/internal/storage/trash"
)

const modulesFile = ".gitmodules"

// submodule is a submodule of one checkout, and the commit that is recorded for it.
type submodule struct{ name, path, commit string }

// checkouts returns the folders of all worktrees, the main one first.
func (r *Repo) checkouts() []string {
	dirs := []string{r.Root}
	for _, l := range r.Lanes {
		if !l.Missing && l.Dir != r.Root {
			dirs = append(dirs, l.Dir)
		}
	}
	return dirs
}

// submodulesOf lists the submodules in the index of the checkout at dir.
func (r *Repo) submodulesOf(ctx context.Context, dir string) ([]submodule, error) {
	if !files.Exists(filepath.Join(dir, modulesFile)) {
		return nil, nil
	}
	settings, err := r.git(dir).paths(ctx, "config", "-z", "--file", modulesFile, "--get-regexp", `^submodule\..*\.path$`)
	if git.ExitCode(err) == 1 {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	names := map[string]string{}
	for _, setting := range settings {
		key, path, _ := strings.Cut(setting, "\n")
		names[path] = strings.TrimSuffix(strings.TrimPrefix(key, "submodule."), ".path")
	}
	rows, err := r.git(dir).paths(ctx, "ls-files", "--stage", "-z")
	var all []submodule
	for _, row := range rows {
		meta, path, _ := strings.Cut(row, "\t")
		if rest, ok := strings.CutPrefix(meta, git.ModeSubmodule+" "); ok && names[path] != "" {
			commit, _, _ := strings.Cut(rest, " ")
			all = append(all, submodule{names[path], path, commit})
		}
	}
	return all, err
}

func isCheckedOut(dir string) bool { return files.Exists(filepath.Join(dir, ".git")) }

// copiesIn returns the folders in which the other checkouts have this submodule.
func (m submodule) copiesIn(checkouts []string, own string) []string {
	var copies []string
	for _, checkout := range checkouts {
		if dir := filepath.Join(checkout, m.path); checkout != own && isCheckedOut(dir) {
			copies = append(copies, dir)
		}
	}
	return copies
}

// withCommit returns the first of the repositories that has the commit, or "".
func (r *Repo) withCommit(ctx context.Context, repositories []string, commit string) string {
	for _, dir := range repositories {
		g := r.git(dir)
		if !isCheckedOut(dir) {
			g = r.gitOnly(dir)
		}
		if id, _ := g.Resolve(ctx, commit+"^{commit}"); id != "" {
			return dir
		}
	}
	return ""
}

// leftoverModules returns the submodule repositories of lanes whose folders are gone, in the git directory or in the trash.
// A branch may record a commit that was made in one of them.
func (r *Repo) leftoverModules() []string {
	var modules []module
	for _, l := range r.Lanes {
		if l.Missing {
			modules = append(modules, modulesOf(l.gitDir)...)
		}
	}
	entries, _ := r.trashBin().List() // If the trash cannot be read, the commit is fetched from the remote.
	for _, entry := range entries {
		modules = append(modules, modulesOf(filepath.Join(entry.Dir, trash.Git))...)
	}
	var dirs []string
	for _, m := range modules {
		dirs = append(dirs, m.gitDir)
	}
	return dirs
}

// fillSubmodules checks out the empty submodules of the checkout at dir, and theirs, at their recorded commits.
func (r *Repo) fillSubmodules(ctx context.Context, dir string, checkouts []string) error {
	all, err := r.submodulesOf(ctx, dir)
	if err != nil {
		return gitRefusal(err, "git cannot list the submodules in %s", dir)
	}
	for _, m := range all {
		if err := r.fillSubmodule(ctx, dir, m, m.copiesIn(checkouts, dir)); err != nil {
			return err
		}
	}
	return nil
}

// fillSubmodule clones from one of the copies if it can. That needs no network, and finds commits that were never pushed.
// A submodule that the owner has not initialised stays empty, and so does one outside a sparse checkout.
func (r *Repo) fillSubmodule(ctx context.Context, dir string, m submodule, copies []string) error {
	target := filepath.Join(dir, m.path)
	if !files.Exists(target) {
		return nil
	}
	if !isCheckedOut(target) {
		if err := r.cloneSubmodule(ctx, dir, m, copies); err != nil {
			return gitRefusal(err, "git cannot check out the submodule %s at %s", m.path, ShortCommit(m.commit))
		}
	}
	return r.fillSubmodules(ctx, target, copies)
}

func (r *Repo) cloneSubmodule(ctx context.Context, dir string, m submodule, copies []string) error {
	g := r.git(dir)
	var origin, source string
	if len(copies) > 0 {
		origin, _ = r.git(copies[0]).run(ctx, "config", "remote.origin.url") // The copy may have no origin.
		source = r.withCommit(ctx, copies, m.commit)
		if source == "" {
			source = r.withCommit(ctx, r.leftoverModules(), m.commit)
		}
		g = g.withSettings("submodule."+m.name+".active=true", "submodule."+m.name+".url="+cmp.Or(source, origin))
	}
	if source != "" {
		g = g.withSettings("protocol.file.allow=always")
	}
	update := []string{"--literal-pathspecs", "submodule", "--quiet", "update", "--checkout", "--no-recommend-shallow", "--", m.path}
	if err := r.runLocked(ctx, addingLock, g, update...); err != nil {
		return err
	}
	if source == "" {
		return nil
	}
	return r.adoptOrigin(ctx, filepath.Join(dir, m.path), source, origin)
}

// adoptOrigin makes a clone of source look like one of source's own origin, so that fetch and push go where the user expects.
func (r *Repo) adoptOrigin(ctx context.Context, clone, source, origin string) error {
	if origin == "" {
		return nil
	}
	if _, err := r.git(clone).run(ctx, "config", "remote.origin.url", origin); err != nil {
		return err
	}
	// The source's own branches get a name of their own, which shows that their commits are safe elsewhere.
	_, err := r.git(clone).run(ctx, "-c", "protocol.file.allow=always", "fetch", "--quiet", "--prune", "--no-recurse-submodules",
		"--", source, "+refs/heads/*:refs/remotes/main-worktree/*", "+refs/remotes/origin/*:refs/remotes/origin/*")
	return err
}

// followFile, in a worktree's git directory, names the commit that a merge began at, until the submodules have followed it.
const followFile = "handoff-submodules-from"

// followPendingSubmodules moves the submodules of a worktree that a merge has changed.
// One that cannot be moved stays as it is, and gets a notice.
func (r *Repo) followPendingSubmodules(ctx context.Context, w git.Worktree) {
	note := filepath.Join(w.GitDir, followFile)
	from, err := os.ReadFile(note)
	if err != nil {
		return
	}
	if err := r.followSubmodules(ctx, w.Root, string(from), r.checkouts()); err != nil {
		r.Notices = append(r.Notices, "A submodule in "+w.Root+" was left as it was; run `git submodule update` there. "+err.Error())
	}
	if ctx.Err() == nil {
		_ = os.Remove(note) // Following again would change nothing.
	}
}

// followSubmodules brings the submodules that changed since the commit from to their recorded commits. One that was moved
// by hand stays where it is, and git refuses to overwrite an edit.
func (r *Repo) followSubmodules(ctx context.Context, dir, from string, checkouts []string) error {
	all, err := r.submodulesOf(ctx, dir)
	if err != nil {
		return err
	}
	for _, m := range all {
		was, err := r.git(dir).Resolve(ctx, from+":"+m.path)
		if err != nil {
			return err
		}
		target, copies := filepath.Join(dir, m.path), m.copiesIn(checkouts, dir)
		switch {
		case was == m.commit:
		case isCheckedOut(target):
			err = r.moveSubmodule(ctx, target, was, m.commit, copies)
		case was == "":
			err = r.fillSubmodule(ctx, dir, m, copies)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// moveSubmodule brings the submodule at dir from one recorded commit to the next, and then its own submodules.
func (r *Repo) moveSubmodule(ctx context.Context, dir, from, to string, copies []string) error {
	g := r.git(dir)
	// The commit may exist only in a lane, which is about to be closed.
	if source := r.withCommit(ctx, slices.Concat([]string{dir}, copies, r.leftoverModules()), to); source != dir {
		fetchCtx, cancel := context.WithTimeout(ctx, fetchTime)
		defer cancel()
		if _, err := g.run(fetchCtx, "fetch", "--quiet", "--no-recurse-submodules", "--", cmp.Or(source, "origin"), to); err != nil {
			return err
		}
	}
	head, err := g.Resolve(ctx, "HEAD")
	if err != nil {
		return err
	}
	if head != from && head != to {
		return nil // Somebody has moved it by hand.
	}
	if head == from {
		g.Shielded = true
		err := r.runLocked(context.WithoutCancel(ctx), mergingLock, g, "checkout", "--quiet", "--no-overwrite-ignore", "--detach", to)
		if err != nil {
			return err
		}
	}
	return r.followSubmodules(ctx, dir, from, copies)
}
