package claude

import (
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"handoff/internal/client"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
)

const inboundKey = "crossSessionInbound"

// Refusal implements client.Client.
func (Client) Refusal(s client.Session) string { return whyMailIsHeld(s, s.AcceptMail) }

// whyMailIsHeld follows Claude Code's own rule for outside messages: an organisation or a repository can only tighten
// it, and a session that bypasses permissions needs an explicit accept.
func whyMailIsHeld(s client.Session, accepted bool) string {
	user := userSettings(s.Env)
	given, _ := client.Option(s.Args, "--settings")

	own, ownSource, mode := "", "", ""
	for _, source := range settingsSources(s, given) {
		settings, _ := readSettings(source, s.Dir) // Claude Code tells the user of a file that it cannot read.
		if permissions, ok := settings["permissions"].(map[string]any); ok && permissions["defaultMode"] != nil {
			mode = fmt.Sprint(permissions["defaultMode"])
		}
		value, set := settings[inboundKey].(string)
		policyAccepts := source == managedSettings() && value == "accept"
		switch {
		case !set:
		case source == user, source == given, policyAccepts:
			own, ownSource = value, source
		case value != "accept":
			return fmt.Sprintf("%s is %q in %s; remove it there to let mail in", inboundKey, value, source)
		}
	}
	const optIn = "to let mail in, add --accept-mail to `handoff start`, `run` or `claim`"
	switch {
	case accepted || own == "accept":
		return ""
	case own != "":
		return fmt.Sprintf("%s is %q in %s; %s", inboundKey, own, ownSource, optIn)
	case permissionMode(s, mode) == "bypassPermissions":
		return "Claude Code holds outside messages while permissions are bypassed; " + optIn
	}
	return ""
}

// settingsSources lists a session's settings, weakest first. given is its --settings.
func settingsSources(s client.Session, given string) []string {
	sources := []string{userSettings(s.Env)}
	for _, dir := range projectDirs(s.Dir) {
		sources = append(sources, filepath.Join(dir, ".claude", "settings.json"), filepath.Join(dir, ".claude", "settings.local.json"))
	}
	return append(sources, given, managedSettings())
}

// permissionMode prefers what a hook reported, since the person can change the mode at any time.
func permissionMode(s client.Session, configured string) string {
	args := slices.Concat(s.Program, s.Args)
	flag, _ := client.Option(args, "--permission-mode")
	switch {
	case s.Mode != "":
		return s.Mode
	case slices.Contains(args, "--dangerously-skip-permissions"):
		return "bypassPermissions"
	case flag != "":
		return flag
	}
	return configured
}

func launchedAccepting(s client.Session) bool {
	settings, _ := readSettings(launchSettings(s), s.Dir)
	return s.AcceptMail && settings[inboundKey] == "accept"
}

func projectDirs(dir string) []string {
	if w, ok := git.Find(dir); ok {
		return slices.Compact([]string{w.Main(), w.Root, dir})
	}
	return []string{dir}
}

func managedSettings() string {
	if runtime.GOOS == "darwin" {
		return "/Library/Application Support/ClaudeCode/managed-settings.json"
	}
	return "/etc/claude-code/managed-settings.json"
}

// readSettings takes a JSON object or the path of one, as --settings does.
func readSettings(source, dir string) (map[string]any, error) {
	text, err := settingsText(source, dir)
	if err != nil {
		return nil, err
	}
	var settings map[string]any
	if err := client.UnmarshalSettings(text, &settings); err != nil {
		return nil, err
	}
	return settings, nil
}

func settingsText(source, dir string) (string, error) {
	if strings.HasPrefix(strings.TrimSpace(source), "{") {
		return source, nil
	}
	if !filepath.IsAbs(source) {
		source = filepath.Join(dir, source)
	}
	return files.ReadText(source)
}
