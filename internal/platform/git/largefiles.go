package git

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"handoff/internal/platform/files"
)

const (
	// largeSize is the size from which, after SkipLargeFiles, a file is read only when it has changed.
	largeSize = 256 << 10
	// settleTime is the coarsest clock that a file system has. A newer file could change again and keep its time.
	settleTime = 2 * time.Second
)

// largeFile is what we remember of a large file that differs from git's own index.
type largeFile struct {
	Stamp string `json:"stamp"` // Its size, mode and time when it was read.
	Mode  string `json:"mode"`
	ID    string `json:"id"`
}

// SkipLargeFiles makes later snapshots fit only for counting changes. A large file is read once, and is from then on known by its size
// and time. Its content may then be a placeholder.
func (p *Private) SkipLargeFiles() { p.skipLarge = true }

// stampOf returns "" for anything but a large file that has been still for a while.
func stampOf(path string, now time.Time) string {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	if info.Size() < largeSize || now.Sub(info.ModTime()).Abs() < settleTime {
		return ""
	}
	return fmt.Sprint(info.Size(), info.Mode(), info.ModTime().UnixNano())
}

// addSkippingLarge adds the working tree to the index without reading unchanged large files. It returns git's output and error as they are.
func (p *Private) addSkippingLarge(ctx context.Context, excludes string) (string, error) {
	began, prefix := time.Now(), ""
	if w, ok := Find(p.Dir); ok {
		if rel, err := filepath.Rel(w.Root, files.Real(p.Dir)); err == nil && rel != "." {
			prefix = filepath.ToSlash(rel) + "/"
		}
	}
	repo := p.WithConfig("core.excludesFile", excludes)
	known, err := p.unchangedLargeFiles(ctx, repo, began)
	if err != nil {
		return "", err
	}
	if err := p.stageUnread(ctx, prefix, known); err != nil {
		return "", err
	}
	added, addErr := repo.Run(ctx, "add", "--all", "--ignore-errors", "--verbose", ".")
	stamps := map[string]string{}
	for line := range strings.Lines(added) {
		path := strings.TrimSuffix(strings.TrimPrefix(line, "add '"+prefix), "\n")
		path = strings.TrimSuffix(path, "'")
		if stamp := stampOf(filepath.Join(p.Dir, path), began); stamp != "" {
			stamps[path] = stamp
		}
	}
	if len(stamps) > 0 && ExitCode(addErr) <= 1 {
		p.rememberLargeFiles(ctx, known, stamps)
	}
	return added, addErr
}

func (p *Private) largeFilesPath() string {
	return filepath.Join(p.kept, "objects", "large-files.json")
}

// unchangedLargeFiles returns the remembered files that are as they were, and that git has not been told to ignore since.
func (p *Private) unchangedLargeFiles(ctx context.Context, repo Repo, now time.Time) (map[string]largeFile, error) {
	var remembered map[string]largeFile
	data, _ := files.Read(p.largeFilesPath(), files.MaxText)
	_ = json.Unmarshal(data, &remembered) // Without the list, the files are read again.
	known := map[string]largeFile{}
	for path, f := range remembered {
		if f.Stamp != "" && f.Stamp == stampOf(filepath.Join(p.Dir, path), now) {
			known[path] = f
		}
	}
	if len(known) == 0 {
		return known, nil
	}
	var ignored strings.Builder
	err := repo.Pipe(ctx, pathList(known), &ignored, "check-ignore", "-z", "--stdin")
	if err != nil && ExitCode(err) != 1 {
		clear(known) // A folder has become a link or a submodule, which a full scan copes with.
	}
	for _, path := range Fields(ignored.String()) {
		delete(known, path)
	}
	return known, ctx.Err()
}

func pathList(known map[string]largeFile) *strings.Reader {
	return strings.NewReader(strings.Join(slices.Collect(maps.Keys(known)), "\x00") + "\x00")
}

// stageUnread puts the files in the index so that git does not look at them.
// Content that git no longer has is in no baseline, so any placeholder differs from the baseline just as well.
func (p *Private) stageUnread(ctx context.Context, prefix string, known map[string]largeFile) error {
	if len(known) == 0 {
		return nil
	}
	var ids []string
	for _, f := range known {
		ids = append(ids, f.ID)
	}
	sizes, err := p.sizes(ctx, ids)
	if err != nil {
		return err
	}
	placeholder, err := p.Store(ctx, "", []byte("A large file that was not read.\n"))
	if err != nil {
		return err
	}
	var rows strings.Builder
	for path, f := range known {
		if _, stored := sizes[f.ID]; !stored {
			f.ID = placeholder
		}
		fmt.Fprintf(&rows, "%s %s\t%s%s\x00", f.Mode, f.ID, prefix, path)
	}
	if err := p.Pipe(ctx, strings.NewReader(rows.String()), nil, "update-index", "-z", "--index-info"); err != nil {
		return err
	}
	return p.Pipe(ctx, pathList(known), nil, "update-index", "--assume-unchanged", "-z", "--stdin")
}

// rememberLargeFiles only saves time later, so it gives up at any failure.
func (p *Private) rememberLargeFiles(ctx context.Context, known map[string]largeFile, stamps map[string]string) {
	entries, err := p.Entries(ctx)
	if err != nil {
		return
	}
	for _, e := range entries {
		if stamp, ok := stamps[e.Path]; ok {
			known[e.Path] = largeFile{Stamp: stamp, Mode: e.Mode, ID: e.ID}
		}
	}
	data, err := json.Marshal(known)
	if err != nil {
		return
	}
	if info, err := os.Lstat(p.largeFilesPath()); err == nil && !info.Mode().IsRegular() {
		return // A clone could aim a link anywhere.
	}
	_ = files.Write(p.largeFilesPath(), data, 0o600)
}

// sizes returns the size of each of the objects that git has.
func (r Repo) sizes(ctx context.Context, ids []string) (map[string]int, error) {
	var out strings.Builder
	err := r.Pipe(ctx, strings.NewReader(strings.Join(ids, "\n")+"\n"), &out, "cat-file", "--buffer", "--batch-check=%(objectname) %(objectsize)")
	sizes := map[string]int{}
	for line := range strings.Lines(out.String()) {
		id, text, _ := strings.Cut(strings.TrimSpace(line), " ")
		if size, err := strconv.Atoi(text); err == nil {
			sizes[id] = size
		}
	}
	return sizes, err
}

// ReadPairs is that of Repo, but after SkipLargeFiles both sides of a large file are empty.
func (p *Private) ReadPairs(ctx context.Context, pairs []Pair, largest int, each func(i int, before, after Blob) error) error {
	if !p.skipLarge || len(pairs) == 0 {
		return p.Repo.ReadPairs(ctx, pairs, largest, each)
	}
	var ids []string
	for _, pair := range pairs {
		ids = append(ids, pair.Old.ID, pair.New.ID)
	}
	sizes, err := p.sizes(ctx, slices.DeleteFunc(ids, func(id string) bool { return id == "" }))
	if err != nil {
		return err
	}
	small := slices.Clone(pairs)
	for i, pair := range pairs {
		if max(sizes[pair.Old.ID], sizes[pair.New.ID]) >= largeSize {
			small[i] = Pair{}
		}
	}
	return p.Repo.ReadPairs(ctx, small, largest, each)
}
