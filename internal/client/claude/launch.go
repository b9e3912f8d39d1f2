package claude

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"handoff/internal/client"
	"handoff/internal/client/skills"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
)

// Allowed returns the permission rules for the commands that run no configured command, send no keys and open
// no path outside the caller's lane.
func Allowed() []any {
	var rules []any
	for _, command := range client.ApprovedCommands() {
		rules = append(rules, "Bash(handoff "+command+":*)")
	}
	return rules
}

// Launch adds one settings file to the user's own. Claude Code takes only the last --settings, so one of the user's is merged in.
func (c Client) Launch(l client.Launch) (client.Command, error) {
	given, args := client.Option(l.Args, "--settings")
	settings, err := readSettings(given, l.Dir)
	if given != "" && err != nil {
		return client.Command{}, fault.Refuse("--settings %s: %w", given, err).WithHint("give claude a JSON object or the path of one")
	}
	ours := map[string]any{
		"hooks":       Hooks(hookProgram(l)),
		"permissions": map[string]any{"allow": Allowed()},
		"sandbox":     map[string]any{"filesystem": map[string]any{"allowWrite": []any{l.Spool}}},
	}
	if l.AcceptMail {
		ours[inboundKey] = "accept"
	}
	var all any = settings
	for _, part := range []map[string]any{ours, ownEnvironment(l), roleSettings(l), successionSettings(l), statusLineSettings(l)} {
		all = join(all, part)
	}
	data, err := json.MarshalIndent(all, "", "  ")
	if err == nil {
		err = files.Write(launchSettings(l.Session), data, 0o600)
	}
	plugin := l.Home.Path("plugin")
	if err == nil {
		err = writePlugin(plugin)
	}
	command := client.Command{Args: []string{"--settings", launchSettings(l.Session), "--plugin-dir", plugin}}
	if name, _ := client.Option(args, "--name", "-n"); name == "" {
		command.Args = append(command.Args, "--name", l.Agent)
	}
	if l.Resume != "" {
		command.Args = append(command.Args, "--resume", l.Resume)
	}
	command.Args = append(command.Args, args...)
	if l.Prompt != "" {
		command.Args = append(command.Args, "--", l.Prompt)
	}
	if refusal := c.Refusal(l.Session); refusal != "" {
		command.Notes = append(command.Notes, "its mail will wait: "+refusal)
	}
	return command, err
}

func launchSettings(s client.Session) string { return filepath.Join(s.Files, "settings.json") }

// join adds ours to theirs: objects merge and lists add up.
func join(theirs, ours any) any {
	switch ours := ours.(type) {
	case map[string]any:
		object, _ := theirs.(map[string]any)
		if object == nil {
			object = map[string]any{}
		}
		for key, value := range ours {
			object[key] = join(object[key], value)
		}
		return object
	case []any:
		list, _ := theirs.([]any)
		return slices.Concat(list, ours)
	}
	return ours
}

// writePlugin lays out the skills as a plugin, which loads for one session and with no dialog.
func writePlugin(dir string) error {
	manifest := filepath.Join(dir, ".claude-plugin", "plugin.json")
	if !files.Exists(manifest) {
		if err := cmp.Or(os.MkdirAll(filepath.Dir(manifest), 0o700), files.Write(manifest, []byte(`{"name": "handoff"}`+"\n"), 0o600)); err != nil {
			return err
		}
	}
	return skills.Write(filepath.Join(dir, "skills"))
}
