package codex

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"handoff/internal/client"
	"handoff/internal/skills"
)

// sandbox grants the agent its spool. The auditor gets a profile in which that and the temporary folders are all
// it can write, since the mode read-only would take the spool from it too.
func sandbox(l client.Launch, command *client.Command) error {
	if !strings.EqualFold(l.Agent, skills.Auditor) || !l.Config.Loop.ReadOnly || choosesSandbox(slices.Concat(l.Program, l.Args)) {
		command.Args = append(command.Args, "--add-dir", l.Spool)
		return nil
	}
	spool, err := json.Marshal(l.Spool) // a JSON string is a TOML string
	dir, _ := json.Marshal(l.Dir)
	command.Args = append(command.Args, "-c", `default_permissions="handoff-audit"`, "-c", fmt.Sprintf(
		`permissions.handoff-audit={extends=":read-only",filesystem={%s="write",":tmpdir"="write",":slash_tmp"="write",%s="read"}}`, spool, dir))
	return err
}

// choosesSandbox reports whether the user's own arguments say what this session may do.
func choosesSandbox(args []string) bool {
	mode, _ := client.Option(args, "-s", "--sandbox")
	return mode != "" || slices.ContainsFunc(args, func(arg string) bool {
		return slices.Contains([]string{"--full-auto", "--yolo", "--dangerously-bypass-approvals-and-sandbox"}, arg) ||
			strings.Contains(arg, "sandbox_mode=") || strings.Contains(arg, "default_permissions=")
	})
}
