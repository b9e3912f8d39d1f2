package lane

import (
	"context"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
)

// ignoreSet holds the ignored files, and the ignored folders with a slash at their end.
type ignoreSet map[string]bool

// findIgnored tells which of the names, and of the folders above them, match an ignore rule. Being tracked makes no difference.
func (g gitRunner) findIgnored(ctx context.Context, names []string) (ignoreSet, error) {
	asked := map[string]bool{}
	for _, name := range names {
		asked["./"+name] = true // a leading colon would otherwise be read as magic
		for dir := path.Dir(strings.TrimSuffix(name, "/")); dir != "." && !asked["./"+dir+"/"]; dir = path.Dir(dir) {
			asked["./"+dir+"/"] = true
		}
	}
	found := ignoreSet{}
	if len(asked) == 0 {
		return found, nil
	}
	var out strings.Builder
	input := strings.NewReader(strings.Join(slices.Sorted(maps.Keys(asked)), "\x00"))
	err := g.Pipe(ctx, input, &out, slices.Concat(g.flags, []string{"check-ignore", "--no-index", "-z", "--stdin"})...)
	if err != nil && git.ExitCode(err) != 1 { // it exits 1 if nothing is ignored
		return nil, err
	}
	for _, name := range git.Fields(out.String()) {
		found[strings.TrimPrefix(name, "./")] = true
	}
	return found, nil
}

// Names that build output usually has. They prove nothing, so such files do not hold up a close but go to the trash.
var (
	outputEndings = []string{".DS_Store", ".pyc", ".o", ".a", ".so", ".class", ".log", ".tsbuildinfo", ".eslintcache", ".coverage"}
	outputWords   = []string{"vendor", "deps", "build", "dist", "out", "target", "bin", "obj", "coverage"}
	outputFolders = []string{"node_modules", "bower_components", "Pods", "_build", "htmlcov", "__pycache__", "DerivedData", ".build", ".cache",
		".dart_tool", ".gradle", ".next", ".nuxt", ".nox", ".parcel-cache", ".svelte-kit", ".tox", ".turbo", ".zig-cache", "zig-out"}
)

// looksBuilt holds for an ignored file or folder in root that is named like build output, or lies in a folder that is.
// An everyday word counts only if git ignores that very folder: notes/out is a part of the notes.
func (ignored ignoreSet) looksBuilt(root, name string) bool {
	if !ignored[name] {
		return false
	}
	if slices.Contains(outputEndings, path.Ext(name)) {
		return true
	}
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		base := path.Base(dir)
		outermost := ignored[dir+"/"] && !ignored[path.Dir(dir)+"/"]
		if outermost && slices.Contains(outputWords, base) {
			return true
		}
		if slices.Contains(outputFolders, base) || path.Ext(base) == ".egg-info" {
			return true
		}
		if files.Exists(filepath.Join(root, dir, "CACHEDIR.TAG")) || files.Exists(filepath.Join(root, dir, "pyvenv.cfg")) {
			return true
		}
	}
	return false
}

// sameInMain reports whether the main worktree has a file's content too, and not merely by a link into the lane.
func (r *Repo) sameInMain(l Lane, file string) bool {
	main := filepath.Join(r.Root, file)
	return files.Equal(filepath.Join(l.Dir, file), main) && !files.Within(l.Dir, main)
}
