package git

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// Pair is one file before and after a change.
type Pair struct {
	Old, New Entry
	// Edits is empty unless both sides exist and git takes them for text.
	Edits []Edit
}

// Edit replaces Removed lines from line Old on by Added lines from line New on. Lines count from 0.
type Edit struct{ Old, Removed, New, Added int }

// editFlags ask for bare edits, whatever the user's settings say.
func editFlags() []string {
	return []string{"--patch", "--unified=0", "--inter-hunk-context=0", "--full-index", "--no-ext-diff", "--no-textconv", "--no-color"}
}

// DiffTrees compares two trees or commits, as far as they lie under the Repo's folder.
func (r Repo) DiffTrees(ctx context.Context, from, to string, withEdits bool) (pairs []Pair, err error) {
	args := []string{"diff-tree", "-r", "--raw", "-z", "--find-renames", "--relative", "--ignore-submodules=none"}
	if withEdits {
		args = append(append(args, "--irreversible-delete"), editFlags()...)
	}
	err = r.stream(ctx, nil, append(args, from, to, "--"), func(out *bufio.Reader) (err error) {
		if pairs, err = readPairs(out); err != nil {
			return err
		}
		edits, err := readEdits(out)
		for i, p := range pairs {
			pairs[i].Edits = edits[p.Old.ID+".."+p.New.ID]
		}
		return err
	})
	return pairs, err
}

// DiffBlobs compares two stored files as text.
func (r Repo) DiffBlobs(ctx context.Context, from, to string) (edits []Edit, err error) {
	err = r.stream(ctx, nil, append(append([]string{"diff", "--text"}, editFlags()...), from, to), func(out *bufio.Reader) error {
		all, err := readEdits(out)
		edits = all[from+".."+to]
		return err
	})
	return edits, err
}

// readPairs reads the raw rows that `git diff-tree -z` prints ahead of the patch.
func readPairs(out *bufio.Reader) ([]Pair, error) {
	var pairs []Pair
	for {
		// A failed read ends the rows too, and readEdits then meets the same error.
		if first, err := out.ReadByte(); err != nil || first != ':' {
			return pairs, nil
		}
		pair, err := readPair(out)
		if err != nil {
			return nil, fmt.Errorf("read the output of git diff-tree: %w", err)
		}
		pairs = append(pairs, pair)
	}
}

// readPair reads one row: "OLDMODE NEWMODE OLDID NEWID STATUS", the path, and for a rename the new path.
func readPair(out *bufio.Reader) (Pair, error) {
	row, err := readField(out)
	if err != nil {
		return Pair{}, err
	}
	meta := strings.Fields(row)
	if len(meta) != 5 {
		return Pair{}, fmt.Errorf("unknown row %q", meta)
	}
	path, err := readField(out)
	if err != nil {
		return Pair{}, err
	}
	pair := Pair{Old: Entry{meta[0], meta[2], path}, New: Entry{meta[1], meta[3], path}}
	switch meta[4][0] {
	case 'R':
		pair.New.Path, err = readField(out)
	case 'A':
		pair.Old = Entry{Path: path}
	case 'D':
		pair.New = Entry{Path: path}
	}
	return pair, err
}

func readField(out *bufio.Reader) (string, error) {
	text, err := out.ReadString(0)
	return strings.TrimSuffix(text, "\x00"), err
}

// readEdits keys a patch's edits by "OLD..NEW" blob ids, which unlike its paths are never quoted.
func readEdits(out *bufio.Reader) (map[string][]Edit, error) {
	edits, key := map[string][]Edit{}, ""
	for continued := false; ; {
		line, more, err := out.ReadLine()
		switch {
		case errors.Is(err, io.EOF):
			return edits, nil
		case err != nil:
			return nil, err
		case continued:
		case bytes.HasPrefix(line, []byte("index ")):
			key = strings.Fields(string(line))[1]
			edits[key] = nil
		case bytes.HasPrefix(line, []byte("@@ -")):
			var e Edit
			spans := strings.SplitN(string(line), " ", 4)
			e.Old, e.Removed = readSpan(spans[1])
			e.New, e.Added = readSpan(spans[2])
			edits[key] = append(edits[key], e)
		}
		continued = more
	}
}

// readSpan reads "-3,2" or "+7" from the head of a hunk. Git counts from 1, but names an empty span by the line before it.
func readSpan(span string) (start, count int) {
	first, length, counted := strings.Cut(span[1:], ",")
	start, _ = strconv.Atoi(first)
	count = 1
	if counted {
		count, _ = strconv.Atoi(length)
	}
	if count > 0 {
		start--
	}
	return start, count
}

// Blob is a stored file. Data is only its start if it is binary or larger than the reader wanted.
type Blob struct {
	Data   []byte
	Size   int
	Binary bool
}

// binaryProbeSize is how far git itself looks for a NUL.
const binaryProbeSize = 8000

// ReadPairs hands over both sides of each pair in turn, so that only one pair is in memory.
func (r Repo) ReadPairs(ctx context.Context, pairs []Pair, largest int, each func(i int, before, after Blob) error) error {
	if len(pairs) == 0 {
		return nil
	}
	var ids bytes.Buffer
	for _, p := range pairs {
		for _, e := range []Entry{p.Old, p.New} {
			if e.hasBlob() {
				ids.WriteString(e.ID + "\n")
			}
		}
	}
	return r.stream(ctx, &ids, []string{"cat-file", "--batch", "--buffer"}, func(out *bufio.Reader) error {
		for i, p := range pairs {
			before, err := readBlob(out, p.Old, largest)
			if err != nil {
				return err
			}
			after, err := readBlob(out, p.New, largest)
			if err != nil {
				return err
			}
			if err := each(i, before, after); err != nil {
				return err
			}
		}
		return nil
	})
}

func (e Entry) hasBlob() bool { return e.Mode != "" && e.Mode != ModeSubmodule }

func readBlob(out *bufio.Reader, e Entry, largest int) (b Blob, err error) {
	if !e.hasBlob() {
		return b, nil
	}
	head, err := out.ReadString('\n')
	if err != nil {
		return b, err
	}
	if _, err := fmt.Sscanf(head, e.ID+" blob %d", &b.Size); err != nil {
		return b, fmt.Errorf("git has no content for %s: %s", e.Path, strings.TrimSpace(head))
	}
	start, _ := out.Peek(min(b.Size, binaryProbeSize))
	b.Binary = bytes.IndexByte(start, 0) >= 0
	wanted := b.Size
	if b.Binary || b.Size > largest {
		wanted = len(start)
	}
	b.Data = make([]byte, wanted)
	if _, err := io.ReadFull(out, b.Data); err != nil {
		return b, fmt.Errorf("read %s from git: %w", e.Path, err)
	}
	// A newline follows each object.
	if _, err := out.Discard(b.Size - wanted + 1); err != nil {
		return b, fmt.Errorf("skip the rest of %s: %w", e.Path, err)
	}
	return b, nil
}

// stream lets read take the output while git is still writing it.
func (r Repo) stream(ctx context.Context, stdin io.Reader, args []string, read func(*bufio.Reader) error) error {
	out, in := io.Pipe()
	ran := make(chan error, 1)
	go func() {
		err := r.Pipe(ctx, stdin, in, args...)
		in.CloseWithError(err)
		ran <- err
	}()
	err := read(bufio.NewReaderSize(out, 64<<10))
	_ = out.Close()
	gitErr := <-ran
	if err != nil {
		return err
	}
	return gitErr
}
