package codex

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/client"
	"handoff/internal/platform/files"
	"handoff/internal/platform/proc"
)

// idLength is the length of a thread's id.
const idLength = 36

// rollouts lists the file in which each session goes on, the latest first. A name ends in the session's id. After a
// rewind, an underscore and a second id follow, and those ids sort by time.
func rollouts(env proc.Env) []client.Transcript {
	var all []client.Transcript
	places := map[string]int{}
	top := files.Real(filepath.Join(ConfigDir(env), "sessions"))
	_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, _ error) error { // What cannot be read is no transcript.
		session := threadIn(path)
		if session == "" {
			return nil
		}
		info, err := entry.Info()
		if err != nil {
			return nil //nolint:nilerr // The file has just been deleted.
		}
		t := client.Transcript{Session: session, Path: path, Written: info.ModTime()}
		if at, known := places[t.Session]; !known {
			places[t.Session] = len(all)
			all = append(all, t)
		} else if rewindID(path) > rewindID(all[at].Path) {
			all[at] = t
		}
		return nil
	})
	return client.Latest(all)
}

// rewindID returns the second id in a rollout's name, or "" for a session's first file.
func rewindID(path string) string {
	_, id, _ := strings.Cut(filepath.Base(path), "_")
	return id
}

// Transcripts implements client.TranscriptReader.
func (Client) Transcripts(env proc.Env, dir string, limit int) (found []client.Transcript) {
	for _, t := range rollouts(env) {
		if len(found) < limit && beganIn(t.Path, dir) {
			found = append(found, t)
		}
	}
	return found
}

// beganIn reports whether a transcript is that of a conversation in dir, and not of a subagent or a side chat.
func beganIn(path, dir string) bool {
	t := readThread(path)
	if t.dir == "" || t.isSubagent || t.isSideChat {
		return false
	}
	return files.Real(t.dir) == files.Real(dir)
}

// TranscriptOf implements client.TranscriptReader.
func (Client) TranscriptOf(env proc.Env, session string) string {
	for _, t := range rollouts(env) {
		if t.Session == session {
			return t.Path
		}
	}
	return ""
}

// FreshArgs implements client.TranscriptReader.
func (Client) FreshArgs(args []string) (kept []string) {
	for _, arg := range args {
		if arg == "--" {
			break
		}
		// A word that is no flag's value is resume, fork, a session's id or a prompt.
		picksSession := arg == "--last" || arg == "--all"
		if !picksSession && takesPrompt(append(slices.Clone(kept), arg)) {
			kept = append(kept, arg)
		}
	}
	return kept
}

// findRollout returns the transcript of a session, or "". It goes by the name, which costs less than listing them all.
func findRollout(env proc.Env, session string) string {
	if session == "" || strings.ContainsAny(session, `*?[\/`) {
		return ""
	}
	sessions := filepath.Join(ConfigDir(env), "sessions")
	found, _ := fs.Glob(os.DirFS(sessions), "*/*/*/rollout-*-"+session+"*.jsonl") // The pattern is well formed.
	latest := ""
	for _, path := range found {
		isSessions := strings.HasSuffix(path, session+".jsonl") || strings.Contains(path, session+"_")
		if isSessions && rewindID(path) >= rewindID(latest) {
			latest = filepath.Join(sessions, path)
		}
	}
	return latest
}
