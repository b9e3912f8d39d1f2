package copilot

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/client"
	"handoff/internal/platform/files"
)

// dutyArgs returns the flags that let an unattended session edit its folder, or keep it from that.
func (c Client) dutyArgs(l client.Launch) []string {
	switch {
	case !l.Duty.Unattended:
		return nil
	case l.Duty.ReadOnly:
		return []string{"--deny-tool=write"}
	case client.ChoosesMode(c, l.Session):
		return nil
	}
	return []string{"--allow-tool=write"}
}

// PermissionRequest implements client.PermissionAsker. Copilot CLI asks its hooks before its own rules, so only commands
// are answered, and of those none that it would run anyway because they only read.
func (Client) PermissionRequest(e client.Event) (client.PermissionRequest, bool) {
	var p struct {
		ToolName  string
		ToolInput struct{ Command string }
	}
	if e.Kind != client.Housekeeping || json.Unmarshal(e.Payload, &p) != nil || p.ToolName != "bash" {
		return client.PermissionRequest{}, false
	}
	readers := []string{"git diff", "git log", "git show", "git status", "ls", "pwd", "cat", "head", "tail", "wc", "grep"}
	onlyReads := client.RunsOnly(p.ToolInput.Command, readers) && !strings.Contains(p.ToolInput.Command, "--output")
	return client.PermissionRequest{Tool: p.ToolName, Command: p.ToolInput.Command}, !onlyReads
}

// Grant implements client.PermissionAsker.
func (Client) Grant() client.Output { return client.JSON(map[string]any{"behavior": "allow"}) }

// Refuse implements client.PermissionAsker.
func (Client) Refuse(reason string) client.Output {
	return client.JSON(map[string]any{"behavior": "deny", "message": reason})
}

// Trusts implements client.TrustKeeper.
func (Client) Trusts(s client.Session) bool {
	var config struct{ TrustedFolders []string }
	text, _ := files.ReadText(filepath.Join(ConfigDir(s.Env), "config.json"))
	_ = client.UnmarshalSettings(text, &config) // Without readable settings, nothing is trusted.
	return slices.ContainsFunc(client.TrustedBy(s.Dir), func(dir string) bool { return slices.Contains(config.TrustedFolders, dir) })
}
