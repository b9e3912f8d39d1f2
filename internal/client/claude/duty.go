package claude

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"

	"handoff/internal/client"
	"handoff/internal/platform/proc"
)

// An unattended session runs in acceptEdits, and our PermissionRequest hook refuses what would open a dialog.
// dontAsk would also refuse it to move or delete a file of its lane, and would not say what was refused.

// dutyArgs returns the flags that set an unattended session's mode.
func (c Client) dutyArgs(l client.Launch) []string {
	switch {
	case !l.Duty.Unattended || client.ChoosesMode(c, l.Session):
		return nil
	case l.Duty.ReadOnly:
		return modeNamed("default").Args
	}
	return modeNamed("acceptEdits").Args
}

// dutySettings returns the rules and the sandbox of an unattended session.
func (c Client) dutySettings(l client.Launch) map[string]any {
	if !l.Duty.Unattended {
		return map[string]any{}
	}
	// Plan mode ends in a dialog, and another worktree is not the one that is handed back.
	deny := []any{"EnterPlanMode", "EnterWorktree"}
	if l.Duty.ReadOnly {
		deny = append(deny, "Edit", "Write", "NotebookEdit")
	}
	allow, unsandboxed := []any{}, []any{}
	for _, command := range slices.Concat(client.DutyCommands(), l.Duty.Allow) {
		allow = append(allow, "Bash("+command+":*)")
		unsandboxed = append(unsandboxed, command+":*")
	}
	sandbox := map[string]any{"excludedCommands": unsandboxed}
	if !client.ChoosesMode(c, l.Session) {
		// A host that is not listed is refused, since no hook is asked before the dialog about it.
		sandbox["network"] = map[string]any{"strictAllowlist": true}
		sandbox["autoAllowBashIfSandboxed"] = !l.Duty.ReadOnly
		if !l.Duty.ReadOnly && hasSandbox(l.Env) {
			sandbox["enabled"] = true
		}
	}
	return map[string]any{"permissions": map[string]any{"allow": allow, "deny": deny}, "sandbox": sandbox}
}

// hasSandbox reports whether the programs are there that Claude Code's sandbox needs.
func hasSandbox(env proc.Env) bool {
	if runtime.GOOS == "darwin" {
		return true
	}
	_, noBwrap := env.Find("bwrap")
	_, noSocat := env.Find("socat")
	return noBwrap == nil && noSocat == nil
}

// Trusts implements client.TrustKeeper. A repository's trust covers its worktrees, and a folder's covers those beneath it.
func (Client) Trusts(s client.Session) bool {
	var state struct {
		Projects map[string]struct{ HasTrustDialogAccepted bool }
	}
	readJSON(filepath.Join(cmp.Or(s.Env.Get("CLAUDE_CONFIG_DIR"), s.Env.Get("HOME")), ".claude.json"), &state)
	return slices.ContainsFunc(client.TrustedBy(s.Dir), func(dir string) bool { return state.Projects[dir].HasTrustDialogAccepted })
}
