package claude

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"handoff/internal/client"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
	"handoff/internal/platform/proc"
)

// dutyArgs returns the flags that set an unattended session's mode. A task's agent runs in dontAsk, since in any other mode
// Claude Code shows its dialog until the PermissionRequest hook has answered. A planner must be able to ask questions.
func (c Client) dutyArgs(l client.Launch) []string {
	switch {
	case !l.Duty.Unattended || client.ChoosesMode(c, l.Session):
		return nil
	case l.Duty.Task == "":
		return modeNamed("default").Args
	}
	return modeNamed("dontAsk").Args
}

// editRules lets a session change the files of its folder. Claude Code keeps these commands to the paths that it may edit.
func editRules(dir string) []any {
	rules := []any{"Edit(" + everythingIn(dir) + ")"}
	for _, command := range []string{"mkdir", "touch", "mv", "cp", "rm", "rmdir"} {
		rules = append(rules, "Bash("+command+":*)")
	}
	return rules
}

// Refusals implements client.RefusalReporter.
func (c Client) Refusals(e client.Event) (refused []client.PermissionRequest) {
	if e.Kind != client.ToolsDone {
		return nil
	}
	for _, call := range c.ToolCalls(e) {
		if call.Failed && strings.HasPrefix(call.Output, "Permission ") {
			refused = append(refused, client.PermissionRequest{Tool: call.Tool, Command: call.Command, Path: call.Field("file_path")})
		}
	}
	return refused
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
	allow, unsandboxed := []any{"mcp__handoff", "mcp__plugin_handoff_handoff"}, []any{}
	for _, command := range slices.Concat(client.DutyCommands(), l.Duty.Allow) {
		allow = append(allow, "Bash("+command+":*)")
		unsandboxed = append(unsandboxed, command+":*")
	}
	sandbox := map[string]any{"excludedCommands": unsandboxed}
	if !client.ChoosesMode(c, l.Session) {
		// A host that is not listed is refused, since no hook is asked before the dialog about it.
		sandbox["network"] = map[string]any{"strictAllowlist": true}
		sandbox["autoAllowBashIfSandboxed"] = !l.Duty.ReadOnly
		if !l.Duty.ReadOnly {
			allow = append(allow, editRules(l.Dir)...)
		}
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

// Trusts implements client.TrustKeeper. A repository's trust covers its worktrees.
// A folder's covers those beneath it, but no repository among them.
func (Client) Trusts(s client.Session) bool {
	var state struct {
		Projects map[string]struct{ HasTrustDialogAccepted bool }
	}
	readJSON(filepath.Join(cmp.Or(s.Env.Get("CLAUDE_CONFIG_DIR"), s.Env.Get("HOME")), ".claude.json"), &state)
	dirs := client.TrustedBy(s.Dir)
	if w, inGit := git.Find(s.Dir); inGit {
		dirs = slices.DeleteFunc(dirs, func(dir string) bool { return dir != w.Main() && !files.Within(w.Root, dir) })
	}
	return slices.ContainsFunc(dirs, func(dir string) bool { return state.Projects[dir].HasTrustDialogAccepted })
}
