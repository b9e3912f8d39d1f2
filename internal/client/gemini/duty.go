package gemini

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"handoff/internal/client"
	"handoff/internal/platform/files"
)

// dutyArgs returns the flags of an unattended session, and writes the policy that they name.
// --policy takes the place of the user's own folder of policies, so that is named too.
func (c Client) dutyArgs(l client.Launch) ([]string, error) {
	if !l.Duty.Unattended {
		return nil, nil
	}
	ownMode := client.ChoosesMode(c, l.Session)
	policy := filepath.Join(l.Files, "duty.toml")
	if err := files.Write(policy, []byte(dutyPolicy(l.Duty, ownMode)), 0o600); err != nil {
		return nil, fmt.Errorf("write the policy for Gemini CLI: %w", err)
	}
	args := []string{"--policy=" + filepath.Join(ConfigDir(l.Env), "policies"), "--policy=" + policy}
	if !ownMode && !l.Duty.ReadOnly {
		args = append(args, modeNamed("auto_edit").Args...)
	}
	return args, nil
}

// dutyPolicy allows the duty's commands and refuses the rest. Those two rules rank lowest, so the user's own win.
func dutyPolicy(duty client.Duty, ownMode bool) string {
	commands := slices.Concat(client.DutyCommands(), duty.Allow, []string{"git diff", "git log", "git show", "git status"})
	prefixes, _ := json.Marshal(commands) // A list of strings in JSON is one in TOML too.
	policy := fmt.Sprintf(allowRule, prefixes)
	if !ownMode {
		policy += denyRules
	}
	if duty.ReadOnly {
		policy += readOnlyRule
	}
	return policy
}

const allowRule = `[[rule]]
toolName = "run_shell_command"
commandPrefix = %s
decision = "allow"
priority = 2
`

// denyRules also refuses a here-document. Gemini CLI would ask about it, and could allow it only with every other redirection.
const denyRules = `
[[rule]]
toolName = "run_shell_command"
commandRegex = "."
decision = "deny"
priority = 1
denyMessage = "Nobody is there to allow this command. Go on without it, and name it in your report."

[[rule]]
toolName = "run_shell_command"
commandRegex = "handoff [a-z -]*<<"
decision = "deny"
priority = 101
denyMessage = "Give the text as an argument in single quotes, and not as a here-document."
`

const readOnlyRule = `
[[rule]]
toolName = ["write_file", "replace"]
decision = "deny"
priority = 999
`

// SkipTrustFlag implements client.FolderTrustKeeper.
func (Client) SkipTrustFlag() string { return "--skip-trust" }

// Trusts implements client.TrustKeeper.
func (c Client) Trusts(s client.Session) bool {
	if slices.Contains(slices.Concat(s.Program, s.Args), c.SkipTrustFlag()) {
		return true
	}
	var folders map[string]string
	text, _ := files.ReadText(trustFile(s.Env))
	_ = client.UnmarshalSettings(text, &folders) // Without a readable file, nothing is trusted.
	for folder, level := range folders {
		if level == "TRUST_PARENT" {
			folder, level = filepath.Dir(folder), trusted
		}
		if level == trusted && files.Within(folder, s.Dir) {
			return true
		}
	}
	return false
}
