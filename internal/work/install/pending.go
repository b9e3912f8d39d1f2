package install

import (
	"os"

	"handoff/internal/platform/files"
)

// pending covers the moment between writing a file and writing its record, which cannot be one step. It holds the record
// that is true if the file has this content, so a run that was killed in between leaves nothing that the next misreads.
type pending struct {
	Path   string  `json:"path"`
	Sum    string  `json:"sum"`
	Record *record `json:"record"` // nil if we then have no part in the file
}

// settle corrects the record of the file that the last run was writing.
func (l *ledger) settle() {
	p := l.Pending
	if p == nil {
		return
	}
	l.Pending, l.interrupted = nil, p.Path
	if holds(p.Path, p.Sum) {
		l.put(p.Path, p.Record)
	}
}

// holds reports whether a file's content, or a link's target, has this sum. A missing file has that of no content.
func holds(path, wanted string) bool {
	if !files.Exists(path) {
		return wanted == sum(nil)
	}
	if to, err := os.Readlink(path); err == nil && sum([]byte(to)) == wanted {
		return true
	}
	now, err := files.Read(path, files.MaxText)
	return err == nil && sum(now) == wanted
}
