package brief

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/redact"
)

const (
	// longestLine is how many bytes of a line a brief shows.
	longestLine = 1000
	// hugeLine is the length above which a brief shows none of a line, and so need not search it for secrets.
	hugeLine = 64 << 10
)

func (p *Project) contextLines() int { return max(0, p.Config.DiffContextLines) }

// errNoRoom ends the reading of files once there are enough hunks.
var errNoRoom = errors.New("no room for more hunks")

// prepareHunks writes the hunks of the files that a budget would show first, since redacting takes most of an export's time.
func (p *Project) prepareHunks(ctx context.Context, files []File, options ChangeOptions) error {
	var wanted []*File
	for i, f := range files {
		if f.HunkCount > 0 && options.HunkBytes > 0 {
			wanted = append(wanted, &files[i])
		}
	}
	slices.SortStableFunc(wanted, func(a, b *File) int { return cmp.Or(byHunkPriority(a, b), byWorth(a, b)) })
	room := options.HunkBytes
	// No file takes more than a quarter of the room, so that a huge one leaves some for those after it.
	share := room / 4
	err := p.read(ctx, "Writing diffs", wanted, func(f *File, before, after git.Blob) error {
		if room <= 0 {
			return errNoRoom
		}
		f.stripBriefs(&before, &after)
		// A file of secrets is still one under a new name.
		path := either(redact.IsSecretFile(f.pair.Old.Path), f.pair.Old.Path, f.pair.New.Path)
		// Only removed lines are shown from the old side, so without them it need not be searched for secrets.
		var old side
		if f.Removed > 0 {
			old = readSide(path, before.Data, options.Uncut)
		}
		current := readSide(path, after.Data, options.Uncut)
		room -= f.writeHunks(old, current, p.contextLines(), share)
		return nil
	})
	if errors.Is(err, errNoRoom) {
		return nil
	}
	return err
}

// writeHunks adds hunks to the file until they pass its share of bytes, and returns how much of that share is spent.
func (f *File) writeHunks(old, current side, contextLines, share int) int {
	spent := 0
	for _, edits := range f.groups {
		if spent > share {
			break
		}
		text := hunk(edits, old, current, contextLines)
		if len(text) > 2*share {
			spent += share / 4 // The hunk is too large to show, but writing it took time.
			continue
		}
		f.Hunks = append(f.Hunks, text)
		spent += len(text)
	}
	return min(spent, share)
}

// side is a file before or after its change. The whole file is redacted, since a hunk alone
// cannot tell that it lies in the middle of a key.
type side struct {
	lines         []string
	huge          map[int]int // the length of each line that is left out
	uncut         bool
	endsInNewline bool
}

func readSide(path string, data []byte, uncut bool) side {
	s := side{huge: map[int]int{}, uncut: uncut, endsInNewline: bytes.HasSuffix(data, []byte("\n"))}
	var text strings.Builder
	text.Grow(min(len(data)+1, 16*hugeLine))
	count := 0
	for line := range bytes.Lines(data) {
		line = bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
		if len(line) > hugeLine && !uncut {
			s.huge[count] = len(line)
			// The end of the line is still redacted, since it may open a secret that goes on below.
			line = line[len(line)-longestLine:]
		}
		text.WriteString(files.Escaped(string(line)))
		text.WriteByte('\n')
		count++
	}
	s.lines = make([]string, count)
	copy(s.lines, strings.Split(redact.File(path, text.String()), "\n"))
	return s
}

// write adds the lines from index from up to index to, each after the sign.
func (s side) write(out *strings.Builder, sign byte, from, to int) {
	for i := from; i < to; i++ {
		line := s.lines[i]
		if size := s.huge[i]; size > 0 {
			line = "[a line of " + plain.Count(size, "byte") + "]"
		} else if len(line) > longestLine && !s.uncut {
			start := prefix(line, longestLine)
			line = start + " [and " + plain.Count(len(line)-len(start), "more byte") + "]"
		}
		out.WriteByte(sign)
		out.WriteString(visible(line))
		out.WriteByte('\n')
		if i == len(s.lines)-1 && !s.endsInNewline {
			out.WriteString("\\ No newline at end of file\n")
		}
	}
}

// groupEdits joins the edits whose context would touch.
func groupEdits(edits []git.Edit, contextLines int) [][]git.Edit {
	var groups [][]git.Edit
	start := 0
	for i, e := range edits {
		isLast := i+1 == len(edits)
		if isLast || edits[i+1].Old-(e.Old+e.Removed) > 2*contextLines {
			groups = append(groups, edits[start:i+1])
			start = i + 1
		}
	}
	return groups
}

// hunk writes one group of edits in the unified format.
func hunk(edits []git.Edit, old, current side, contextLines int) string {
	first, last := edits[0], edits[len(edits)-1]
	linesBefore := min(contextLines, first.New)
	linesAfter := min(contextLines, len(current.lines)-last.New-last.Added)
	var out strings.Builder
	fmt.Fprintf(&out, "@@ -%s +%s @@\n",
		lineRange(first.Old-linesBefore, last.Old+last.Removed+linesAfter),
		lineRange(first.New-linesBefore, last.New+last.Added+linesAfter))
	at := first.New - linesBefore
	for _, e := range edits {
		current.write(&out, ' ', at, e.New)
		old.write(&out, '-', e.Old, e.Old+e.Removed)
		at = e.New + e.Added
		current.write(&out, '+', e.New, at)
	}
	current.write(&out, ' ', at, at+linesAfter)
	return out.String()
}

// lineRange writes a range for a hunk's header, where an empty range is named by the line before it.
func lineRange(from, to int) string {
	if from == to {
		return fmt.Sprintf("%d,0", from)
	}
	return fmt.Sprintf("%d,%d", from+1, to-from)
}

func lineCount(data []byte) int {
	n := bytes.Count(data, []byte("\n"))
	if len(data) > 0 && data[len(data)-1] != '\n' {
		n++
	}
	return n
}

// Patch returns the file's change as a unified diff, with its facts as comments.
func (f File) Patch() string {
	var out strings.Builder
	if facts := f.facts(); len(facts) > 0 || len(f.Hunks) == 0 {
		fmt.Fprintf(&out, "# %s: %s\n", f.Path, strings.Join(append([]string{f.Type}, facts...), "; "))
	}
	if len(f.Hunks) > 0 {
		from, to := name("a/"+f.pair.Old.Path), name("b/"+f.pair.New.Path)
		switch f.Type {
		case Added:
			from = "/dev/null"
		case Deleted:
			to = "/dev/null"
		}
		fmt.Fprintf(&out, "--- %s\n+++ %s\n%s", from, to, strings.Join(f.Hunks, ""))
	}
	return out.String()
}

// facts lists all that is known of the file beyond its type, lines and symbols.
func (f File) facts() []string {
	var facts []string
	if f.Type == Renamed {
		facts = append(facts, "renamed from "+code(f.OldPath))
	}
	if f.Binary {
		facts = append(facts, "[binary file]")
	}
	return append(facts, f.Facts...)
}
