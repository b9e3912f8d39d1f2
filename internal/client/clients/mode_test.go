package clients

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"handoff/internal/client"
)

func TestASessionStartsAgainInItsLastMode(t *testing.T) {
	const (
		codexTurn   = `{"type":"turn_context","payload":{"approval_policy":"never","permission_profile":{"type":"disabled"}}}` + "\n"
		codexChange = `{"type":"event_msg","payload":{"thread_settings":{"approval_policy":"on-request",`
	)
	for name, test := range map[string]struct {
		client, command, hook, transcript, want string
		readOnly                                bool
	}{
		"nothing known": {client: "claude", command: "claude --permission-mode auto", want: "claude --permission-mode auto"},
		"a hook is later than the transcript": {client: "claude", command: "claude --model opus --permission-mode=acceptEdits", hook: "plan",
			transcript: `{"type":"user","permissionMode":"acceptEdits"}`, want: "claude --permission-mode plan --model opus", readOnly: true},
		"the transcript is later than a hook": {client: "claude", command: "claude --dangerously-skip-permissions", hook: "bypassPermissions",
			transcript: `{"type":"permission-mode","permissionMode":"default"}`, want: "claude --permission-mode default --allow-dangerously-skip-permissions"},
		"a tool's output names a mode": {client: "claude", command: "claude", hook: "auto",
			transcript: `{"type":"user","toolUseResult":{"permissionMode":"plan"}}`, want: "claude --permission-mode auto"},
		"unchanged": {client: "codex", command: "codex --yolo -m big", transcript: codexTurn,
			want: `codex --sandbox danger-full-access -c approval_policy="never" -m big`},
		"narrowed after the last turn": {client: "codex", command: `codex -a never -c sandbox_mode=danger-full-access -c model=big`,
			transcript: codexTurn + codexChange + `"permission_profile":{"type":"managed","file_system":{"entries":[{"access":"write"}]}}}}}`,
			want:       `codex --sandbox workspace-write -c approval_policy="on-request" -c model=big`},
		"planning under the user's profile": {client: "codex", command: "codex -s danger-full-access", readOnly: true,
			transcript: codexChange + `"active_permission_profile":{"id":"mine"},"collaboration_mode":{"mode":"plan"}}}}`,
			want:       `codex -c default_permissions="mine" -c approval_policy="on-request"`},
		"no change recorded": {client: "copilot", command: "copilot --autopilot --allow-all-tools", transcript: "{}", want: "copilot --mode autopilot --allow-all-tools"},
		"questions back on": {client: "copilot", command: "copilot --yolo --model m", want: "copilot --mode interactive --model m",
			transcript: `{"type":"session.permissions_changed","data":{"allowAllPermissionMode":"off"}}`},
		"behind a wrapper":   {client: "gemini", command: "npx -y gemini --yolo", hook: "default", want: "npx -y gemini --approval-mode default"},
		"seen on the screen": {client: "gemini", command: "gemini -y -m pro", hook: "plan", want: "gemini --approval-mode plan -m pro", readOnly: true},
	} {
		words := strings.Fields(test.command)
		own := slices.Index(words, test.client) + 1
		s := client.Session{Program: words[:own], Args: words[own:], Mode: test.hook, Transcript: filepath.Join(t.TempDir(), "transcript")}
		if err := os.WriteFile(s.Transcript, []byte(test.transcript+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		c := Named(test.client)
		s.StartMode = c.(client.ModeKeeper).LastMode(s)
		s = client.InMode(c, s)
		if got := strings.Join(slices.Concat(s.Program, s.Args), " "); got != test.want || s.StartMode.ReadOnly != test.readOnly {
			t.Errorf("%s, %s: got %s (read-only: %v), want %s", test.client, name, got, s.StartMode.ReadOnly, test.want)
		}
	}
}
