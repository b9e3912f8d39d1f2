package codex

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"handoff/internal/client"
	"handoff/internal/client/skills"
	"handoff/internal/platform/files"
)

// sandbox grants the agent its spool. The auditor gets a profile in which that and the temporary folders are all
// it can write, since the mode read-only would take the spool from it too.
func sandbox(l client.Launch, command *client.Command) error {
	if !strings.EqualFold(l.Agent, skills.Auditor) || !l.Config.Loop.ReadOnly || choosesSandbox(slices.Concat(l.Program, l.Args)) {
		command.Args = append(command.Args, grantSpool(l)...)
		return nil
	}
	spool, err := json.Marshal(l.Spool) // a JSON string is a TOML string
	dir, _ := json.Marshal(l.Dir)
	command.Args = append(command.Args, "-c", `default_permissions="handoff-audit"`, "-c", fmt.Sprintf(
		`permissions.handoff-audit={extends=":read-only",filesystem={%s="write",":tmpdir"="write",":slash_tmp"="write",%s="read"}}`, spool, dir))
	return err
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
	if toml.Unmarshal([]byte(text), &config) != nil || config.Profile+profile != "" || choosesSandbox(args) ||
		strings.Contains(project+strings.Join(args, " "), "writable_roots") {
		return []string{"--add-dir", l.Spool}
	}
	roots, _ := json.Marshal(append(config.Write.Roots, l.Spool)) // a JSON list of strings is a TOML one
	return []string{"-c", "sandbox_workspace_write.writable_roots=" + string(roots)}
}

// choosesSandbox reports whether the user's own arguments say what this session may do.
func choosesSandbox(args []string) bool {
	mode, _ := client.Option(args, "-s", "--sandbox")
	return mode != "" || slices.ContainsFunc(args, func(arg string) bool {
		return slices.Contains([]string{"--full-auto", "--yolo", "--dangerously-bypass-approvals-and-sandbox"}, arg) ||
			strings.Contains(arg, "sandbox_mode=") || strings.Contains(arg, "default_permissions=")
	})
}
