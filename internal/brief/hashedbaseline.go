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

// unknownContent stands for a file of which handoff-cli kept only a hash. The NUL makes it binary.
const unknownContent = "\x00handoff kept only the hash "

// treeFromHashes turns the hashes and snapshots of a session that handoff-cli began into a tree. What that tool did not
// track (links, modes, its excluded files) is taken as it is now, so it never shows as changed.
func (p *Project) treeFromHashes(ctx context.Context, session *Session) (string, error) {
	root, err := os.OpenRoot(p.Root)
	if err != nil {
		return "", err
	}
	defer root.Close()
	entries, err := p.git.Entries(ctx)
	if err != nil {
		return "", err
	}
	gitignore, _ := readSnapshot(root, ".gitignore")
	excluded, err := p.git.Matching(ctx, entries, slices.Concat(session.Excluded, strings.Split(files.Text(gitignore), "\n")))
	if err != nil {
		return "", err
	}
	var baseline []git.Entry
	current := map[string]git.Entry{}
	for _, entry := range entries {
		current[entry.Path] = entry
		_, hashed := session.FileHashes[entry.Path]
		neverTracked := excluded[entry.Path] || !entry.Regular()
		if !hashed && neverTracked {
			baseline = append(baseline, entry)
		}
	}
	done := 0
	for path, hash := range session.FileHashes {
		done++
		p.step("Comparing with the old baseline", done, len(session.FileHashes))
		entry, inSnapshot := current[path]
		// A file that is on disk but not in our snapshot is ignored by a rule that handoff-cli did not read.
		_, statErr := root.Lstat(path)
		isIgnored := !inSnapshot && statErr == nil
		if isIgnored || !fs.ValidPath(path) {
			continue
		}
		entry, err := p.hashedEntry(ctx, root, path, hash, entry)
		if err != nil {
			return "", err
		}
		baseline = append(baseline, entry)
	}
	return p.git.Tree(ctx, baseline)
}

// hashedEntry returns a file as it was when handoff-cli hashed it. current is its entry now, which is zero if it is gone.
func (p *Project) hashedEntry(ctx context.Context, root *os.Root, path, hash string, current git.Entry) (git.Entry, error) {
	content, err := readSnapshot(root, path)
	if err != nil {
		content = []byte(unknownContent + hash)
	} else {
		// The watcher of handoff-cli updated the hashes but not the snapshots, so only a snapshot shows the start.
		hash = digest(bytes.NewReader(content))
	}
	entry := current
	if !current.Regular() {
		entry = git.Entry{Mode: git.ModeFile, Path: path}
	} else if digestOf(root, path) == hash {
		return current, nil
	}
	entry.ID, err = p.git.Store(ctx, path, content)
	return entry, err
}

// readSnapshot returns the copy that handoff-cli made of a file.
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

// digest returns the SHA-256 of all that r holds, or "" if it cannot be read.
func digest(r io.Reader) string {
	sum := sha256.New()
	if _, err := io.Copy(sum, r); err != nil {
		return ""
	}
	return hex.EncodeToString(sum.Sum(nil))
}
