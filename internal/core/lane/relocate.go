package lane

import (
	"bytes"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"handoff/internal/platform/files"
)

// relocation turns paths in the main worktree into the same paths in another. A link, a script or an editable install
// that still led to the main worktree would have the other run the main worktree's code in place of its own.
type relocation struct {
	from, to string
	paths    *regexp.Regexp
}

func newRelocation(from, to string) relocation {
	const rest = `[^\s"':;,]*`
	return relocation{from, to, regexp.MustCompile(regexp.QuoteMeta(from) + rest + "|/" + rest)}
}

// path relocates an absolute path that leads into the main worktree, however it is spelled.
func (r relocation) path(absolute string) (string, bool) {
	if !filepath.IsAbs(absolute) {
		return absolute, false
	}
	// The nearest root decides, since a lane may lie in a folder of the main worktree.
	for dir := filepath.Clean(absolute); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if files.Same(dir, r.to) {
			break
		}
		if files.Same(dir, r.from) {
			return r.to + strings.TrimPrefix(filepath.Clean(absolute), dir), true
		}
	}
	return absolute, false
}

// text relocates every such path in a file's content.
func (r relocation) text(data []byte) []byte {
	return r.paths.ReplaceAllFunc(data, func(found []byte) []byte {
		moved, ok := r.path(string(found))
		if ok && bytes.HasSuffix(found, []byte("/")) {
			moved += "/"
		}
		return []byte(moved)
	})
}

// link returns the target for the copy of the link at name, a path from the worktree's root.
func (r relocation) link(name, target string) string {
	absolute := target
	if !filepath.IsAbs(target) {
		if filepath.IsLocal(filepath.Join(filepath.Dir(name), target)) {
			return target
		}
		absolute = filepath.Join(r.from, filepath.Dir(name), target)
	}
	if moved, ok := r.path(absolute); ok {
		return moved
	}
	return target
}

// holdsInstallPaths reports whether installers write into such a file where an environment or its sources are.
// Those are launchers, activation scripts, and the records of editable installs.
func holdsInstallPaths(name string) bool {
	return slices.Contains([]string{"bin", ".bin", "Scripts", "site-packages"}, path.Base(path.Dir(name))) ||
		slices.Contains([]string{".pth", ".egg-link"}, path.Ext(name)) ||
		slices.Contains([]string{"pyvenv.cfg", "direct_url.json"}, path.Base(name))
}

// importRoots returns the folders of the other worktree that stand for the main worktree's editable installs in a Python environment.
func (r relocation) importRoots(environment string) []string {
	var roots []string
	sites, _ := filepath.Glob(filepath.Join(globQuote(environment), "lib", "*", "site-packages"))
	for _, site := range append(sites, filepath.Join(environment, "Lib", "site-packages")) {
		entries, _ := os.ReadDir(site) // Only one of the two layouts exists.
		for _, entry := range entries {
			// A path file lists import roots, and a finder lists the packages themselves.
			isFinder := strings.Contains(entry.Name(), "editable") && path.Ext(entry.Name()) == ".py"
			if !isFinder && path.Ext(entry.Name()) != ".pth" {
				continue
			}
			text, _ := files.ReadText(filepath.Join(site, entry.Name())) // Python cannot read it either.
			for _, found := range r.paths.FindAllString(text, -1) {
				root, ok := r.path(found)
				if isFinder && root != r.to {
					root = filepath.Dir(root)
				}
				if ok && !slices.Contains(roots, root) {
					roots = append(roots, root)
				}
			}
		}
	}
	return roots
}

func globQuote(path string) string {
	return strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]").Replace(path)
}
