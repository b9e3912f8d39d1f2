package claude

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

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
	if err := c.writeLaunchSettings(l, given); err != nil {
		return client.Command{}, err
	}
	plugin := l.Home.Path("plugin")
	if err := writePlugin(plugin); err != nil {
		return client.Command{}, fmt.Errorf("write the skills for Claude Code: %w", err)
	}
	command := client.Command{Args: []string{"--settings", launchSettings(l.Session), "--plugin-dir", plugin}}
	if name, _ := client.Option(args, "--name", "-n"); name == "" {
		command.Args = append(command.Args, "--name", l.Agent)
	}
	if l.Resume != "" {
		command.Args = append(command.Args, "--resume", l.Resume)
	}
	command.Args = slices.Concat(command.Args, c.dutyArgs(l), args)
	if l.Prompt != "" {
		command.Args = append(command.Args, "--", l.Prompt)
	}
	if refusal := c.Refusal(l.Session); refusal != "" {
		command.Notes = append(command.Notes, "its mail will wait: "+refusal)
	}
	return command, nil
}

// writeLaunchSettings writes our settings for a session, merged with the value of the user's own --settings, if any.
func (c Client) writeLaunchSettings(l client.Launch, given string) error {
	var all any
	if given != "" {
		theirs, err := readSettings(given, l.Dir)
		if err != nil {
			return fault.Refuse("--settings %s: %w", given, err).WithHint("give claude a JSON object or the path of one")
		}
		all = theirs
	}
	parts := []map[string]any{
		mailSettings(l), ownEnvironment(l), roleSettings(l), c.dutySettings(l), successionSettings(l), statusLineSettings(l),
	}
	for _, part := range parts {
		all = merge(all, part)
	}
	data, err := json.MarshalIndent(all, "", "  ")
	if err != nil {
		return fmt.Errorf("encode the settings for Claude Code: %w", err)
	}
	if err := files.Write(launchSettings(l.Session), data, 0o600); err != nil {
		return fmt.Errorf("write the settings for Claude Code: %w", err)
	}
	return nil
}

// mailSettings returns what a session needs to get and send mail.
func mailSettings(l client.Launch) map[string]any {
	settings := map[string]any{
		"hooks":       Hooks(hookProgram(l)),
		"permissions": map[string]any{"allow": Allowed()},
		"sandbox":     map[string]any{"filesystem": map[string]any{"allowWrite": []any{l.Spool}}},
	}
	if l.AcceptMail {
		settings[inboundKey] = "accept"
	}
	return settings
}

func launchSettings(s client.Session) string { return filepath.Join(s.Files, "settings.json") }

// merge adds ours to theirs: objects merge and lists add up.
func merge(theirs, ours any) any {
	switch ours := ours.(type) {
	case map[string]any:
		object, _ := theirs.(map[string]any)
		if object == nil {
			object = map[string]any{}
		}
		for key, value := range ours {
			object[key] = merge(object[key], value)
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
		if err := os.MkdirAll(filepath.Dir(manifest), 0o700); err != nil {
			return err
		}
		if err := files.Write(manifest, []byte(`{"name": "handoff"}`+"\n"), 0o600); err != nil {
			return err
		}
	}
	return skills.Write(filepath.Join(dir, "skills"))
}

// successionSettings lets a session read its scope's documents with no dialog.
func successionSettings(l client.Launch) map[string]any {
	return map[string]any{"permissions": map[string]any{"allow": []any{"Read(" + everythingIn(l.Home.Documents(l.Scope)) + ")"}}}
}

// everythingIn returns a rule's pattern for all the files of a folder. Two slashes mark an absolute path.
func everythingIn(dir string) string {
	return "/" + strings.NewReplacer("[", `\[`, "]", `\]`, "*", `\*`, "?", `\?`).Replace(filepath.ToSlash(dir)) + "/**"
}
