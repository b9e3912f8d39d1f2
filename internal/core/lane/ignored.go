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
		asked["./"+name] = true // Git would take a leading colon for the start of a pathspec's options.
		for dir := path.Dir(strings.TrimSuffix(name, "/")); dir != "." && !asked["./"+dir+"/"]; dir = path.Dir(dir) {
			asked["./"+dir+"/"] = true
		}
	}
	ignored, err := g.checkIgnore(ctx, slices.Sorted(maps.Keys(asked)), "--no-index")
	if err != nil {
		return nil, err
	}
	found := ignoreSet{}
	for _, name := range ignored {
		found[strings.TrimPrefix(name, "./")] = true
	}
	return found, nil
}

// checkIgnore returns those of the names that `git check-ignore`, with these flags, calls ignored.
func (g gitRunner) checkIgnore(ctx context.Context, names []string, flags ...string) ([]string, error) {
	if len(names) == 0 {
		return nil, nil
	}
	var out strings.Builder
	args := slices.Concat([]string{"check-ignore"}, flags, []string{"-z", "--stdin"})
	err := g.pipe(ctx, strings.NewReader(strings.Join(names, "\x00")), &out, args...)
	if err != nil && git.ExitCode(err) != 1 { // Git exits 1 if nothing is ignored.
		return nil, err
	}
	return git.Fields(out.String()), nil
}

// Build output usually has these names. They prove nothing, so such files do not block a close but go to the trash.
var (
	outputEndings = []string{".DS_Store", ".pyc", ".o", ".a", ".so", ".class", ".log", ".tsbuildinfo", ".eslintcache", ".coverage"}
	outputWords   = []string{"vendor", "deps", "build", "dist", "out", "target", "bin", "obj", "coverage"}
	outputFolders = []string{"node_modules", "bower_components", "Pods", "_build", "htmlcov", "__pycache__", "DerivedData", ".build",
		".cache", ".dart_tool", ".gradle", ".next", ".nuxt", ".nox", ".parcel-cache", ".svelte-kit", ".tox", ".turbo", ".zig-cache", "zig-out"}
)

// looksBuilt reports whether an ignored file or folder in root is named like build output, or lies in a folder that is.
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
