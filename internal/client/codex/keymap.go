package codex

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"handoff/internal/client"
	"handoff/internal/platform/files"
)

// SubmitKeys implements client.Keymapper. The composer's own binding outranks the global one.
func (Client) SubmitKeys(s client.Session) []string {
	var config struct {
		TUI struct {
			Keymap struct{ Composer, Global struct{ Submit any } }
		}
	}
	keymap := &config.TUI.Keymap
	composer, global := any(nil), any(client.UsualSubmitKey)
	for _, layer := range configLayers(s) {
		keymap.Composer.Submit, keymap.Global.Submit = nil, nil
		if toml.Unmarshal([]byte(layer), &config) != nil {
			continue // Codex would not have started on it.
		}
		if keymap.Composer.Submit != nil {
			composer = keymap.Composer.Submit
		}
		if keymap.Global.Submit != nil {
			global = keymap.Global.Submit
		}
	}
	if composer != nil {
		return bindings(composer)
	}
	return bindings(global)
}

// configLayers returns the session's settings as TOML documents. A later one overrides an earlier one.
func configLayers(s client.Session) []string {
	args := slices.Concat(s.Program, s.Args)
	paths := []string{filepath.Join(ConfigDir(s.Env), "config.toml")}
	if profile, _ := client.Option(args, "-p", "--profile"); profile != "" {
		paths = append(paths, filepath.Join(ConfigDir(s.Env), profile+".config.toml"))
	}
	var layers []string
	for _, path := range append(paths, filepath.Join(s.Dir, ".codex", "config.toml")) {
		text, _ := files.ReadText(path) // A missing file sets nothing.
		layers = append(layers, text)
	}
	for i := range args {
		override, _ := client.Option(args[i:min(i+2, len(args))], "-c", "--config")
		key, value, found := strings.Cut(override, "=")
		if !found {
			continue
		}
		if toml.Unmarshal([]byte(override), new(map[string]any)) != nil {
			override = key + "=" + strconv.Quote(value) // Codex takes a value that is no TOML as a string.
		}
		layers = append(layers, override)
	}
	return layers
}

// bindings reads a setting that is one binding or a list of them.
func bindings(setting any) []string {
	list, isList := setting.([]any)
	if !isList {
		list = []any{setting}
	}
	var keys []string
	for _, item := range list {
		if key, ok := item.(string); ok {
			keys = append(keys, key)
		}
	}
	return keys
}
