package lane

import (
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
)

// version is a file as the index or a commit has it.
type version struct {
	mode, id string
	commit   string // It is empty for a version in the index.
	unmerged bool
	flagged  bool // The file is marked assume-unchanged or skip-worktree.
	sparse   bool // The file is marked skip-worktree.
}

// versions maps each path to what git has of it.
type versions map[string][]version

func (all versions) has(name, id string) bool {
	return slices.ContainsFunc(all[name], func(v version) bool { return v.id == id })
}

func (all versions) isSubmodule(name string) bool {
	return slices.ContainsFunc(all[name], func(v version) bool { return v.mode == git.ModeSubmodule })
}

// indexVersions reads the index.
func (g gitRunner) indexVersions(ctx context.Context) (versions, error) {
	rows, err := g.paths(ctx, "ls-files", "-z", "-v", "--stage")
	all := versions{}
	for _, row := range rows {
		meta, name, _ := strings.Cut(row, "\t")
		fields := strings.Fields(meta)
		if len(fields) != 4 {
			continue
		}
		tag, mode, id, stage := fields[0], fields[1], fields[2], fields[3]
		all[name] = append(all[name], version{
			mode: mode, id: id, unmerged: stage != "0", flagged: strings.ContainsAny(tag, "hsS"), sparse: strings.EqualFold(tag, "s"),
		})
	}
	return all, err
}

// commitVersions reads the trees of the commits. After an error, it returns what it has read so far.
func (g gitRunner) commitVersions(ctx context.Context, commits ...string) (versions, error) {
	all := versions{}
	for _, commit := range commits {
		rows, err := g.paths(ctx, "ls-tree", "-r", "-z", "--full-tree", commit)
		if err != nil {
			return all, err
		}
		for _, row := range rows {
			meta, name, _ := strings.Cut(row, "\t")
			if fields := strings.Fields(meta); len(fields) == 3 && !all.has(name, fields[2]) {
				all[name] = append(all[name], version{mode: fields[0], id: fields[2], commit: commit})
			}
		}
	}
	return all, nil
}

// isStored reports whether the file holds one of these versions byte for byte, or with every line end as on Windows.
func isStored(file string, stored []version) bool {
	const largestInMemory = 1 << 20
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
	if info.Size() > largestInMemory {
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
func differing(dir string, known versions, names []string) []string {
	var differ []string
	for _, name := range names {
		file := filepath.Join(dir, name)
		if info, err := os.Lstat(file); err == nil && !info.IsDir() && !isStored(file, known[name]) {
			differ = append(differ, name)
		}
	}
	return differ
}

// editedFiles is differing without the files that git's filters, such as LFS, turn into a known version.
func (g gitRunner) editedFiles(ctx context.Context, known versions, names []string) ([]string, error) {
	var edited, mayBeFiltered []string
	for _, name := range differing(g.Dir, known, names) {
		if isRegularFile(filepath.Join(g.Dir, name)) {
			mayBeFiltered = append(mayBeFiltered, name)
		} else {
			edited = append(edited, name)
		}
	}
	for batch := range slices.Chunk(mayBeFiltered, 100) {
		out, err := g.withSettings("core.safecrlf=false").run(ctx, append([]string{"hash-object", "--"}, batch...)...)
		if err != nil {
			return nil, err
		}
		for i, id := range strings.Fields(out) {
			if !known.has(batch[i], id) {
				edited = append(edited, batch[i])
			}
		}
	}
	return edited, nil
}

// isCheckout reports whether checking out one of these committed versions would write the file exactly as it is.
// That git calls a file unchanged is not enough: a filter may strip things from it, as from a notebook.
func (g gitRunner) isCheckout(ctx context.Context, name string, stored []version) bool {
	file := filepath.Join(g.Dir, name)
	if !isRegularFile(file) {
		return false
	}
	want := files.Digest(file)
	return slices.ContainsFunc(stored, func(v version) bool {
		sum := sha256.New()
		return g.stream(ctx, sum, "cat-file", "--filters", v.commit+":"+name) == nil && string(sum.Sum(nil)) == want
	})
}

// isPartOfCheckout reports whether git has written the file whole, or up to the end of a disk block,
// as a kill or a full disk leaves it.
func (g gitRunner) isPartOfCheckout(ctx context.Context, name string, stored []version) bool {
	const block = 512
	file := filepath.Join(g.Dir, name)
	info, err := os.Lstat(file)
	if err != nil || !info.Mode().IsRegular() || len(stored) == 0 {
		return false
	}
	if info.Size()%block != 0 {
		return g.isCheckout(ctx, name, stored)
	}
	start, err := os.ReadFile(file)
	return err == nil && bytes.HasPrefix(g.content(ctx, stored[0].commit, name), start)
}
