package claude

import (
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/client"
)

const disableKey = "disableAllHooks"

// HooksOff implements client.Switchable.
func (Client) HooksOff(s client.Session) *client.HooksOff {
	args := slices.Concat(s.Program, s.Args)
	for _, flag := range []string{"--bare", "--safe-mode"} {
		if slices.Contains(args, flag) {
			return client.OffByCommand(flag)
		}
	}
	for _, name := range []string{"CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"} {
		if slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(s.Env.Get(name))) {
			return client.OffByCommand(name)
		}
	}
	if off := offByPolicy(policyFiles(s)); off != nil {
		return off
	}
	// The strongest layer that has the key decides.
	for _, source := range slices.Backward(ownLayers(s, args)) {
		settings, _ := readSettings(source, s.Dir) // Claude Code tells the user of a file that it cannot read.
		disabled, set := settings[disableKey].(bool)
		switch {
		case !set:
		case !disabled:
			return nil
		case strings.HasPrefix(strings.TrimSpace(source), "{"):
			return client.OffByCommand(disableKey + " in --settings")
		default:
			return client.OffBySetting(disableKey, source)
		}
	}
	return nil
}

// ownLayers lists the settings that the user controls and that the session loads, weakest first.
func ownLayers(s client.Session, args []string) (layers []string) {
	chosen, rest := client.Option(args, "--setting-sources")
	loads := func(kind string) bool {
		return len(rest) == len(args) || slices.Contains(strings.Split(chosen, ","), kind)
	}
	if loads("user") {
		layers = append(layers, userSettings(s.Env))
	}
	if loads("project") {
		layers = append(layers, filepath.Join(s.Dir, ".claude", "settings.json"))
	}
	if loads("local") {
		for _, dir := range projectDirs(s.Dir) {
			layers = append(layers, filepath.Join(dir, ".claude", "settings.local.json"))
		}
	}
	if given, _ := client.Option(args, "--settings"); given != "" {
		layers = append(layers, given)
	}
	return layers
}

// policyFiles lists an organisation's settings, weakest first. The last is the copy of what its server sends.
func policyFiles(s client.Session) []string {
	dropIns, _ := filepath.Glob(filepath.Join(filepath.Dir(managedSettings()), "managed-settings.d", "*.json"))
	return slices.Concat([]string{managedSettings()}, dropIns, []string{filepath.Join(ConfigDir(s.Env), "remote-settings.json")})
}

func offByPolicy(files []string) *client.HooksOff {
	decided := map[string]bool{}
	for _, file := range slices.Backward(files) {
		settings, _ := readSettings(file, "") // Most machines have none.
		for _, key := range []string{disableKey, "allowManagedHooksOnly", "strictPluginOnlyCustomization"} {
			value, set := settings[key]
			if !set || decided[key] {
				continue
			}
			decided[key] = true
			if locked, _ := value.([]any); value == true || slices.Contains(locked, any("hooks")) {
				return client.OffByPolicy(key, file)
			}
		}
	}
	return nil
}
