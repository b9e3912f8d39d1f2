package codex

import (
	"fmt"
	"path/filepath"

	"github.com/pelletier/go-toml/v2"

	"handoff/internal/client"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
)

// workerProfile is the permission profile of an unattended session that may edit.
const workerProfile = "handoff-task"

// dutyArgs returns the flags of an unattended session whose own arguments choose no mode, whatever the user's settings say.
// Its model may ask to leave the sandbox, and our PermissionRequest hook answers that. With the policy never, no hook is asked.
func dutyArgs(l client.Launch) []string {
	args := []string{"-c", `approval_policy="on-request"`, "-c", `approvals_reviewer="user"`}
	if l.Duty.ReadOnly {
		return append(args, readOnlyArgs(l)...)
	}
	profile := fmt.Sprintf(`permissions.%s={extends=":workspace",filesystem={%s="write"}}`, workerProfile, asTOML(l.Spool))
	return append(args, "-c", "default_permissions="+asTOML(workerProfile), "-c", profile)
}

// Trusts implements client.TrustKeeper. Codex looks up the folder and its repository, and no folder above them.
func (Client) Trusts(s client.Session) bool {
	var config struct {
		Projects map[string]struct {
			Level string `toml:"trust_level"`
		} `toml:"projects"`
	}
	text, _ := files.ReadText(filepath.Join(ConfigDir(s.Env), "config.toml"))
	_ = toml.Unmarshal([]byte(text), &config) // Codex does not start with settings that it cannot read.
	dirs := []string{s.Dir}
	if w, ok := git.Find(s.Dir); ok {
		dirs = append(dirs, w.Root, w.Main())
	}
	for _, dir := range dirs {
		if level := config.Projects[dir].Level; level != "" {
			return level == "trusted"
		}
	}
	return false
}
