package transcript

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"
)

// Options says which part of a transcript to read. The zero Options reads all of it.
type Options struct {
	// From is the End of an earlier read. Only what was written since then is yielded,
	// unless the file has become shorter, in which case all of it is.
	From int64
	// Filter skips each line for which it reports false, without decoding it. It sees raw JSON, in which quotes,
	// backslashes and control characters are escaped, and other characters may be. The entries of a few other lines
	// are yielded too, and the end of a call whose beginning was skipped does not name its tool.
	Filter func(line []byte) bool
}

// Info is what a read learned of the transcript as a whole.
type Info struct {
	Dir      string // The session began there.
	Version  string // It is the version of the client that wrote the transcript, if that can be told.
	Records  int    // It counts the lines that are not blank.
	Dialogue int    // It counts the entries of dialogue.
	End      int64  // A later read goes on from it. A last line that is still being written lies beyond it.
	// Windows is the client's last report on its subscription, if it records such.
	Windows []Window
}

// IsUnknownFormat reports whether an unfiltered read of a whole transcript found records, but no dialogue in them.
func (i Info) IsUnknownFormat() bool { return i.Records > 0 && i.Dialogue == 0 }

// Format is how one client writes its transcripts.
type Format struct {
	// NewDecoder returns a decoder that passes its entries to emit, and sets the Dir and the Version of info.
	NewDecoder func(info *Info, emit func(Entry)) Decoder
	// NewRewinds returns a finder of what the person took back. It is nil if the client deletes that itself.
	NewRewinds func() Rewinds
	// Needed holds words that mark a record without which later ones would be misread, so no Filter skips it.
	Needed []string
	// UsageWords holds words of which each record that bears on the usage has one.
	UsageWords []string
	// CallMarks holds words of which each record that begins a tool call has one, so that a Filter can keep those.
	CallMarks []string
	// Earlier returns the parts of other files that a transcript continues, the oldest first. It may be nil.
	Earlier func(path string) []Part
}

// Decoder turns one client's records into entries, in the order of the file.
type Decoder interface {
	// Decode reads one record, which is a valid JSON object. at holds the offsets of its line.
	Decode(record string, at Entry)
	// Flush emits the entries that were held back for a later record which has not come.
	Flush()
}

// Rewinds finds the parts of a transcript that the person took back.
type Rewinds interface {
	// TakenBack is given each record in turn, with the offsets of its line. The record may be torn, and is valid only
	// during the call. The result is the part that this record takes back, or the zero Span.
	TakenBack(record []byte, line Span) Span
}

// Span is a range of offsets in a file. End is not in it.
type Span struct{ Start, End int64 }

// Part is the beginning of a file, up to an offset.
type Part struct {
	Path string
	End  int64
}

// lookBack is how much is decoded ahead of Options.From, so that a call which began just before it is known when it ends.
const lookBack = 256 << 10

// Read passes the entries of the transcript at path to yield, in order, until yield reports false.
//
// What the person took back is left out, but for its token usage, which was paid for all the same. The usage in an
// earlier file is left to the read of that file. A prompt that is still queued comes last, and a later read yields it
// again when the model gets it.
func (f Format) Read(path string, options Options, yield func(Entry) bool) (Info, error) {
	r := &reader{format: f, options: options, yield: yield}
	r.decoder = f.NewDecoder(&r.info, r.emit)
	for _, word := range f.Needed {
		r.needed = append(r.needed, []byte(word))
	}
	if f.Earlier != nil && options.From == 0 {
		r.inEarlierFile = true
		for _, part := range f.Earlier(path) {
			if err := r.read(part, false); err != nil {
				return r.info, err
			}
		}
		r.inEarlierFile = false
	}
	r.info.End = options.From
	err := r.read(Part{Path: path, End: math.MaxInt64}, true)
	return r.info, err
}

// FirstPrompt returns the prompt with which a session began, even if the person took it back, or "" if none can be read.
func (f Format) FirstPrompt(path string) string {
	const searched = 4 << 20
	f.NewRewinds = nil
	var first string
	_, _ = f.Read(path, Options{}, func(e Entry) bool { // What cannot be read has no prompt.
		if e.Kind == Prompt {
			first = e.Text
		}
		return first == "" && e.End < searched
	})
	return first
}

