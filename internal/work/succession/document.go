// Package succession carries a session's work on into a fresh session, of any client.
//
// Write gathers what the successor needs and stores it as a document. Handoff.Launch starts the successor, and
// DeliverDocument gives it the document from its first hook. Chain shows which session went on from which.
package succession

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"handoff/internal/core/lineage"
	"handoff/internal/core/mail"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/storage/home"
)

const (
	filePrefix = "succession-"
	// continueMark is in both of a successor's prompts, the short one and the Starting Prompt.
	continueMark = "Continue from session handoff."
)

func documentPath(h home.Home, scope, id string) string {
	return filepath.Join(h.Documents(scope), filePrefix+id+".md")
}

// writeFile writes a file and makes the private folders above it.
func writeFile(path, text string, mode os.FileMode) error {
	refuse := func(err error) error {
		return fault.Refuse("cannot write %s: %w", path, err).WithHint("check that you may write there, and that the disk has room")
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return refuse(err)
	}
	if err := files.Write(path, []byte(text), mode); err != nil {
		return refuse(err)
	}
	return nil
}

// shortPrompt returns the prompt that a launched successor is started with.
func shortPrompt(r lineage.Record) string {
	return fmt.Sprintf("[LANE=%s] %s Read %s as your first action.", r.Lane, continueMark, r.Path)
}

// documentIn returns the id of the document that a successor's prompt names, or "".
func documentIn(prompt string) string {
	_, rest, _ := strings.Cut(prompt, continueMark)
	line, _, _ := strings.Cut(rest, "\n")
	at := strings.LastIndex(line, filePrefix)
	if at < 0 {
		return ""
	}
	if id, _, ok := strings.Cut(line[at+len(filePrefix):], ".md"); ok && mail.IsID(id) {
		return id
	}
	return ""
}
