package store

import (
	"database/sql"
	"net/url"
	"path/filepath"
	"strings"
)

// OldLink is a row of the session_chain.db that the older /handoff plugin kept.
type OldLink struct {
	Parent, Child string // no child while it is pending
	Time          string
	Dir, Task     string
}

// OldLinks reads such a file, of either version, and leaves it as it is.
func OldLinks(path string) ([]OldLink, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	file := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: "mode=ro&_pragma=busy_timeout(5000)"}
	db, err := sql.Open("sqlite", file.String())
	if err != nil {
		return nil, err
	}
	defer db.Close()
	return All(db, func(rows *sql.Rows) (l OldLink, err error) {
		err = rows.Scan(&l.Parent, &l.Child, &l.Time, &l.Dir, &l.Task)
		return l, err
	}, `SELECT parent_session_id, ifnull(child_session_id, ''), handoff_ts, ifnull(project_dir, ''), ifnull(task_ref, '')
		FROM session_chains ORDER BY id`)
}
