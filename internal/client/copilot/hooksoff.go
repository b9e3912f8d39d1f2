package copilot

import (
	"cmp"
	"path/filepath"
	"runtime"

	"handoff/internal/client"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
)

const disableKey = "disableAllHooks"

// hookSettings is what one settings file says of hooks.
type hookSettings struct {
	Disabled    *bool `json:"disableAllHooks"`
	ManagedOnly bool  `json:"allowManagedHooksOnly"`
}

func readHookSettings(file string) hookSettings {
	var s hookSettings
	text, _ := files.ReadText(file)        // Most layers are absent.
	_ = client.UnmarshalSettings(text, &s) // Copilot CLI tells the user of a file that it cannot read.
	return s
}

func managedSettings() string {
	if runtime.GOOS == "darwin" {
		return "/Library/Application Support/GitHubCopilot/managed-settings.json"
	}
	return "/etc/github-copilot/managed-settings.json"
}

// HooksOff implements client.Switchable. Copilot CLI also obeys a repository's settings for Claude Code.
// The same key in the user's own settings stops neither a plugin's hooks nor those of setup.
func (Client) HooksOff(s client.Session) *client.HooksOff {
	if readHookSettings(managedSettings()).ManagedOnly {
		return client.OffByPolicy("allowManagedHooksOnly", managedSettings())
	}
	w, _ := git.Find(s.Dir)
	var layers []string // The strongest comes first.
	for _, name := range []string{"settings.local.json", "settings.json"} {
		for _, dir := range []string{".github/copilot", ".claude"} {
			layers = append(layers, filepath.Join(cmp.Or(w.Root, s.Dir), dir, name))
		}
	}
	for _, file := range layers {
		disabled := readHookSettings(file).Disabled
		switch {
		case disabled == nil:
		case *disabled:
			return client.OffBySetting(disableKey, file)
		default:
			return nil
		}
	}
	return nil
}
