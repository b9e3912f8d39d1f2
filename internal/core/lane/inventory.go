package lane

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
	"handoff/internal/storage/trash"
)

// inventory is what lies in a working tree. It is read from the disk, since settings and index flags hide files from git status.
type inventory struct {
	dir   string
	known versions
	// tracked are the files and links of which git has a version.
	tracked []string
	// loose are the other files and links. A folder that cannot be read is among them, with a slash at its end.
	loose []string
	// caches are proved by their own mark. A folder ends in a slash.
	caches []string
	// submodules are those that are checked out.
	submodules []string
	// clones are all other repositories.
	clones []string
	// parents are the folders that hold known files.
	parents map[string]bool
}

func takeInventory(dir string, known versions) *inventory {
	inv := &inventory{dir: dir, known: known, parents: map[string]bool{".": true}}
	for name := range known {
		for parent := path.Dir(name); !inv.parents[parent]; parent = path.Dir(parent) {
			inv.parents[parent] = true
		}
	}
	inv.walk(".")
	inv.matchSpellings()
	return inv
}

func (inv *inventory) full(name string) string { return filepath.Join(inv.dir, name) }

// untracked names what git does not track, apart from caches, with a slash after each repository.
func (inv *inventory) untracked() []string {
	names := slices.Clone(inv.loose)
	for _, clone := range inv.clones {
		names = append(names, clone+"/")
	}
	return names
}

func (inv *inventory) walk(dir string) {
	entries, err := os.ReadDir(inv.full(dir))
	if err != nil {
		inv.loose = append(inv.loose, dir+"/")
		return
	}
	var generated []string
	if !inv.parents[dir] {
		var whole bool
		if whole, generated = trash.Cache(inv.full(dir)); whole {
			inv.addCache(dir, true)
			return
		}
	}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		switch {
		case name == ".git":
		case slices.Contains(generated, entry.Name()):
			inv.addCache(name, entry.IsDir())
		case !entry.IsDir() && len(inv.known[name]) > 0:
			inv.tracked = append(inv.tracked, name)
		case !entry.IsDir():
			inv.loose = append(inv.loose, name)
		case !isRepository(inv.full(name)):
			inv.walk(name)
		case inv.known.isSubmodule(name):
			inv.submodules = append(inv.submodules, name)
		default:
			inv.clones = append(inv.clones, name)
		}
	}
}

// addCache does not count a folder as a cache if a repository lies in it, such as a dependency that somebody is working on.
func (inv *inventory) addCache(name string, isDir bool) {
	if !isDir {
		inv.caches = append(inv.caches, name)
		return
	}
	before := len(inv.clones)
	_ = filepath.WalkDir(inv.full(name), func(at string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != ".git" || !isRepository(filepath.Dir(at)) {
			return nil
		}
		clone, _ := filepath.Rel(inv.dir, filepath.Dir(at)) // The walk began beneath inv.dir.
		inv.clones = append(inv.clones, filepath.ToSlash(clone))
		return fs.SkipDir
	})
	if len(inv.clones) == before {
		inv.caches = append(inv.caches, name+"/")
	}
}

// matchSpellings finds the known files that the file system lists in another letter case or Unicode form.
func (inv *inventory) matchSpellings() {
	seen := setOf(inv.tracked)
	for name, stored := range inv.known {
		if seen[name] || len(stored) == 0 {
			continue
		}
		want, err := os.Lstat(inv.full(name))
		if err != nil || want.IsDir() || inv.isBehindLink(name) {
			continue
		}
		inv.tracked = append(inv.tracked, name)
		inv.loose = slices.DeleteFunc(inv.loose, func(other string) bool {
			info, err := os.Lstat(inv.full(other))
			return err == nil && os.SameFile(want, info)
		})
	}
}

// isBehindLink reports whether one of the folders above the file is a link.
func (inv *inventory) isBehindLink(name string) bool {
	return files.Real(filepath.Dir(inv.full(name))) != filepath.Join(files.Real(inv.dir), path.Dir(name))
}

func isRepository(dir string) bool {
	_, linked := git.Link(dir)
	return linked || files.Exists(filepath.Join(dir, ".git", "HEAD"))
}
