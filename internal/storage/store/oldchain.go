package store

import (
	"database/sql"
	"path/filepath"
)

// OldLink is a row of the session_chain.db that the older /handoff plugin kept.
type OldLink struct {
	Parent, Child string // The child is empty while the link is pending.
	Time          string
	Dir, Task     string
}

// OldLinks reads such a file, of either version, and leaves it as it is.
func OldLinks(path string) ([]OldLink, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	db, err := sql.Open("sqlite", fileURI(path, "mode=ro&_pragma=busy_timeout(5000)"))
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
