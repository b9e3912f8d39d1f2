package copilot

import (
	"os"
	"path/filepath"
	"strings"

	"handoff/internal/client"
	"handoff/internal/client/transcript"
	"handoff/internal/platform/files"
	"handoff/internal/platform/proc"
)

// Transcripts implements client.TranscriptReader. All sessions share one folder, and each names its directory in its first line.
func (Client) Transcripts(env proc.Env, dir string, limit int) (own []client.Transcript) {
	var all []client.Transcript
	entries, _ := os.ReadDir(filepath.Join(ConfigDir(env), "session-state"))
	for _, entry := range entries {
		path := transcriptPath(env, entry.Name())
		if info, err := os.Stat(path); err == nil {
			all = append(all, client.Transcript{Session: entry.Name(), Path: path, Written: info.ModTime()})
		}
	}
	for _, t := range client.Latest(all) {
		if len(own) < limit && beganIn(t.Path) == dir {
			own = append(own, t)
		}
	}
	return own
}

func beganIn(path string) string { return decodeLine(transcript.FirstLine(path)).text("context.cwd") }

// TranscriptOf implements client.TranscriptReader.
func (Client) TranscriptOf(env proc.Env, session string) string {
	if path := transcriptPath(env, filepath.Base(session)); files.Exists(path) {
		return path
	}
	return ""
}

// FreshArgs implements client.TranscriptReader.
func (Client) FreshArgs(args []string) []string {
	flags := client.Flags{
		Lists: strings.Fields("--allow-tool --deny-tool --available-tools --excluded-tools --secret-env-vars --allow-url --deny-url"),
	}
	return flags.Without(args, "--resume", "-r", "--continue", "--session-id", "--connect", "--interactive", "-i", "--worktree", "-w")
}
