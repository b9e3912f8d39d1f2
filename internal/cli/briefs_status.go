package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"handoff/internal/brief"
	"handoff/internal/brief/export"
	"handoff/internal/op"
	"handoff/internal/platform/plain"
)

// sessionStatus is the part of status that tells of the session.
type sessionStatus export.Status

// briefStatus returns nil if the entry's project has no session.
func briefStatus(ctx context.Context, entry *op.Entry) (*sessionStatus, error) {
	status, err := op.Run(ctx, entry, op.BriefStatus, op.None{})
	return (*sessionStatus)(status), err
}

// text renders the status, with no final newline.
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
