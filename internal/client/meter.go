package client

import (
	"io/fs"
	"path/filepath"
	"time"

	"handoff/internal/client/transcript"
)

// Meter is a Client whose transcripts say what each request cost.
type Meter interface {
	TranscriptFormat() transcript.Format
	// SubagentTranscripts returns the files in which the subagents of a transcript's session are recorded apart from it.
	// It may leave out those that began before since.
	SubagentTranscripts(path string, since time.Time) []string
	// Model returns the full name of the model that a session will use, or "" if only its first answer can tell.
	Model(s Session) string
	// Stop renders the answer to ToolsDone that ends the turn, and reports whether the client obeys it.
	Stop(e Event, reason string) (Output, bool)
}

// StopOutput ends a turn in the form that most clients' hooks share.
func StopOutput(reason string) Output {
	return JSON(map[string]any{"continue": false, "stopReason": reason})
}

// TranscriptsUnder returns the .jsonl files in a folder and in those beneath it.
func TranscriptsUnder(dir string) []string {
	var paths []string
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error { // What cannot be read is no transcript.
		if err == nil && entry.Type().IsRegular() && filepath.Ext(path) == ".jsonl" {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}