// reader is the state of one Read.
type reader struct {
	format  Format
	options Options
	yield   func(Entry) bool
	decoder Decoder
	needed  [][]byte
	info    Info

	file          *io.SectionReader
	takenBack     []Span // They are sorted, and do not overlap.
	knowsRewinds  bool
	inEarlierFile bool
	lookingBack   bool
	stopped       bool
	err           error
}

func (r *reader) read(part Part, isLast bool) error {
	f, err := os.Open(part.Path)
	if err != nil {
		return fmt.Errorf("read the transcript: %w", err)
	}
	defer f.Close()
	stat, err := f.Stat()
	if err != nil {
		return fmt.Errorf("read the transcript: %w", err)
	}
	// The size is fixed here, so that the search for rewinds sees the same records as the decoder.
	r.file = io.NewSectionReader(f, 0, min(part.End, stat.Size()))
	r.takenBack, r.knowsRewinds = nil, false
	if r.options.From > r.file.Size() { // The client has cut the file back.
		r.options.From, r.info.End = 0, 0
	}
	if err := eachLine(r.file, r.start(), r.readLine); err != nil {
		return fmt.Errorf("read the transcript: %w", err)
	}
	if isLast {
		r.decoder.Flush()
	}
	return r.err
}

func (r *reader) start() int64 { return max(0, r.options.From-lookBack) }

func (r *reader) readLine(line []byte, at Span, isWhole bool) bool {
	r.lookingBack = at.End <= r.options.From
	if !r.lookingBack {
		if isWhole && !r.inEarlierFile {
			r.info.End = at.End
		}
		if len(bytes.TrimSpace(line)) > 0 {
			r.info.Records++
		}
	}
	if r.isWanted(line) {
		eachRecord(line, func(record []byte) {
			r.decoder.Decode(string(record), Entry{Start: at.Start, End: at.End})
		})
	}
	return !r.stopped
}

func (r *reader) isWanted(line []byte) bool {
	if r.options.Filter == nil || r.options.Filter(line) {
		return true
	}
	return slices.ContainsFunc(r.needed, func(word []byte) bool { return bytes.Contains(line, word) })
}

func (r *reader) emit(e Entry) {
	if r.stopped || r.lookingBack {
		return
	}
	if e.Kind == TokensUsed {
		if r.inEarlierFile {
			return
		}
	} else if r.wasTakenBack(e.Start) {
		return
	}
	if e.Kind.IsDialogue() {
		// The copies let a caller keep these words without keeping the whole record in memory.
		e.Text, e.Question = strings.Clone(strings.TrimSpace(e.Text)), strings.Clone(e.Question)
		if e.Text == "" && e.Kind != Summary {
			return
		}
		r.info.Dialogue++
	}
	if r.inEarlierFile {
		e.Start, e.End = 0, 0
	}
	r.stopped = !r.yield(e)
}

// wasTakenBack looks for the file's rewinds only when it is first asked, so a search that matches nothing reads the file once.
func (r *reader) wasTakenBack(offset int64) bool {
	if !r.knowsRewinds && r.format.NewRewinds != nil {
		r.knowsRewinds = true
		if err := r.findRewinds(); err != nil {
			r.err, r.stopped = fmt.Errorf("look for rewinds in the transcript: %w", err), true
			return true
		}
	}
	// The offsets mostly ascend, but an entry that was held back is older than its neighbours.
	_, found := slices.BinarySearchFunc(r.takenBack, offset, func(s Span, offset int64) int {
		switch {
		case s.End <= offset:
			return -1
		case s.Start > offset:
			return 1
		}
		return 0
	})
	return found
}

func (r *reader) findRewinds() error {
	rewinds := r.format.NewRewinds()
	return eachLine(r.file, r.start(), func(line []byte, at Span, _ bool) bool {
		see := func(record []byte) { r.addTakenBack(rewinds.TakenBack(record, at)) }
		if mayHoldSeveral(line) {
			eachRecord(line, see)
		} else {
			see(line)
		}
		return true
	})
}

// addTakenBack adds a span that ends no earlier than the known ones, and merges it with those that it reaches.
func (r *reader) addTakenBack(span Span) {
	if span.Start >= span.End {
		return
	}
	for len(r.takenBack) > 0 {
		last := r.takenBack[len(r.takenBack)-1]
		if last.End < span.Start {
			break
		}
		span = Span{min(span.Start, last.Start), max(span.End, last.End)}
		r.takenBack = r.takenBack[:len(r.takenBack)-1]
	}
	r.takenBack = append(r.takenBack, span)
}
