package gemini

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"handoff/internal/client"
	"handoff/internal/platform/files"
)

// SubmitKeys implements client.Keymapper. An entry adds keys to a command, or with a minus before the command takes them away.
func (Client) SubmitKeys(s client.Session) []string {
	keys := []string{client.UsualSubmitKey}
	text, _ := files.ReadText(filepath.Join(ConfigDir(s.Env), "keybindings.json")) // Most users have none.
	data, err := hujson.Standardize([]byte(text + "\n"))
	var entries []struct {
		Command, Key string
		Keys         []string
	}
	if err != nil || json.Unmarshal(data, &entries) != nil {
		return keys
	}
	synonyms := strings.NewReplacer("return", "enter", "option+", "alt+", "opt+", "alt+")
	newline := map[string]bool{} // A key that has both commands breaks the line.
	for _, entry := range entries {
		for _, key := range strings.Fields(strings.Join(entry.Keys, " ") + " " + entry.Key) {
			key = synonyms.Replace(strings.ToLower(key))
			switch entry.Command {
			case "input.submit":
				keys = append(keys, key)
			case "-input.submit":
				keys = slices.DeleteFunc(keys, func(bound string) bool { return bound == key })
			case "input.newline", "-input.newline":
				newline[key] = entry.Command == "input.newline"
			}
		}
	}
	return slices.DeleteFunc(keys, func(key string) bool { return newline[key] })
}
