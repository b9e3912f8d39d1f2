package gemini

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"handoff/internal/client"
	"handoff/internal/client/transcript"
	"handoff/internal/platform/proc"
)

// Transcripts implements client.TranscriptReader.
func (Client) Transcripts(env proc.Env, dir string, limit int) (all []client.Transcript) {
	var registry struct{ Projects map[string]string }
	data, err := os.ReadFile(filepath.Join(ConfigDir(env), "projects.json"))
	if err != nil || json.Unmarshal(data, &registry) != nil || registry.Projects[dir] == "" {
		return nil
	}
	chats := filepath.Join(ConfigDir(env), "tmp", registry.Projects[dir], "chats")
	entries, _ := os.ReadDir(chats)
	for _, entry := range entries {
		path := filepath.Join(chats, entry.Name())
		if info, err := entry.Info(); err == nil && !entry.IsDir() {
			all = append(all, client.Transcript{Path: path, Written: info.ModTime()})
		}
	}
	var own []client.Transcript
	for _, t := range client.Latest(all) {
		if len(own) == limit {
			break
		}
		if t.Session = sessionIn(t.Path); t.Session != "" && largestFile(chats, t.Session, "") == t.Path {
			own = append(own, t)
		}
	}
	return own
}

// sessionIn returns the id in a transcript's first line, unless it is a subagent's.
func sessionIn(path string) string {
	header := gjson.ParseBytes(transcript.FirstLine(path))
	if header.Get("kind").Str == "subagent" {
		return ""
	}
	return header.Get("sessionId").Str
}

// TranscriptOf implements client.TranscriptReader.
func (Client) TranscriptOf(env proc.Env, session string) string {
	top := filepath.Join(ConfigDir(env), "tmp")
	projects, _ := os.ReadDir(top)
	for _, project := range projects {
		if path := largestFile(filepath.Join(top, project.Name(), "chats"), session, ""); path != "" && sessionIn(path) == session {
			return path
		}
	}
	return ""
}

// FreshArgs implements client.TranscriptReader.
func (Client) FreshArgs(args []string) []string {
	flags := client.Flags{
		Switches: strings.Fields("--debug -d --skip-trust --sandbox -s --yolo -y --screen-reader --raw-output --accept-raw-output-risk"),
	}
	return flags.Without(args, "--resume", "-r", "--session-id", "--session-file", "--prompt-interactive", "-i", "--worktree", "-w")
}

// largestFile returns the largest of a session's files in dir, or fallback if it has none. After --resume the first
// hooks name a stub, while the conversation goes on in its old file.
func largestFile(dir, session, fallback string) string {
	entries, _ := os.ReadDir(dir)
	path, size := fallback, int64(-1)
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), "-"+session[:min(8, len(session))]+".jsonl") {
			continue
		}
		if info, err := entry.Info(); err == nil && info.Size() > size {
			path, size = filepath.Join(dir, entry.Name()), info.Size()
		}
	}
	return path
}
