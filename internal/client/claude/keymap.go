package claude

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/client"
	"handoff/internal/platform/files"
)

const submitAction = "chat:submit"

// SubmitKeys implements client.Keymapper. The user's bindings add to the usual ones, and null takes a key's action away.
func (Client) SubmitKeys(s client.Session) []string {
	var file struct {
		Bindings []struct {
			Context  string
			Bindings map[string]string
		}
	}
	text, _ := files.ReadText(filepath.Join(ConfigDir(s.Env), "keybindings.json")) // Most users have none.
	if json.Unmarshal([]byte(text), &file) != nil {
		return []string{client.UsualSubmitKey}
	}
	synonyms := strings.NewReplacer("return", "enter", "control+", "ctrl+", "meta+", "alt+", "option+", "alt+", "opt+", "alt+")
	actions := map[string]string{client.UsualSubmitKey: submitAction}
	for _, block := range file.Bindings {
		if block.Context != "Chat" {
			continue
		}
		for key, action := range block.Bindings {
			actions[synonyms.Replace(strings.ToLower(key))] = action
		}
	}
	if actions[client.UsualSubmitKey] == submitAction {
		return []string{client.UsualSubmitKey}
	}
	maps.DeleteFunc(actions, func(_, action string) bool { return action != submitAction })
	return slices.Sorted(maps.Keys(actions))
}
