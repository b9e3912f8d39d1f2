package codex

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/client"
	"handoff/internal/platform/files"
	"handoff/internal/platform/proc"
)

// rollouts lists the file in which each session goes on, the latest first. A name ends in the session's id. After a
// rewind, an underscore and a second id follow, and those ids sort by time.
func rollouts(env proc.Env) []client.Transcript {
	const idLength = 36
	var all []client.Transcript
	places := map[string]int{}
	top := files.Real(filepath.Join(ConfigDir(env), "sessions"))
	_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, _ error) error { // What cannot be read is no transcript.
		name, isRollout := strings.CutSuffix(filepath.Base(path), ".jsonl")
		name, _, _ = strings.Cut(name, "_")
		if !isRollout || len(name) <= idLength {
			return nil
		}
		info, err := entry.Info()
		if err != nil {
			return nil //nolint:nilerr // The file has just been deleted.
		}
		t := client.Transcript{Session: name[len(name)-idLength:], Path: path, Written: info.ModTime()}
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

// Transcripts implements client.Historian.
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
	if t.Cwd == "" || t.isSubagent() || t.isSideChat() {
		return false
	}
	return files.Real(t.Cwd) == files.Real(dir)
}

// TranscriptOf implements client.Historian.
func (Client) TranscriptOf(env proc.Env, session string) string {
	for _, t := range rollouts(env) {
		if t.Session == session {
			return t.Path
		}
	}
	return ""
}

// FreshArgs implements client.Historian.
func (Client) FreshArgs(args []string) (kept []string) {
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		// A word that is no flag's value is resume, fork, a session's id or a prompt.
		if args[i] != "--last" && args[i] != "--all" && takesPrompt(append(slices.Clone(kept), args[i])) {
			kept = append(kept, args[i])
		}
	}
	return kept
}

type rollout struct {
	Type    string
	Payload struct {
		Type, Cwd, Message, Name, Arguments string
		Call                                string `json:"call_id"`
		Output                              any
		Item                                struct {
			Type, ID, Status string
			Content          texts
			Command          []string
			Output           string `json:"aggregated_output"`
			Exit             *int   `json:"exit_code"`
			Changes          map[string]struct{}
		}
	}
}

// History implements client.Historian. It reads the clean items, since the raw ones mix AGENTS.md into the person's prompts.
func (Client) History(r io.Reader) (*client.History, error) {
	h := &client.History{}
	return h, client.Lines(r, func(line []byte) {
		has := func(word string) bool { return bytes.Contains(line, []byte(word)) }
		var record rollout
		if (slices.ContainsFunc([]string{`"item_completed"`, `"function_call"`, `"session_meta"`, `"compacted"`, stillRunning}, has) ||
			len(h.Questions) > 0) && json.Unmarshal(line, &record) == nil {
			follow(h, &record)
		}
	})
}

// stillRunning stands in the output of a command that Codex has stopped waiting for.
const stillRunning = "Process running with session ID"

func follow(h *client.History, r *rollout) {
	p, item := &r.Payload, &r.Payload.Item
	switch {
	case r.Type == "session_meta":
		h.Dir = cmp.Or(h.Dir, p.Cwd)
	case r.Type == "compacted":
		h.Summarise(p.Message)
	case p.Type == "function_call":
		called(h, p.Call, p.Name, p.Arguments)
	case p.Type == "function_call_output":
		output, _ := p.Output.(string)
		if run := h.Run(p.Call); run != nil && !run.Ended && strings.Contains(output, stillRunning) {
			h.Jobs = client.Opened(h.Jobs, run.ID, run.Command)
		}
		h.Questions = client.Closed(h.Questions, p.Call)
	case p.Type != "item_completed":
	case item.Type == "UserMessage":
		// The words of $handoff come with the notes.
		if text := item.Content.String(); !strings.HasPrefix(text+" ", "$handoff ") {
			h.Questions = nil
			h.Prompted(text)
		}
	case item.Type == "AgentMessage":
		h.Say(item.Content.String())
	case item.Type == "CommandExecution" && len(item.Command) > 0 && item.Status != "declined":
		h.Jobs = client.Closed(h.Jobs, item.ID)
		h.Ended(h.Began(item.ID, item.Command[len(item.Command)-1]), item.Status == "failed" || item.Exit != nil && *item.Exit != 0, item.Output)
	case item.Type == "FileChange" && item.Status == "completed":
		for _, path := range slices.Sorted(maps.Keys(item.Changes)) {
			h.Wrote(path)
		}
	}
}

func called(h *client.History, id, tool, arguments string) {
	var in struct {
		Cmd       string
		Plan      []struct{ Step, Status string }
		Questions []struct{ Question string }
	}
	switch {
	case json.Unmarshal([]byte(arguments), &in) != nil:
	case tool == "exec_command" && !strings.HasPrefix(in.Cmd, "apply_patch"):
		h.Began(id, in.Cmd)
	case tool == "update_plan":
		h.Tasks = nil
		for _, step := range in.Plan {
			h.Tasks = append(h.Tasks, client.Task{Text: step.Step, Status: step.Status})
		}
	case tool == "request_user_input" && len(in.Questions) > 0:
		h.Questions = client.Opened(h.Questions, id, in.Questions[0].Question)
	}
}

type texts []struct{ Text string }

func (t texts) String() string {
	var parts []string
	for _, part := range t {
		parts = append(parts, part.Text)
	}
	return strings.Join(parts, "\n")
}
