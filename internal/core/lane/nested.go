package lane

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
)

// addRepositories adds the repositories inside the checkout at prefix that a close must not pass over.
// Only a submodule, or a clone among build output, is let go, and only if it has no work of its own.
func (r *Repo) addRepositories(ctx context.Context, l Lane, prefix string, inv *inventory, ignored ignoreSet, loss *Loss) {
	for _, name := range slices.Concat(inv.submodules, inv.clones) {
		dir := prefix + name + "/"
		gitDir, common := gitDirsAt(filepath.Join(l.Dir, dir))
		isSubmodule := inv.known.isSubmodule(name)
		fetched := isSubmodule || ignored.looksBuilt(inv.dir, name+"/")
		if !fetched || files.Same(common, r.commonDir) || r.hasOwnWork(ctx, l, dir, gitDir, isSubmodule, loss) {
			loss.Repositories = append(loss.Repositories, dir)
		}
	}
}

// gitDirsAt returns the git directories of the repository whose top is dir, or nothing if its link is broken.
func gitDirsAt(dir string) (gitDir, common string) {
	if w, ok := git.Find(dir); ok && files.Same(w.Root, dir) {
		return w.GitDir, w.CommonDir
	}
	return "", ""
}

// hasOwnWork looks at the repository at prefix, and names its uncommitted files in the loss. One that cannot be read has work.
func (r *Repo) hasOwnWork(ctx context.Context, l Lane, prefix, gitDir string, isSubmodule bool, loss *Loss) bool {
	if gitDir == "" {
		return true
	}
	g := r.git(filepath.Join(l.Dir, prefix)).withoutHooks().offline()
	index, err := g.indexVersions(ctx)
	if err != nil {
		return true
	}
	inv := takeInventory(g.Dir, index)
	work := differing(g.Dir, index, inv.tracked)
	// Filters are commands, and a sandboxed agent can write the settings of a git directory inside the lane.
	if !files.Within(l.Dir, gitDir) {
		if work, err = g.editedFiles(ctx, index, work); err != nil {
			return true
		}
	}
	staged, err := g.stagedFiles(ctx)
	if err != nil {
		return true
	}
	ignored, err := g.findIgnored(ctx, inv.unknown())
	if err != nil {
		return true
	}
	work = append(work, staged...)
	var named []string
	for _, file := range inv.loose {
		switch {
		case !r.blocksClose(l, prefix, file, ignored, false):
		case !ignored[file]:
			work = append(work, file)
		case isSubmodule:
			named = append(named, file)
		}
	}
	for _, file := range slices.Compact(slices.Sorted(slices.Values(append(named, work...)))) {
		loss.Files = append(loss.Files, prefix+file)
	}
	r.addRepositories(ctx, l, prefix, inv, ignored, loss)
	if len(work) > 0 {
		return true
	}
	return !files.Within(l.gitDir, gitDir) && r.hasOwnCommits(ctx, gitDir) // Loss looks at those in the lane's git directory
}

// hasOwnCommits holds for a repository with commits that it did not merely fetch and that no remote has, and for one that cannot be read.
// A tag proves nothing: it may have come from the remote or have been made here.
func (r *Repo) hasOwnCommits(ctx context.Context, gitDir string) bool {
	g := r.gitOnly(gitDir).offline()
	unpushed, err := g.run(ctx, "rev-list", "--all", "--not", "--remotes")
	if err != nil || unpushed == "" {
		return err != nil
	}
	onBranch, err := g.run(ctx, "rev-list", "-1", "--branches", "--glob=refs/stas[h]", "--not", "--remotes")
	if err != nil || onBranch != "" {
		return true
	}
	made, known := g.commitsMadeHere(ctx)
	return !known || slices.ContainsFunc(made, func(commit string) bool { return strings.Contains(unpushed, commit) })
}

// commitsMadeHere returns the commits that HEAD came to by other means than a checkout. Without a reflog they are not known.
func (g gitRunner) commitsMadeHere(ctx context.Context) (commits []string, known bool) {
	moves, err := g.run(ctx, "log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "HEAD", "--")
	for line := range strings.Lines(moves) {
		words := strings.Fields(line)
		if len(words) > 1 && !slices.Contains([]string{"clone:", "checkout:", "reset:"}, words[1]) {
			commits = append(commits, words[0])
		}
	}
	return commits, err == nil && moves != ""
}

// module is a submodule's repository. It lies in the git directory of its worktree, also while it is not checked out.
type module struct{ name, gitDir string }

const modulesFolder = "modules"

func modulesOf(gitDir string) []module {
	if gitDir == "" {
		return nil
	}
	return modulesIn(filepath.Join(gitDir, modulesFolder), "")
}

func modulesIn(dir, prefix string) (found []module) {
	entries, _ := os.ReadDir(dir) // most repositories have no submodules
	for _, entry := range entries {
		at, name := filepath.Join(dir, entry.Name()), path.Join(prefix, entry.Name())
		if !entry.IsDir() {
			continue
		}
		if files.Exists(filepath.Join(at, "HEAD")) && files.Exists(filepath.Join(at, "objects")) {
			found = append(found, module{name, at})
			at = filepath.Join(at, modulesFolder)
		}
		found = append(found, modulesIn(at, name)...)
	}
	return found
}
