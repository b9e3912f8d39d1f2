package gemini

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"handoff/internal/client"
	"handoff/internal/platform/files"
)

// rootFile names the folder that a project's directory under tmp belongs to. Gemini CLI takes up a directory that has one.
const rootFile = ".project_root"

// MoveTranscript implements client.TranscriptMover.
func (Client) MoveTranscript(s client.Session) (string, error) {
	project := filepath.Dir(filepath.Dir(s.Transcript))
	if root := projectRoot(project); root == "" || root == s.Dir {
		return s.Transcript, nil
	}
	project, err := projectFor(filepath.Dir(project), s.Dir)
	if err != nil {
		return "", fmt.Errorf("make Gemini CLI's directory for %s: %w", s.Dir, err)
	}
	path := filepath.Join(project, "chats", filepath.Base(s.Transcript))
	if files.Exists(path) {
		return path, nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", fmt.Errorf("make Gemini CLI's directory for %s: %w", s.Dir, err)
	}
	if err := os.Rename(s.Transcript, path); err != nil {
		return "", fmt.Errorf("move the conversation: %w", err)
	}
	return path, nil
}

func projectRoot(project string) string {
	text, _ := files.ReadText(filepath.Join(project, rootFile)) // A directory without one belongs to no folder.
	return strings.TrimSpace(text)
}

// projectFor returns the directory in tmp that belongs to dir, and makes one if there is none.
func projectFor(tmp, dir string) (string, error) {
	entries, err := os.ReadDir(tmp)
	if err != nil {
		return "", err
	}
	for _, entry := range entries {
		if project := filepath.Join(tmp, entry.Name()); projectRoot(project) == dir {
			return project, nil
		}
	}
	project := filepath.Join(tmp, fmt.Sprintf("moved-%.4x", sha256.Sum256([]byte(dir))))
	if err := os.MkdirAll(project, 0o700); err != nil {
		return "", err
	}
	return project, files.Write(filepath.Join(project, rootFile), []byte(dir), 0o600)
}
