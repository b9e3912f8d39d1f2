package codex

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"handoff/internal/client"
	"handoff/internal/client/skills"
	"handoff/internal/client/transcript"
	"handoff/internal/platform/files"
	"handoff/internal/platform/proc"
)

// sandboxArgs returns the flags that grant the agent its spool. The auditor gets a profile in which that and the
// temporary folders are all it can write, since the mode read-only would take the spool from it too.
func sandboxArgs(l client.Launch) []string {
	if l.Duty.Unattended && !client.ChoosesMode(Client{}, l.Session) {
		return dutyArgs(l)
	}
	isReadOnlyAuditor := strings.EqualFold(l.Agent, skills.Auditor) && l.Config.Loop.ReadOnly
	onlyReads := isReadOnlyAuditor || l.Duty.ReadOnly
	if !onlyReads || choosesSandbox(slices.Concat(l.Program, l.Args)) {
		return grantSpool(l)
	}
	return readOnlyArgs(l)
}

func readOnlyArgs(l client.Launch) []string {
	const profile = `permissions.%s={extends=":read-only",filesystem={%s="write",":tmpdir"="write",":slash_tmp"="write",%s="read"}}`
	return []string{
		"-c", "default_permissions=" + asTOML(auditProfile),
		"-c", fmt.Sprintf(profile, auditProfile, asTOML(l.Spool), asTOML(l.Dir)),
	}
}

// grantSpool avoids --add-dir where it can: with that flag Codex exits in a folder that it does not trust yet.
// The setting replaces the user's list, so that is repeated, and a permission profile ignores it.
func grantSpool(l client.Launch) []string {
	var config struct {
		Profile string `toml:"default_permissions"`
		Write   struct {
			Roots []string `toml:"writable_roots"`
		} `toml:"sandbox_workspace_write"`
	}
	text, _ := files.ReadText(filepath.Join(ConfigDir(l.Env), "config.toml"))
	args := slices.Concat(l.Program, l.Args)
	profile, _ := client.Option(args, "-p", "--profile")
	if mode, _ := client.Option(args, "-s", "--sandbox"); mode == "read-only" {
		return nil
	}
	project, _ := files.ReadText(filepath.Join(l.Dir, ".codex", "config.toml"))
	isUnreadable := toml.Unmarshal([]byte(text), &config) != nil
	hasProfile := config.Profile != "" || profile != ""
	setsRootsElsewhere := strings.Contains(project+strings.Join(args, " "), "writable_roots")
	if isUnreadable || hasProfile || setsRootsElsewhere || choosesSandbox(args) {
		return []string{"--add-dir", l.Spool}
	}
	return []string{"-c", "sandbox_workspace_write.writable_roots=" + asTOML(append(config.Write.Roots, l.Spool))}
}

// choosesSandbox reports whether the user's own arguments say what this session may do.
func choosesSandbox(args []string) bool {
	mode, _ := client.Option(args, "-s", "--sandbox")
	return mode != "" || slices.ContainsFunc(args, func(arg string) bool {
		return slices.Contains([]string{"--full-auto", "--yolo", "--dangerously-bypass-approvals-and-sandbox"}, arg) ||
			strings.Contains(arg, "sandbox_mode=") || strings.Contains(arg, "default_permissions=")
	})
}

// Sandbox implements client.SandboxReader. The transcript has the settings of each turn, and the first folder in its first line.
func (Client) Sandbox(env proc.Env, session string) client.Sandbox {
	path := findRollout(env, session)
	if path == "" {
		return client.Sandbox{}
	}
	var sandbox client.Sandbox
	take := func(line []byte) bool {
		r := decodeLine(line)
		if r.kind != "turn_context" && r.kind != "session_meta" {
			return false
		}
		sandbox = client.Sandbox{Dir: r.payload.Get("cwd").Str, Off: r.payload.Get("permission_profile.type").Str == "disabled"}
		return true
	}
	if !transcript.LastLine(path, `"turn_context"`, take) {
		take(transcript.FirstLine(path))
	}
	return sandbox
}
