package lane

import (
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
	"handoff/internal/storage/trash"
)

// version is a file as the index or a commit has it.
type version struct {
	mode, id string
	commit   string // empty in the index
	unmerged bool
	flagged  bool // marked assume-unchanged or skip-worktree
	sparse   bool // marked skip-worktree
}

// versions maps each path to what git has of it.
type versions map[string][]version

func (all versions) has(name, id string) bool {
	return slices.ContainsFunc(all[name], func(v version) bool { return v.id == id })
}

func (all versions) isSubmodule(name string) bool {
	return slices.ContainsFunc(all[name], func(v version) bool { return v.mode == git.ModeSubmodule })
}

// withoutHooks returns git that runs neither hooks nor a file monitor, which a repository inside a lane could name.
func (g gitRunner) withoutHooks() gitRunner {
	g.flags = slices.Concat(g.flags, []string{"-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false"})
	return g
}

// offline returns git that fetches nothing, as a partial clone would by a command that its own settings name.
func (g gitRunner) offline() gitRunner { return g.with("GIT_ALLOW_PROTOCOL=none") }

// gitOnly is git in a git directory whose working tree may be gone.
func (r *Repo) gitOnly(gitDir string) gitRunner {
	return r.git(gitDir).with("GIT_DIR="+gitDir, "GIT_WORK_TREE="+gitDir).withoutHooks()
}

func (g gitRunner) indexVersions(ctx context.Context) (versions, error) {
	rows, err := g.paths(ctx, "ls-files", "-z", "-v", "--stage")
	all := versions{}
	for _, row := range rows {
		facts, name, _ := strings.Cut(row, "\t")
		if f := strings.Fields(facts); len(f) == 4 {
			all[name] = append(all[name], version{mode: f[1], id: f[2], unmerged: f[3] != "0", flagged: strings.ContainsAny(f[0], "hsS"), sparse: strings.EqualFold(f[0], "s")})
		}
	}
	return all, err
}

func (g gitRunner) commitVersions(ctx context.Context, commits ...string) (versions, error) {
	all := versions{}
	for _, commit := range commits {
		rows, err := g.paths(ctx, "ls-tree", "-r", "-z", "--full-tree", commit)
		if err != nil {
			return all, err
		}
		for _, row := range rows {
			facts, name, _ := strings.Cut(row, "\t")
			if f := strings.Fields(facts); len(f) == 3 && !all.has(name, f[2]) {
				all[name] = append(all[name], version{mode: f[0], id: f[2], commit: commit})
			}
		}
	}
	return all, nil
}

// inventory is what lies in a working tree. It is read from the disk, since settings and index flags hide files from git status.
type inventory struct {
	dir        string
	known      versions
	tracked    []string
	loose      []string // the other files and links; a folder that cannot be read ends in a slash
	caches     []string // proved by their own mark; a folder ends in a slash
	submodules []string // those that are checked out
	clones     []string // all other repositories

	parents map[string]bool // the folders that hold known files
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

// addCache leaves out a cache with a repository in it, such as a dependency that somebody is mending.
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
		clone, _ := filepath.Rel(inv.dir, filepath.Dir(at)) // the walk began beneath inv.dir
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
		if err != nil || want.IsDir() || files.Real(filepath.Dir(inv.full(name))) != filepath.Join(files.Real(inv.dir), path.Dir(name)) {
			continue
		}
		inv.tracked = append(inv.tracked, name)
		inv.loose = slices.DeleteFunc(inv.loose, func(other string) bool {
			info, err := os.Lstat(inv.full(other))
			return err == nil && os.SameFile(want, info)
		})
	}
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

func isRepository(dir string) bool {
	_, linked := git.Link(dir)
	return linked || files.Exists(filepath.Join(dir, ".git", "HEAD"))
}

// isStored reports whether the file holds one of these versions byte for byte, or with every line end as on Windows.
func isStored(file string, stored []version) bool {
	info, err := os.Lstat(file)
	if err != nil || len(stored) == 0 {
		return false
	}
	matches := func(size int64, content io.Reader) bool {
		id := blobID(len(stored[0].id), size, content)
		return slices.ContainsFunc(stored, func(v version) bool { return v.id == id })
	}
	if target, err := os.Readlink(file); err == nil {
		return matches(int64(len(target)), strings.NewReader(target))
	}
	if !info.Mode().IsRegular() {
		return false
	}
	if info.Size() > 1<<20 {
		f, err := os.Open(file)
		if err != nil {
			return false
		}
		defer f.Close()
		return matches(info.Size(), f)
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return false
	}
	if matches(int64(len(data)), bytes.NewReader(data)) {
		return true
	}
	unix := bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	allConverted := len(data)-len(unix) == bytes.Count(data, []byte("\n"))
	return allConverted && matches(int64(len(unix)), bytes.NewReader(unix))
}

// blobID returns the id that git gives this content in a repository whose ids have that many digits, or "".
func blobID(digits int, size int64, content io.Reader) string {
	sum := sha1.New()
	if digits == 2*sha256.Size {
		sum = sha256.New()
	}
	fmt.Fprintf(sum, "blob %d\x00", size)
	if _, err := io.Copy(sum, content); err != nil {
		return ""
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// differing returns those of the named files that exist and do not hold a known version. It reads every one.
func differing(dir string, known versions, names []string) (differ []string) {
	for _, name := range names {
		file := filepath.Join(dir, name)
		if info, err := os.Lstat(file); err == nil && !info.IsDir() && !isStored(file, known[name]) {
			differ = append(differ, name)
		}
	}
	return differ
}

// editedFiles is differing without the files that git's filters, such as LFS, turn into a known version.
func (g gitRunner) editedFiles(ctx context.Context, known versions, names []string) (edits []string, err error) {
	var filtered []string
	for _, name := range differing(g.Dir, known, names) {
		if info, err := os.Lstat(filepath.Join(g.Dir, name)); err == nil && info.Mode().IsRegular() {
			filtered = append(filtered, name)
		} else {
			edits = append(edits, name)
		}
	}
	for batch := range slices.Chunk(filtered, 100) {
		out, err := g.run(ctx, slices.Concat([]string{"-c", "core.safecrlf=false", "hash-object", "--"}, batch)...)
		if err != nil {
			return nil, err
		}
		for i, id := range strings.Fields(out) {
			if !known.has(batch[i], id) {
				edits = append(edits, batch[i])
			}
		}
	}
	return edits, nil
}

// isCheckout reports whether checking out one of these committed versions would write the file exactly as it is.
// That git calls a file unchanged is not enough: a filter may strip things from it, as from a notebook.
func (g gitRunner) isCheckout(ctx context.Context, name string, stored []version) bool {
	file := filepath.Join(g.Dir, name)
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() {
		return false
	}
	want := files.Digest(file)
	return slices.ContainsFunc(stored, func(v version) bool {
		sum := sha256.New()
		return g.stream(ctx, sum, "cat-file", "--filters", v.commit+":"+name) == nil && string(sum.Sum(nil)) == want
	})
}

// stream runs a command whose output may be large or binary.
func (g gitRunner) stream(ctx context.Context, out io.Writer, args ...string) error {
	return g.Pipe(ctx, nil, out, slices.Concat(g.flags, args)...)
}
