package git

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"handoff/internal/platform/files"
	"handoff/internal/platform/proc"
)

// Private is git with an index and an object directory of our own. It reads the user's repository,
// if there is one, and adds nothing to it.
type Private struct {
	Repo
	// Tracked is false for a folder without git.
	Tracked bool

	scratch   string // the folder that Close removes
	kept      string // the folder for what must outlast this process
	index     string // the index that snapshots start from
	shared    []string
	skipLarge bool
}

// OpenPrivate works on the folder root. It sees the objects that Keep has put under kept.
func OpenPrivate(ctx context.Context, root, kept string) (*Private, error) {
	scratch, err := os.MkdirTemp("", "handoff-")
	if err != nil {
		return nil, err
	}
	p := &Private{Repo: Repo{Dir: root}, scratch: scratch, kept: kept, index: filepath.Join(kept, "index")}
	if w, ok := Find(root); ok {
		p.Tracked, p.index = true, filepath.Join(w.GitDir, "index")
		p.shared = []string{filepath.Join(w.CommonDir, "objects")}
		err = os.Mkdir(filepath.Join(scratch, "objects"), 0o700)
	} else {
		_, err = Repo{Dir: scratch}.Run(ctx, "init", "--quiet", "--bare", "--template=")
		p.Repo = p.With("GIT_DIR="+scratch, "GIT_WORK_TREE="+root)
	}
	if err != nil {
		p.Close()
		return nil, err
	}
	p.Repo = p.With("GIT_INDEX_FILE="+filepath.Join(scratch, "index")).WithConfig(
		// Each of these would write under .git.
		"core.splitIndex", "false", "core.fsmonitor", "false", "core.hooksPath", os.DevNull, "lfs.storage", filepath.Join(scratch, "lfs"),
		// These would refuse a file, or spend time on a copy that is soon thrown away.
		"core.safecrlf", "false", "core.sparseCheckout", "false", "core.looseCompression", "0", "core.preloadIndex", "false",
		"index.threads", "1", "index.skipHash", "true", "core.bigFileThreshold", "32m", "advice.addEmbeddedRepo", "false")
	// By default glibc returns zlib's buffers to the system after each object, and git then has to fault them in again.
	p.Repo = p.With("MALLOC_TRIM_THRESHOLD_=16777216")
	p.writeTo(filepath.Join(scratch, "objects"))
	return p, nil
}

func (p *Private) writeTo(objects string) {
	var others []string
	for _, dir := range append([]string{filepath.Join(p.kept, "objects")}, p.shared...) {
		if dir != objects && files.Exists(dir) {
			others = append(others, dir)
		}
	}
	p.Repo = p.With(ObjectsIn(objects, others...)...)
}

// ObjectsIn returns the variables that have git write its objects to one directory, and read those of the others too.
func ObjectsIn(dir string, others ...string) []string {
	quoted := make([]string, len(others))
	for i, other := range others {
		quoted[i] = `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(other) + `"`
	}
	return []string{"GIT_OBJECT_DIRECTORY=" + dir, "GIT_ALTERNATE_OBJECT_DIRECTORIES=" + strings.Join(quoted, string(os.PathListSeparator))}
}

// Keep makes every later snapshot outlast Close. Call it before the first.
func (p *Private) Keep() error {
	objects := filepath.Join(p.kept, "objects")
	p.writeTo(objects)
	return os.MkdirAll(objects, 0o700)
}

// KeepIndex spares a folder without git from reading every file again. Its objects must have been kept.
func (p *Private) KeepIndex() error {
	if p.Tracked {
		return nil
	}
	return copyIndex(filepath.Join(p.scratch, "index"), p.index, files.WriteFrom)
}

// Close removes all that was not kept.
func (p *Private) Close() { _ = os.RemoveAll(p.scratch) }

// Snapshot writes the working tree as a tree. Untracked files that git ignores, or that match one of
// the patterns, stay out. It also returns git's words on each file that it could not read.
// Other worktrees inside this one and a sandbox's placeholders stay out too.
func (p *Private) Snapshot(ctx context.Context, ignore []string) (tree string, problems []string, err error) {
	root := p.Dir
	ignore = append([]string{p.userIgnores(ctx)}, ignore...)
	if w, ok := Find(p.Dir); ok {
		root = w.Root
		ignore = append(ignore, literalPatterns(w.nestedWorktrees())...)
	}
	added, err := p.addAll(ctx, ignore)
	if placeholders := placeholdersIn(root, added); len(placeholders) > 0 {
		_, err = p.addAll(ctx, append(ignore, literalPatterns(placeholders)...))
	}
	if failed, ok := errors.AsType[*Error](err); ok && failed.Exit == 1 {
		problems = unreadable(root, failed.Stderr)
	} else if err != nil {
		return "", nil, err
	}
	tree, err = p.Run(ctx, "write-tree", "--missing-ok")
	return tree, problems, err
}

// addAll makes our index afresh from the working tree, and returns what git says that it has added.
func (p *Private) addAll(ctx context.Context, ignore []string) (string, error) {
	excludes := filepath.Join(p.scratch, "ignore")
	if err := CopyIndex(p.index, filepath.Join(p.scratch, "index")); err != nil {
		return "", err
	}
	if err := os.WriteFile(excludes, []byte(strings.Join(ignore, "\n")+"\n"), 0o600); err != nil {
		return "", fmt.Errorf("write the patterns to ignore: %w", err)
	}
	if err := p.pinGitlinks(ctx); err != nil {
		return "", err
	}
	if p.skipLarge {
		return p.addSkippingLarge(ctx, excludes)
	}
	return p.Run(ctx, "-c", "core.excludesFile="+excludes, "add", "--all", "--ignore-errors", "--verbose", ".")
}

