package copilot

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"handoff/internal/client"
	"handoff/internal/platform/files"
	"handoff/internal/platform/proc"
	"handoff/internal/platform/redact"
)

// Transcripts implements client.Historian. All sessions share one folder, and each names its directory in its first line.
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

func beganIn(path string) string {
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	line, _ := bufio.NewReaderSize(f, 64<<10).ReadSlice('\n')
	return parse(line).Data.Context.Cwd
}

// TranscriptOf implements client.Historian.
func (Client) TranscriptOf(env proc.Env, session string) string {
	if path := transcriptPath(env, filepath.Base(session)); files.Exists(path) {
		return path
	}
	return ""
}

// FreshArgs implements client.Historian.
func (Client) FreshArgs(args []string) []string {
	flags := client.Flags{Lists: []string{"--allow-tool", "--deny-tool", "--available-tools", "--excluded-tools", "--secret-env-vars", "--allow-url", "--deny-url"}}
	return flags.Without(args, "--resume", "-r", "--continue", "--session-id", "--connect", "--interactive", "-i", "--worktree", "-w")
}

type historian struct {
	client.History
	running map[string]client.ToolCall
}

// History implements client.Historian. The model's task list is not in the transcript, but in a database of the client's.
func (Client) History(r io.Reader) (*client.History, error) {
	h := &historian{running: map[string]client.ToolCall{}}
	return &h.History, client.Lines(r, h.read)
}

func (h *historian) read(line []byte) {
	if !holdsAny(line, `"session.start"`, `"session.compaction_complete"`, `"user.message"`, `"assistant.message"`, `"tool.execution_`) {
		return
	}
	r := parse(line)
	switch data := r.Data; r.Type {
	case "session.start":
		h.Dir = data.Context.Cwd
	case "session.compaction_complete":
		h.Summarise(data.SummaryContent)
	case "user.message":
		if data.Source == "" && !client.IsFollowUp(data.Content) {
			h.Questions = nil
			h.Prompted(data.Content)
		}
	case "assistant.message":
		h.Say(data.Content)
	case "tool.execution_start":
		c := describe(data.ToolName, data.Arguments, h.Dir)
		h.running[data.ToolCallID] = c
		if c.Command != "" {
			h.Began(data.ToolCallID, c.Command)
		} else if c.Tool == "ask_user" {
			h.Questions = client.Opened(h.Questions, data.ToolCallID, c.Field("question")+c.Field("message"))
		}
	case "tool.execution_complete":
		h.ended(r)
	}
}

func (h *historian) ended(r oldRecord) {
	id, output := r.Data.ToolCallID, r.Data.Result.Content
	c := h.running[id]
	delete(h.running, id)
	switch run, shell := h.Run(id), r.Data.ShellExecution; {
	case run != nil && !r.Data.Success:
		h.Ended(run, true, r.Data.Error.Message)
	case run != nil && shell != nil:
		h.Ended(run, shell.ExitCode != 0, output)
	case !r.Data.Success:
	case c.Tool == "ask_user":
		h.Questions = client.Closed(h.Questions, id)
		h.Prompted(output)
	case c.Tool == "view" && redact.IsSecretFile(c.Field("path")):
		h.Expose(output)
	case len(c.Paths) > 0:
		h.Wrote(c.Paths[0])
	}
}

// oldRecord is a line of events.jsonl.
type oldRecord struct {
	Type, ID, ParentID, AgentID string
	Timestamp                   time.Time
	Data                        struct {
		Content, TransformedContent, Source, Model, Message string
		SummaryContent, ToolCallID, ToolName                string
		Arguments                                           json.RawMessage
		Success                                             bool
		Context                                             struct{ Cwd string }
		Result                                              struct{ Content string }
		Error                                               struct{ Message string }
		ShellExecution                                      *struct{ ExitCode int }
	}
}

// parse gives no type to a torn line, or to a subagent's. A field of another type is only left out.
func parse(line []byte) (r oldRecord) {
	if _ = json.Unmarshal(line, &r); r.AgentID != "" {
		r.Type = ""
	}
	return r
}

func holdsAny(line []byte, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(line, []byte(word)) })
}
