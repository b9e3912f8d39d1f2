package tmux

import (
	"fmt"
	"path/filepath"
	"strings"

	"handoff/internal/platform/proc"
	"handoff/internal/storage/config"
)

const confHeader = "# Written by `handoff setup`, and loaded by `handoff start`. Keep this line."

// ConfFile is where the keys and options of `handoff setup` are.
func ConfFile(env proc.Env) string { return filepath.Join(env.Get("HOME"), ".handoff", "tmux.conf") }

// Conf renders that file. copier is the command that fills the system's clipboard, or "".
// It is written as for a whole server, so that a user who wants that can source it. LoadConf confines it to one session.
func Conf(settings config.Tmux, copier string) string {
	lines := []string{confHeader, "", fmt.Sprint("set -g history-limit ", settings.Scrollback), "set -g base-index 1",
		"setw -g pane-base-index 1", "setw -g automatic-rename off", "setw -g mode-keys vi"}
	add := func(wanted bool, more ...string) {
		if wanted {
			lines = append(lines, more...)
		}
	}
	add(settings.Mouse, "set -g mouse on")
	add(settings.HeavyBorders, "setw -gq pane-border-lines heavy")
	add(settings.PaneLabels, "setw -g pane-border-status top",
		`setw -g pane-border-format " #{?`+labelOption+`,#{`+labelOption+`},#{pane_title}} "`)
	add(settings.Clipboard && copier != "", "bind -T copy-mode-vi y send -X copy-pipe-and-cancel '"+copier+"'")
	add(settings.Clipboard && copier == "", "bind -T copy-mode-vi y send -X copy-selection-and-cancel")
	add(settings.Keybindings, "",
		"bind -n M-i select-pane -U", "bind -n M-k select-pane -D", "bind -n M-j select-pane -L", "bind -n M-l select-pane -R",
		`bind -n M-n split-window -h -c "#{pane_current_path}" \; select-layout tiled`,
		`bind -n M-w confirm-before -p "Close this pane? (y/n)" kill-pane`,
		"bind -n M-o next-layout", "bind -n M-g select-pane -m", "bind -n M-y swap-pane",
		"bind -n M-u next-window", "bind -n M-h previous-window", `bind -n M-m new-window -c "#{pane_current_path}"`,
		"bind -n M-Tab copy-mode")
	return strings.Join(lines, "\n") + "\n"
}
