// Package claude holds all that is known of Claude Code.
package claude

import (
	"context"
	"encoding/json"
	"net"
	"path/filepath"
	"strconv"
	"time"

	"handoff/internal/client"
	"handoff/internal/platform/files"
	"handoff/internal/platform/proc"
)

const socketVar = "CLAUDE_CODE_MESSAGING_SOCKET"

// Client is Claude Code.
type Client struct{ client.SharedPermissions }

// Traits implements client.Client.
func (Client) Traits() client.Traits {
	return client.Traits{
		Name: "claude", Program: []string{"claude"}, SessionVar: "CLAUDE_CODE_SESSION_ID",
		KeepEnv: []string{"CLAUDE_CONFIG_DIR", socketVar},
		NestedEnv: []string{
			"CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_PID", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_CHILD_SESSION",
			"CLAUDE_CODE_MESSAGING_TOKEN", socketVar, jobVar,
		},
		Install: "npm install -g @anthropic-ai/claude-code",
	}
}

// ConfigDir is where the user's settings, sessions and transcripts are.
func ConfigDir(env proc.Env) string {
	if dir := env.Get("CLAUDE_CONFIG_DIR"); dir != "" {
		return dir
	}
	return filepath.Join(env.Get("HOME"), ".claude")
}

// Status reads the file in which each session says what it is doing. Unlike hooks, it follows Esc.
func (Client) Status(s client.Session) (client.Status, bool) {
	var entry struct {
		Status string `json:"status"`
		Since  int64  `json:"statusUpdatedAt"`
		Folder string `json:"cwd"`
	}
	if !readJSON(filepath.Join(ConfigDir(s.Env), "sessions", strconv.Itoa(s.PID)+".json"), &entry) {
		return client.Status{}, false
	}
	const idleWithJob = "shell"
	activity, known := map[string]client.Activity{
		"idle": client.Waiting, idleWithJob: client.Waiting, "busy": client.Working, "waiting": client.Asking,
	}[entry.Status]
	since := time.UnixMilli(entry.Since)
	return client.Status{Activity: activity, Since: since, HasJob: entry.Status == idleWithJob, Folder: entry.Folder}, known
}

// RingMethods implements client.Client.
func (Client) RingMethods(s client.Session) (methods []client.RingMethod) {
	// A session that would hold the ring shows a dialog for it. That is so when mail was accepted only after its launch.
	if socket := s.Env.Get(socketVar); socket != "" && whyMailIsHeld(s, launchedAccepting(s)) == "" {
		methods = append(methods, client.RingMethod{Kind: client.BySocket, Timeout: 3 * time.Second,
			Ring: func(ctx context.Context, line string) error { return post(ctx, socket, line) }})
	}
	return append(methods, client.RingMethod{Kind: client.ByFile, Timeout: 5 * time.Second,
		Ring: func(_ context.Context, line string) error { return files.Write(ringFile(s), []byte(line), 0o600) }},
		client.TypedRing())
}

func ringFile(s client.Session) string { return filepath.Join(s.Files, "ring", "line") }

func post(ctx context.Context, socket, line string) error {
	conn, err := (&net.Dialer{Timeout: time.Second}).DialContext(ctx, "unix", socket)
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := conn.SetDeadline(time.Now().Add(time.Second)); err != nil {
		return err
	}
	return json.NewEncoder(conn).Encode(map[string]any{"type": "user", "message": map[string]string{"role": "user", "content": line}})
}