// unreadable returns git's words on each file that it could not add, but for placeholders.
func unreadable(root, stderr string) (problems []string) {
	for line := range strings.Lines(stderr) {
		cause, ok := strings.CutPrefix(line, "error: ")
		if !ok || strings.HasPrefix(cause, "unable to index") {
			continue
		}
		if path, _, odd := strings.Cut(cause, ": can only add regular files"); !odd || !IsPlaceholder(root, path) {
			problems = append(problems, strings.TrimSpace(cause))
		}
	}
	return problems
}

// userIgnores returns the text of the user's global ignore file. Snapshot sets core.excludesFile, so it must pass this on.
func (p *Private) userIgnores(ctx context.Context) string {
	path, err := p.Run(ctx, "config", "--path", "core.excludesFile")
	if err != nil {
		env := proc.Environ(ctx)
		userHome := cmp.Or(env.Get("HOME"), env.Get("USERPROFILE"))
		dir := cmp.Or(env.Get("XDG_CONFIG_HOME"), filepath.Join(userHome, ".config"))
		path = filepath.Join(dir, "git", "ignore")
	} else if !filepath.IsAbs(path) {
		path = filepath.Join(p.Dir, path)
	}
	text, _ := files.ReadText(path)
	return text
}

// Entry is a file of a tree. An Entry with only a path stands for a file that does not exist.
type Entry struct{ Mode, ID, Path string }

// Modes of an Entry.
const (
	ModeFile       = "100644"
	ModeExecutable = "100755"
	ModeLink       = "120000"
	ModeSubmodule  = "160000"
)

// Regular reports whether the entry is an ordinary file.
func (e Entry) Regular() bool { return strings.HasPrefix(e.Mode, "100") }

// Entries lists the files of the last snapshot.
func (p *Private) Entries(ctx context.Context) (entries []Entry, err error) {
	out, err := p.Run(ctx, "ls-files", "--stage", "-z")
	for _, row := range Fields(out) {
		meta, path, _ := strings.Cut(row, "\t")
		mode, rest, _ := strings.Cut(meta, " ")
		id, _, _ := strings.Cut(rest, " ")
		entries = append(entries, Entry{mode, id, path})
	}
	return entries, err
}

// Store writes data as git would store it at path, or as it is if path is empty, and returns its id.
func (p *Private) Store(ctx context.Context, path string, data []byte) (string, error) {
	var id bytes.Buffer
	filters := "--no-filters"
	if path != "" {
		filters = "--path=" + path
	}
	err := p.Pipe(ctx, bytes.NewReader(data), &id, "hash-object", "-w", "--stdin", filters)
	return strings.TrimSpace(id.String()), err
}

// Tree writes a tree of just these files.
func (p *Private) Tree(ctx context.Context, entries []Entry) (string, error) {
	side, err := p.sideIndex(ctx, entries)
	if err != nil {
		return "", err
	}
	return side.Run(ctx, "write-tree", "--missing-ok")
}

// Matching returns which of the entries match the patterns, given in gitignore syntax.
func (p *Private) Matching(ctx context.Context, entries []Entry, patterns []string) (map[string]bool, error) {
	if len(entries) == 0 || len(patterns) == 0 {
		return nil, nil
	}
	side, err := p.sideIndex(ctx, entries)
	if err != nil {
		return nil, err
	}
	list := filepath.Join(p.scratch, "patterns")
	if err := os.WriteFile(list, []byte(strings.Join(patterns, "\n")+"\n"), 0o600); err != nil {
		return nil, err
	}
	out, err := side.Run(ctx, "ls-files", "-z", "--cached", "--ignored", "--exclude-from="+list)
	matched := map[string]bool{}
	for _, path := range Fields(out) {
		matched[path] = true
	}
	return matched, err
}

// sideIndex returns a Repo with a second index that holds only these entries.
func (p *Private) sideIndex(ctx context.Context, entries []Entry) (Repo, error) {
	index := filepath.Join(p.scratch, "side")
	side := p.With("GIT_INDEX_FILE=" + index)
	prefix, err := p.Run(ctx, "rev-parse", "--show-prefix")
	if err != nil {
		return side, err
	}
	if err := os.RemoveAll(index); err != nil {
		return side, fmt.Errorf("clear a scratch index: %w", err)
	}
	var rows bytes.Buffer
	for _, e := range entries {
		fmt.Fprintf(&rows, "%s %s\t%s%s\x00", e.Mode, e.ID, prefix, e.Path)
	}
	return side, side.Pipe(ctx, &rows, nil, "update-index", "-z", "--index-info")
}

// Count returns the number of files in the last snapshot.
func (p *Private) Count(ctx context.Context) (int, error) {
	if w, ok := Find(p.Dir); ok && w.Root != p.Dir {
		entries, err := p.Entries(ctx)
		return len(entries), err
	}
	index, err := os.Open(filepath.Join(p.scratch, "index"))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	defer index.Close()
	var header struct{ Signature, Version, Entries uint32 }
	err = binary.Read(index, binary.BigEndian, &header)
	return int(header.Entries), err
}
