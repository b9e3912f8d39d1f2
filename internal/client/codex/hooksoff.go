package codex

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"handoff/internal/client"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
)

const systemDir = "/etc/codex"

// hookSettings is what one layer of the settings says of hooks.
type hookSettings struct {
	ManagedOnly bool `toml:"allow_managed_hooks_only"`
	Features    struct {
		Hooks   *bool `toml:"hooks"`
		OldName *bool `toml:"codex_hooks"`
	} `toml:"features"`
}

func parseHookSettings(text string) (s hookSettings) {
	_ = toml.Unmarshal([]byte(text), &s) // Codex does not start with settings that it cannot read.
	return s
}

func readHookSettings(file string) hookSettings {
	text, _ := files.ReadText(file) // Most layers are absent.
	return parseHookSettings(text)
}

// enabled returns the feature's switch and its name, or nil if this layer leaves it alone.
func (s hookSettings) enabled() (*bool, string) {
	if s.Features.Hooks != nil {
		return s.Features.Hooks, "features.hooks = false"
	}
	return s.Features.OldName, "features.codex_hooks = false"
}

// HooksOff implements client.Switchable.
func (Client) HooksOff(s client.Session) *client.HooksOff {
	if off := switchedOff(s); off != nil {
		return off
	}
	args := slices.Concat(s.Program, s.Args)
	if hooksAreTrusted(s.Env) || slices.Contains(args, "--dangerously-bypass-hook-trust") {
		return nil
	}
	return &client.HooksOff{Why: "type /hooks in it, and trust those that run `handoff hook codex`", Unreviewed: true}
}

// switchedOff goes through the layers from the strongest down, until one decides.
func switchedOff(s client.Session) *client.HooksOff {
	requirements := filepath.Join(systemDir, "requirements.toml")
	if readHookSettings(requirements).ManagedOnly {
		return client.OffByPolicy("allow_managed_hooks_only", requirements)
	}
	for _, file := range []string{requirements, filepath.Join(systemDir, "managed_config.toml")} {
		if on, setting := readHookSettings(file).enabled(); on != nil {
			return unless(*on, client.OffByPolicy(setting, file))
		}
	}
	args := slices.Concat(s.Program, s.Args)
	if on, argument := enabledByArguments(args); on != nil {
		return unless(*on, client.OffByCommand(argument))
	}
	for _, file := range ownLayers(s, args) {
		if on, setting := readHookSettings(file).enabled(); on != nil {
			return unless(*on, client.OffBySetting(setting, file))
		}
	}
	return nil
}

// unless returns off, or nil if the hooks are on.
func unless(on bool, off *client.HooksOff) *client.HooksOff {
	if on {
		return nil
	}
	return off
}

// enabledByArguments returns what the last argument on the matter says, and that argument.
func enabledByArguments(args []string) (on *bool, argument string) {
	for i, arg := range args {
		flag, value, joined := strings.Cut(arg, "=")
		if !joined && i+1 < len(args) {
			value = args[i+1]
		}
		var says *bool
		switch flag {
		case "--enable", "--disable":
			if value == "hooks" || value == "codex_hooks" {
				says = new(flag == "--enable")
			}
		case "-c", "--config":
			says, _ = parseHookSettings(value).enabled()
		}
		if says != nil {
			on, argument = says, flag+" "+value
		}
	}
	return on, argument
}

// ownLayers lists the settings files that a session loads, strongest first.
func ownLayers(s client.Session, args []string) (layers []string) {
	w, _ := git.Find(s.Dir)
	root := cmp.Or(w.Root, s.Dir)
	for dir := s.Dir; s.Dir != "" && files.Within(root, dir); dir = filepath.Dir(dir) {
		layers = append(layers, filepath.Join(dir, ".codex", "config.toml"))
		if dir == filepath.Dir(dir) {
			break
		}
	}
	if profile, _ := client.Option(args, "-p", "--profile"); profile != "" {
		layers = append(layers, filepath.Join(ConfigDir(s.Env), profile+".config.toml"))
	}
	return append(layers, filepath.Join(ConfigDir(s.Env), "config.toml"), filepath.Join(systemDir, "config.toml"))
}
