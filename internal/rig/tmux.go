package rig

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
)

// envTmux names the pinned tmux of a whole run, such as tmux-oldest.
const envTmux = "RIG_TMUX"

func runTmux() string { return cmp.Or(os.Getenv(envTmux), "tmux-new") }

// A theme is the colours that a terminal reports. Clients ask for them, and draw their input differently once they get an answer.
type theme string

const (
	dark      theme = "fg=#d8dee9,bg=#1b1f27"
	light     theme = "fg=#24292f,bg=#fbfaf7"
	noColours theme = "default"
)

// config makes tmux answer with the theme, also while no terminal is attached.
func (t theme) config() string {
	if t == "" || t == noColours {
		return ""
	}
	return fmt.Sprintf("set -g window-style '%s'\n", t)
}

// Dark demands a terminal that answers colour queries with a dark background. A World has one anyway, where its tmux is new enough.
func Dark(o *options) { o.theme = dark }

// Light demands a terminal that answers with a light background.
func Light(o *options) { o.theme = light }

// NoColours gives the World a terminal that answers no colour query.
func NoColours(o *options) { o.theme = noColours }

// OldestTmux gives the World the oldest tmux that handoff supports. It answers no colour query.
func OldestTmux(o *options) { o.tmux, o.theme = "tmux-oldest", noColours }

func (w *World) setUpTmux(o options) {
	w.T.Helper()
	needsColours := o.theme == dark || o.theme == light
	if needsColours && !answersColours() {
		o.tmux = "tmux-new"
	}
	if o.tmux != "" {
		w.pinnedTmux = Tool(w.T, o.tmux)
		w.must(os.Symlink(w.pinnedTmux, filepath.Join(w.Bin, "tmux")))
	}
	w.theme = o.theme
	if w.theme == "" && answersColours() {
		w.theme = dark
	}
	if config := w.theme.config(); config != "" {
		w.Write("~/.tmux.conf", config)
	}
}

// tmuxProgram returns the tmux that the rig itself runs, even if the World's PATH has none.
func (w *World) tmuxProgram() string { return cmp.Or(w.pinnedTmux, sharedTmux()) }

func sharedTmux() string { return filepath.Join(os.Getenv(envDir), "path", "tmux") }

// answersColours reports whether the run's tmux is 3.4 or later.
var answersColours = sync.OnceValue(func() bool {
	out, err := exec.Command(sharedTmux(), "-V").Output()
	if err != nil {
		return false
	}
	var major, minor int
	if _, err := fmt.Sscanf(string(out), "tmux %d.%d", &major, &minor); err != nil {
		return false
	}
	return major*100+minor >= 304
})
