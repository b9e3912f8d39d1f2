package terminal

import (
	"strings"
)

// Key turns a key's name as people write it into the one that tmux uses. Any other name stays as it is.
func Key(name string) string {
	word := strings.ToLower(strings.ReplaceAll(name, " ", ""))
	names := map[string]string{
		"enter": "Enter", "return": "Enter", "escape": "Escape", "esc": "Escape", "tab": "Tab", "shift+tab": "BTab", "space": "Space",
		"backspace": "BSpace", "delete": "DC", "up": "Up", "down": "Down", "left": "Left", "right": "Right",
		"home": "Home", "end": "End", "pageup": "PageUp", "pagedown": "PageDown",
	}
	if key, ok := names[word]; ok {
		return key
	}
	modifiers := map[string]string{"ctrl+": "C-", "ctrl-": "C-", "alt+": "M-", "alt-": "M-", "shift+": "S-", "shift-": "S-"}
	for prefix, modifier := range modifiers {
		if rest, ok := strings.CutPrefix(word, prefix); ok && rest != "" {
			return modifier + Key(rest)
		}
	}
	return name
}
