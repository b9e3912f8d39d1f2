package export

import (
	"context"

	"handoff/internal/brief"
	"handoff/internal/storage/home"
	"handoff/internal/storage/project"
)

// Status is a session and how much has changed in it.
type Status struct {
	SessionID  string       `json:"session_id"`
	Project    string       `json:"project"`
	CreatedAt  string       `json:"created_at"`
	LastExport string       `json:"last_export,omitempty"`
	Changes    brief.Counts `json:"changes"`
	Notes      []string     `json:"notes,omitempty"`
}

// StatusOf returns nil if the project that holds dir has no session.
func StatusOf(ctx context.Context, h home.Home, dir string) (*Status, error) {
	if !brief.HasSession(project.Root(dir)) {
		return nil, nil
	}
	p, err := Open(ctx, h, dir)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	session, err := p.Session()
	if err != nil {
		return nil, err
	}
	if session == nil {
		return nil, nil
	}
	p.SkipLargeFiles()
	files, span, err := p.CurrentChanges(ctx, "", brief.ChangeOptions{})
	if err != nil {
		return nil, err
	}
	return &Status{
		SessionID:  session.ID,
		Project:    p.Root,
		CreatedAt:  session.CreatedAt,
		LastExport: session.LastExport,
		Changes:    brief.Count(files),
		Notes:      span.Notes,
	}, nil
}
