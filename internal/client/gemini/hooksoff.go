package gemini

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"

	"handoff/internal/client"
	"handoff/internal/platform/files"
	"handoff/internal/platform/proc"
)

// hooksConfig is what one settings file says of hooks.
type hooksConfig struct {
	Enabled  *bool    `json:"enabled"`
	Disabled []string `json:"disabled"`
}

func readHooksConfig(file string) hooksConfig {
	var settings struct {
		Hooks hooksConfig `json:"hooksConfig"`
	}
	text, _ := files.ReadText(file)               // Most layers are absent.
	_ = client.UnmarshalSettings(text, &settings) // Gemini CLI tells the user of a file that it cannot read.
	return settings.Hooks
}

func systemSettings(env proc.Env) string {
	dir := "/etc/gemini-cli"
	if runtime.GOOS == "darwin" {
		dir = "/Library/Application Support/GeminiCli"
	}
	return cmp.Or(env.Get("GEMINI_CLI_SYSTEM_SETTINGS_PATH"), filepath.Join(dir, "settings.json"))
}

// HooksOff implements client.Switchable. The strongest layer decides whether hooks are enabled, and the lists of disabled ones add up.
func (Client) HooksOff(s client.Session) *client.HooksOff {
	system := systemSettings(s.Env)
	project, user := filepath.Join(s.Dir, ".gemini", "settings.json"), filepath.Join(ConfigDir(s.Env), "settings.json")
	defaults := cmp.Or(s.Env.Get("GEMINI_CLI_SYSTEM_DEFAULTS_PATH"), filepath.Join(filepath.Dir(system), "system-defaults.json"))
	enabled, present := false, false
	for _, file := range []string{system, project, user, defaults} {
		describe := client.OffBySetting
		if file == system || file == defaults {
			describe = client.OffByPolicy
		}
		hooks := readHooksConfig(file)
		if slices.Contains(hooks.Disabled, "handoff") {
			return describe(`"handoff" under hooksConfig.disabled`, file)
		}
		if hooks.Enabled != nil && !enabled {
			if !*hooks.Enabled {
				return describe(`hooksConfig's "enabled": false`, file)
			}
			enabled = true
		}
		present = present || client.HookedProgram(s.Env, file, "gemini", "AfterAgent") != ""
	}
	if present {
		return nil
	}
	const setup = "handoff setup --client gemini"
	return &client.HooksOff{Why: "run `" + setup + "`, and start it again", Fix: setup, Missing: true}
}
