package transcript

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"slices"
)

// A line beyond longestLine has the middle of its long strings left out, so that a prompt beside a huge image still counts.
const (
	longestLine = 4 << 20
	keptOfEnds  = 32 << 10
)

// eachLine calls each for the lines of a file from an offset, until it reports false. A line is valid only during the
// call, and is whole if it has its line end. If the offset is inside a line, the rest of that line comes first.
func eachLine(file *io.SectionReader, from int64, each func(line []byte, at Span, isWhole bool) bool) error {
	in := bufio.NewReaderSize(io.NewSectionReader(file, from, max(0, file.Size()-from)), 256<<10)
	var long longLine
	at := Span{from, from}
	for {
		piece, err := in.ReadSlice('\n')
		at.End += int64(len(piece))
		if errors.Is(err, bufio.ErrBufferFull) {
			long.add(piece)
			continue
		}
		isLast := errors.Is(err, io.EOF)
		if err != nil && !isLast {
			return err
		}
		if at.Start == at.End {
			return nil
		}
		if !each(long.finish(piece), at, !isLast) || isLast {
			return nil
		}
		at.Start = at.End
	}
}

// longLine gathers a line that does not fit the read buffer, in bounded memory.
type longLine struct {
	data []byte
}

func (l *longLine) add(piece []byte) {
	if len(l.data)+len(piece) > cap(l.data) { // Doubling leaves less garbage than append's smaller steps.
		l.data = slices.Grow(l.data, min(len(l.data), longestLine-len(l.data))+2*len(piece))
	}
	l.data = append(l.data, piece...)
	if len(l.data) <= longestLine {
		return
	}
	l.data = shortenStrings(l.data)
	if len(l.data) > longestLine*3/4 {
		// The record is too large even so. Only the end is kept, where another record may follow it.
		l.data = slices.Delete(l.data, 0, len(l.data)-keptOfEnds)
	}
}

// finish returns the line of which last is the last piece, and makes room for the next line.
func (l *longLine) finish(last []byte) []byte {
	if len(l.data) == 0 {
		return last
	}
	l.data = append(l.data, last...)
	line := l.data
	l.data = l.data[:0]
	return line
}

// shortenStrings leaves the middle out of each long JSON string, in place. The last string may be unfinished.
func shortenStrings(data []byte) []byte {
	kept := data[:0]
	for {
		open := bytes.IndexByte(data, '"')
		if open < 0 {
			return append(kept, data...)
		}
		kept = append(kept, data[:open+1]...)
		data = data[open+1:]
		length := stringLength(data)
		kept = appendShortened(kept, data[:length])
		if length == len(data) {
			return kept
		}
		kept = append(kept, '"')
		data = data[length+1:]
	}
}

// appendShortened cuts at spaces, which splits no escape and no character, and leaves no half of a secret.
func appendShortened(kept, text []byte) []byte {
	if len(text) <= 3*keptOfEnds {
		return append(kept, text...)
	}
	head := text[:max(0, bytes.LastIndexByte(text[:keptOfEnds], ' '))]
	tail := text[len(text)-keptOfEnds:]
	space := bytes.IndexByte(tail, ' ')
	switch {
	case space >= 0:
		tail = tail[space:]
	case isEscaped(text, len(text)), text[len(text)-1] == '{':
		// An unfinished escape must stay, and so must the brace of a record that follows a torn one.
		tail = text[len(text)-1:]
	default:
		tail = nil
	}
	return append(append(append(kept, head...), " … "...), tail...)
}

// EachLine calls each for every line of the file at path, until it reports false. A line is valid only during the call.
func EachLine(path string, each func(line []byte, at Span) bool) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	stat, err := f.Stat()
	if err != nil {
		return err
	}
	return eachLine(io.NewSectionReader(f, 0, stat.Size()), 0, func(line []byte, at Span, _ bool) bool { return each(line, at) })
}

// FirstLine returns the first line of the file at path, or nil if that cannot be read.
func FirstLine(path string) []byte {
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	line, _ := bufio.NewReader(io.LimitReader(f, longestLine)).ReadBytes('\n') // A line without its end may still be whole.
	return line
}

// LastLine offers take the lines of the file at path that hold word, the newest first, and reports whether it took one.
// It looks at the last 2 MB at most, so its cost does not grow with the file. A line may be offered more than once.
func LastLine(path, word string, take func(line []byte) bool) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	stat, err := f.Stat()
	if err != nil {
		return false
	}
	for size := int64(32 << 10); size <= 2<<20; size *= 8 {
		start := max(0, stat.Size()-size)
		data := make([]byte, stat.Size()-start)
		if _, err := f.ReadAt(data, start); err != nil {
			return false
		}
		if start > 0 {
			_, data, _ = bytes.Cut(data, []byte("\n")) // The first line began before this part.
		}
		for len(data) > 0 {
			cut := bytes.LastIndexByte(data, '\n')
			if line := data[cut+1:]; bytes.Contains(line, []byte(word)) && take(line) {
				return true
			}
			data = data[:max(cut, 0)]
		}
		if start == 0 {
			break
		}
	}
	return false
}
