package transcript

import (
	"fmt"
	"hash/fnv"
	"io"
	"os"
	"strings"
	"time"
)

// Window is a client's own report of how much of a subscription's period is used.
type Window struct {
	Name    string    `json:"name"`
	Percent float64   `json:"percent"`
	Resets  time.Time `json:"resets"`
}

// Bookmark is where a read of a transcript's usage ended. The zero Bookmark is the beginning.
type Bookmark struct {
	Offset int64
	// Checksum covers the bytes just before Offset, so that a file which was cut back and has grown again is noticed.
	Checksum uint32
	// Memory is what the decoder knew there.
	Memory string
}

// Rememberer is a Decoder that cannot read a request's usage without what earlier records said.
type Rememberer interface {
	// Memory returns what it must know to go on, and Recall gives that back to a new decoder.
	Memory() string
	Recall(memory string)
}

// UsageResult is the usage that a transcript has gained since a Bookmark.
type UsageResult struct {
	// Requests holds TokensUsed entries, in the order of the file.
	Requests []Entry
	Info     Info
	// Next is where the next read goes on. More says that this one stopped at its limit.
	Next Bookmark
	More bool
}

// ReadUsage returns about limit of the requests that were recorded after a bookmark, and decodes only the lines that
// hold one of the format's UsageWords. A file that has been rewritten is read from its beginning.
func (f Format) ReadUsage(path string, from Bookmark, limit int) (UsageResult, error) {
	opened, err := os.Open(path)
	if err != nil {
		return UsageResult{}, fmt.Errorf("read the transcript: %w", err)
	}
	defer opened.Close()
	stat, err := opened.Stat()
	if err != nil {
		return UsageResult{}, fmt.Errorf("read the transcript: %w", err)
	}
	file := io.NewSectionReader(opened, 0, stat.Size())
	if from.Offset > file.Size() || checksumBefore(file, from.Offset) != from.Checksum {
		from = Bookmark{}
	}
	r := UsageResult{Next: from}
	decoder := f.NewDecoder(&r.Info, r.add)
	rememberer, remembers := decoder.(Rememberer)
	if remembers {
		rememberer.Recall(from.Memory)
	}
	err = eachLine(file, from.Offset, func(line []byte, at Span, isWhole bool) bool {
		if HasAny(line, f.UsageWords...) {
			eachRecord(line, func(record []byte) { decoder.Decode(string(record), Entry{Start: at.Start, End: at.End}) })
		}
		if isWhole {
			r.Next.Offset = at.End
		}
		r.More = isWhole && len(r.Requests) >= limit
		return !r.More
	})
	if err != nil {
		return UsageResult{}, fmt.Errorf("read the transcript: %w", err)
	}
	r.Next.Checksum = checksumBefore(file, r.Next.Offset)
	if remembers {
		r.Next.Memory = rememberer.Memory()
	}
	return r, nil
}

// add keeps an entry if it is usage. The copies keep the whole record from staying in memory.
func (r *UsageResult) add(e Entry) {
	if e.Kind == TokensUsed {
		e.Usage.ID, e.Usage.Model = strings.Clone(e.Usage.ID), strings.Clone(e.Usage.Model)
		r.Requests = append(r.Requests, e)
	}
}

func checksumBefore(file io.ReaderAt, offset int64) uint32 {
	const covered = 512
	data := make([]byte, min(offset, covered))
	n, _ := file.ReadAt(data, offset-int64(len(data))) // A short read gives another sum, which is all that matters.
	sum := fnv.New32a()
	_, _ = sum.Write(data[:n]) // A hash takes all that it is given.
	return sum.Sum32()
}
