package opencode

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"strings"

	"github.com/tailscale/hujson"

	"handoff/internal/client"
	"handoff/internal/platform/files"
)

const configHomeVar = "XDG_CONFIG_HOME"

// Traits implements client.Client.
func (c Client) Traits() client.Traits {
	traits := c.Client.Traits()
	traits.KeepEnv = []string{configHomeVar}
	return traits
}

// SubmitKeys implements client.Keymapper. The project's settings override the user's.
func (Client) SubmitKeys(s client.Session) []string {
	var config struct {
		Keybinds struct {
			Submit string `json:"input_submit"`
		}
	}
	configHome := cmp.Or(s.Env.Get(configHomeVar), filepath.Join(s.Env.Get("HOME"), ".config"))
	for _, dir := range []string{filepath.Join(configHome, "opencode"), s.Dir, filepath.Join(s.Dir, ".opencode")} {
		for _, name := range []string{"tui.json", "tui.jsonc"} {
			text, _ := files.ReadText(filepath.Join(dir, name)) // A missing file sets nothing.
			if data, err := hujson.Standardize([]byte(text + "\n")); err == nil {
				_ = json.Unmarshal(data, &config) // Nor does one of another shape.
			}
		}
	}
	return strings.Split(cmp.Or(config.Keybinds.Submit, client.UsualSubmitKey), ",")
}
