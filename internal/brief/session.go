package brief

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/google/uuid"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/storage/project"
)

const sessionFile = "session.json"

// Session is what init recorded.
type Session struct {
	ID         string `json:"session_id"`
	CreatedAt  string `json:"created_at"`
	WorkingDir string `json:"working_dir"`
	Agent      string `json:"agent_name,omitempty"`
	LastExport string `json:"last_export,omitempty"`
	// LastMessage lets watch repeat the summary that it would otherwise wipe out.
	LastMessage string `json:"last_message,omitempty"`
	Tree        string `json:"baseline_tree,omitempty"`
	Commit      string `json:"baseline_commit,omitempty"`

	// A session of handoff-cli has these and snapshots/ in place of a tree.
	FileHashes map[string]string `json:"file_hashes,omitempty"`
	Excluded   []string          `json:"excluded_patterns,omitempty"`
}

// Timestamp writes a time as every file of ours does.
func Timestamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }

// Elapsed says how long before now a stamp was: 42s, 7m or 2h 30m.
func Elapsed(stamp string, now time.Time) string {
	then, _ := time.Parse(time.RFC3339, stamp)
	switch s := max(0, int(now.Sub(then).Seconds())); {
	case s < 60:
		return fmt.Sprintf("%ds", s)
	case s < 3600:
		return fmt.Sprintf("%dm", s/60)
	default:
		return fmt.Sprintf("%dh %dm", s/3600, s/60%60)
	}
}

// NewSession returns a session that starts now and has no baseline yet.
func (p *Project) NewSession() *Session {
	return &Session{ID: uuid.NewString(), CreatedAt: Timestamp(time.Now()), WorkingDir: filepath.ToSlash(p.Root)}
}

// HasSession reports whether init has been run in the project at root.
func HasSession(root string) bool {
	return files.Exists(filepath.Join(root, project.Folder, sessionFile))
}

// Session returns nil if init has not been run.
func (p *Project) Session() (*Session, error) {
	path := p.Path(sessionFile)
	session, err := readSession(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fault.Refuse("%s: %w", path, err).Coded("E202").
			WithHint("mend it, or run `handoff init --force` to start from the files as they are now")
	}
	return session, nil
}

func readSession(path string) (*Session, error) {
	session := &Session{}
	if err := project.ReadJSON(path, session); err != nil {
		return nil, err
	}
	return session, session.check()
}

func (s *Session) check() error {
	if s.ID == "" {
		return errors.New("session_id is missing")
	}
	if _, err := time.Parse(time.RFC3339, s.CreatedAt); err != nil {
		return errors.New("created_at is not a time stamp")
	}
	hasBaseline := s.Tree != "" || s.FileHashes != nil
	if !hasBaseline || !isHex(s.Tree+s.Commit) {
		return errors.New("the baseline is missing or is not a git id")
	}
	return nil
}

// InitResult is a session that has just begun.
type InitResult struct {
	// Files counts the files of the baseline.
	Files     int    `json:"files"`
	Project   string `json:"project"`
	SessionID string `json:"session_id"`
	// Notes says what the baseline could not hold.
	Notes []string `json:"-"`
}

// Init starts a session at the files as they are now. It replaces an earlier baseline and nothing else.
func (p *Project) Init(ctx context.Context, force bool) (InitResult, error) {
	if err := p.refuseHome(); err != nil {
		return InitResult{}, err
	}
	lock, err := p.lock()
	if err != nil {
		return InitResult{}, err
	}
	defer lock.Close()
	if !force && HasSession(p.Root) {
		return InitResult{}, fault.Refuse("a session already exists in %s", p.Root).Coded("E103").
			WithHint("run `handoff init --force` to start again; decisions and settings stay")
	}
	session := p.NewSession()
	if session.Commit, err = p.head(ctx); err != nil {
		return InitResult{}, err
	}
	snapshot, err := p.KeepSnapshot(ctx)
	if err != nil {
		return InitResult{}, err
	}
	session.Tree = snapshot.Tree
	count, err := p.git.Count(ctx)
	if err != nil {
		return InitResult{}, err
	}
	if err := project.WriteJSON(p.Path(sessionFile), session); err != nil {
		return InitResult{}, err
	}
	// What agents were sent, and handoff-cli's copies of the files, belong to the earlier baseline.
	for _, outdated := range []string{sentFile, "snapshots"} {
		if err := os.RemoveAll(p.Path(outdated)); err != nil {
			return InitResult{}, fmt.Errorf("remove the earlier baseline: %w", err)
		}
	}
	return InitResult{Files: count, Project: p.Root, SessionID: session.ID, Notes: snapshot.Notes}, nil
}

// RecordExport notes an export in the session, if there is one, and keeps the keys that we do not know.
// watched says that the brief went to the file that watch rewrites.
func (p *Project) RecordExport(b *Brief, watched bool) error {
	if !HasSession(p.Root) {
		return nil
	}
	lock, err := p.lock()
	if err != nil {
		return err
	}
	defer lock.Close()
	keys := map[string]any{}
	if err := project.ReadJSON(p.Path(sessionFile), &keys); err != nil {
		return err
	}
	keys["last_export"] = Timestamp(b.Time)
	if watched {
		keys["last_message"] = b.Message
	}
	return project.WriteJSON(p.Path(sessionFile), keys)
}

func (p *Project) lock() (*os.File, error) { return project.Lock(p.Root, "session.lock") }
