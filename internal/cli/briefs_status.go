package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"handoff/internal/brief"
	"handoff/internal/brief/export"
	"handoff/internal/platform/plain"
)

// sessionStatus is the part of status that tells of the session.
type sessionStatus export.Status

// briefStatus returns nil if the project that holds dir has no session.
func briefStatus(ctx context.Context, dir string) (*sessionStatus, error) {
	status, err := export.StatusOf(ctx, dir)
	return (*sessionStatus)(status), err
}

// text has no final newline.
func (s *sessionStatus) text() string {
	now, exported := time.Now(), "never"
	if s.LastExport != "" {
		exported = brief.Elapsed(s.LastExport, now) + " ago"
	}
	text := fmt.Sprintf("Session:     %s\nProject:     %s\nStarted:     %s ago\nLast Export: %s\n"+
		"Changes since init\n  Modified: %s\n  Added:    %s\n  Deleted:  %s",
		s.SessionID, s.Project, brief.Elapsed(s.CreatedAt, now), exported,
		plain.Count(s.Changes.Modified, "file"), plain.Count(s.Changes.Added, "file"), plain.Count(s.Changes.Deleted, "file"))
	return plain.Text(strings.Join(append([]string{text}, s.Notes...), "\n"))
}
