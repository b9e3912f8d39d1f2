package brief

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
)

// unknownContent stands for a file of which the Node tool kept only a hash. The NUL makes it binary.
const unknownContent = "\x00handoff kept only the hash "

// oldBaseline turns the Node tool's hashes and snapshots into a tree. What that tool did not track
// (links, modes, its excluded files) is taken as it is now, so it never shows as changed.
func (p *Project) oldBaseline(ctx context.Context, s *Session) (string, error) {
	root, err := os.OpenRoot(p.Root)
	if err != nil {
		return "", err
	}
	defer root.Close()
	now, err := p.git.Entries(ctx)
	if err != nil {
		return "", err
	}
	ignored, _ := readSnapshot(root, ".gitignore")
	untracked, err := p.git.Matching(ctx, now, slices.Concat(s.Excluded, strings.Split(files.Text(ignored), "\n")))
	if err != nil {
		return "", err
	}
	var then []git.Entry
	current := map[string]git.Entry{}
	for _, e := range now {
		current[e.Path] = e
		if _, hashed := s.FileHashes[e.Path]; !hashed && (untracked[e.Path] || !e.Regular()) {
			then = append(then, e)
		}
	}
	done := 0
	for path, hash := range s.FileHashes {
		done++
		p.step("Comparing with the old baseline", done, len(s.FileHashes))
		e, present := current[path]
		if _, err := root.Lstat(path); !fs.ValidPath(path) || !present && err == nil {
			continue // ignored by a rule that the Node tool did not read
		}
		// Its watcher moved the hashes on but not the snapshots, so a snapshot knows better.
		content, err := readSnapshot(root, path)
		if err == nil {
			hash = digest(bytes.NewReader(content))
		} else {
			content = []byte(unknownContent + hash)
		}
		if !e.Regular() || digestOf(root, path) != hash {
			if !e.Regular() {
				e = git.Entry{Mode: git.ModeFile, Path: path}
			}
			if e.ID, err = p.git.Store(ctx, path, content); err != nil {
				return "", err
			}
		}
		then = append(then, e)
	}
	return p.git.Tree(ctx, then)
}

func readSnapshot(root *os.Root, path string) ([]byte, error) {
	f, err := root.Open(".handoff/snapshots/" + path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return files.ReadAtMost(f, largestFile)
}

func digestOf(root *os.Root, path string) string {
	f, err := root.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	return digest(f)
}

func digest(r io.Reader) string {
	sum := sha256.New()
	if _, err := io.Copy(sum, r); err != nil {
		return ""
	}
	return hex.EncodeToString(sum.Sum(nil))
}
