package usage

import (
	"database/sql"
	"fmt"
	"os"
	"slices"
	"time"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/client/transcript"
	"handoff/internal/core/team"
	"handoff/internal/storage/store"
)

// file is a transcript whose requests are counted for an agent.
type file struct {
	path, scope, agent, client, session string
	// written and size are those of the file when it was last read to its end.
	written, size int64
	bookmark      transcript.Bookmark
	// info is its state when it was listed. It is nil if there is no such file.
	info os.FileInfo
}

func (f *file) meter() (client.Meter, bool) {
	meter, ok := clients.Named(f.client).(client.Meter)
	return meter, ok
}

func (f *file) look() {
	if info, err := os.Stat(f.path); err == nil && info.Mode().IsRegular() {
		f.info = info
	}
}

// hasChanged reports whether the file may hold something unread.
func (f *file) hasChanged() bool {
	if f.info == nil {
		return false
	}
	return f.info.Size() != f.size || f.info.ModTime().UnixNano() != f.written
}

// Follow has an agent's present transcript counted from now on. It writes only if that is news.
func Follow(db *store.DB, a *team.Agent) error {
	if _, ok := clients.Named(a.Client).(client.Meter); !ok || a.Session.Transcript == "" {
		return nil
	}
	isFollowed, err := store.First(db, store.Column[bool],
		"SELECT live AND scope = ? AND agent = ? FROM usage_files WHERE path = ?", a.Scope, a.Name, a.Session.Transcript)
	if err != nil {
		return fmt.Errorf("look up the transcript of %s: %w", a.Name, err)
	}
	if isFollowed {
		return nil
	}
	return db.Write(func(tx store.Q) error {
		return addFile(tx, &file{path: a.Session.Transcript, scope: a.Scope, agent: a.Name, client: a.Client, session: a.Session.ID})
	})
}

// addFile makes a file live. One that is known keeps its bookmark, and what it gains goes to the new agent.
func addFile(tx store.Q, f *file) error {
	_, err := tx.Exec(`INSERT INTO usage_files (path, scope, agent, client, session) VALUES (?, ?, ?, ?, ?)
		ON CONFLICT (path) DO UPDATE SET scope = excluded.scope, agent = excluded.agent, session = excluded.session, live = 1`,
		f.path, f.scope, f.agent, f.client, f.session)
	if err != nil {
		return fmt.Errorf("note the transcript of %s: %w", f.agent, err)
	}
	return nil
}

// liveFiles returns the scope's files that may still grow, or with no scope those of all. The oldest comes first,
// so a request that a fork has copied goes to the session that made it.
func liveFiles(q store.Q, scope string) ([]*file, error) {
	scan := func(rows *sql.Rows) (*file, error) {
		f := &file{}
		err := rows.Scan(&f.path, &f.scope, &f.agent, &f.client, &f.session, &f.written, &f.size,
			&f.bookmark.Offset, &f.bookmark.Checksum, &f.bookmark.Memory)
		f.look()
		return f, err
	}
	files, err := store.All(q, scan, `SELECT path, scope, agent, client, session, written, size, position, checksum, memory
		FROM usage_files INDEXED BY usage_files_live WHERE live AND (?1 = '' OR scope = ?1) ORDER BY n`, scope)
	if err != nil {
		return nil, fmt.Errorf("list the transcripts: %w", err)
	}
	return files, nil
}

// newSubagents returns the files of the sessions' subagents that are not among the given ones. A session that
// starts a subagent writes of that, so one that has long been still has no new one.
func newSubagents(files []*file, now time.Time) []*file {
	known := map[string]bool{}
	for _, f := range files {
		known[f.path] = true
	}
	var found []*file
	for queue := slices.Clone(files); len(queue) > 0; queue = queue[1:] {
		f, written := queue[0], time.Unix(0, queue[0].written)
		isStill := !f.hasChanged() && now.Sub(written) > lateFiles
		meter, ok := f.meter()
		if isStill || !ok {
			continue
		}
		for _, path := range meter.SubagentTranscripts(f.path, written.Add(-lateFiles)) {
			if known[path] {
				continue
			}
			known[path] = true
			subagent := &file{path: path, scope: f.scope, agent: f.agent, client: f.client, session: f.session}
			subagent.look()
			found, queue = append(found, subagent), append(queue, subagent)
		}
	}
	return found
}

func saveBookmark(tx store.Q, f *file) error {
	_, err := tx.Exec("UPDATE usage_files SET written = ?, size = ?, position = ?, checksum = ?, memory = ? WHERE path = ?",
		f.written, f.size, f.bookmark.Offset, f.bookmark.Checksum, f.bookmark.Memory, f.path)
	return err
}
