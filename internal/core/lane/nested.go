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

// addRepositories adds the repositories inside the checkout at prefix that block a close.
// That is every one but a submodule, or a clone among build output, that has no work of its own.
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

// hasOwnWork looks at the repository at prefix, and adds its uncommitted files to the loss. One that cannot be read has work.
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
	work = append(work, staged...)
	ignored, err := g.findIgnored(ctx, inv.untracked())
	if err != nil {
		return true
	}
	// A submodule's ignored files block a close as the lane's own do, and Force moves them to the trash.
	var ignoredFiles []string
	for _, file := range inv.loose {
		if !r.blocksClose(l, prefix, file, ignored, false) {
			continue
		}
		if !ignored[file] {
			work = append(work, file)
		} else if isSubmodule {
			ignoredFiles = append(ignoredFiles, file)
		}
	}
	for _, file := range sortedUnique(slices.Concat(ignoredFiles, work)) {
		loss.Files = append(loss.Files, prefix+file)
	}
	r.addRepositories(ctx, l, prefix, inv, ignored, loss)
	if len(work) > 0 {
		return true
	}
	// Loss itself looks at the commits of the repositories in the lane's git directory.
	return !files.Within(l.gitDir, gitDir) && r.hasOwnCommits(ctx, gitDir)
}

// hasOwnCommits reports whether a repository has commits that it did not merely fetch and that no remote has.
// One that cannot be read has. A tag proves nothing: it may have come from the remote or have been made here.
func (r *Repo) hasOwnCommits(ctx context.Context, gitDir string) bool {
	g := r.gitOnly(gitDir).offline()
	unpushed, err := g.run(ctx, "rev-list", "--all", "--not", "--remotes")
	if err != nil {
		return true
	}
	if unpushed == "" {
		return false
	}
	// The brackets keep git from reading refs/stash as a folder.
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

func modulesIn(dir, prefix string) []module {
	var found []module
	entries, _ := os.ReadDir(dir) // Most repositories have no submodules.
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
