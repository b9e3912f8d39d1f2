package install

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/client"
	"handoff/internal/client/skills"
	"handoff/internal/platform/service"
	"handoff/internal/platform/settings"
	"handoff/internal/terminal/tmux"
)

func (m Machine) user(parts ...string) string {
	return filepath.Join(m.Env.Get("HOME"), filepath.Join(parts...))
}

func (m Machine) binDir() string { return m.user(".local", "bin") }

// targets lists the files of the chosen parts, each once.
func (m Machine) targets(o Options) (all []target, err error) {
	add := func(part Part, t target, entries ...settings.Entry) {
		if t.path == "" || !slices.Contains(o.Parts, part) {
			return
		}
		if abs, err := filepath.Abs(t.path); err == nil { // uninstall may run in another folder
			t.path = abs
		}
		at := slices.IndexFunc(all, func(known target) bool { return sameFile(known.path, t.path) })
		if at < 0 {
			at, all = len(all), append(all, t)
		}
		if !slices.Contains(all[at].parts, part) {
			all[at].parts = append(all[at].parts, part)
		}
		for _, e := range entries {
			all[at].entries = append(all[at].entries, entry{e, part})
		}
	}
	pages, err := skillPages()
	for _, c := range Clients() {
		name, s := c.Traits().Name, c.Setup(m.Env, m.Handoff)
		if !slices.Contains(o.Clients, name) {
			continue
		}
		for i, a := range []client.Addition{s.Hooks, s.Permissions, s.Folders, s.MCP} {
			add([]Part{Hooks, Permissions, Permissions, MCP}[i], target{path: a.File, client: name, content: a.Content, withdrawn: a.Withdrawn}, a.Entries...)
		}
		for _, page := range pages {
			add(Skills, target{path: filepath.Join(s.Skills, page.path), client: name, content: page.content})
		}
	}
	add(Tmux, target{path: tmux.ConfFile(m.Env), content: tmux.Conf(o.Tmux, m.copier()), replace: true})
	manager := service.Current(m.Env)
	add(Service, target{path: manager.File(), content: manager.Unit(m.job())})
	for _, name := range m.OldNames {
		add(Compat, target{path: filepath.Join(m.binDir(), name), content: m.Handoff})
		if name == "pane-msg" { // the old skills call it by this path
			add(Compat, target{path: m.user(".claude", name), content: m.Handoff})
		}
	}
	return all, err
}

func skillPages() (pages []target, err error) {
	err = fs.WalkDir(skills.FS(), ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".md") {
			return err
		}
		data, err := fs.ReadFile(skills.FS(), name)
		pages = append(pages, target{path: name, content: string(data)})
		return err
	})
	return pages, err
}

// copier returns the command that fills this system's clipboard, or "".
func (m Machine) copier() string {
	for _, command := range []string{"pbcopy", "clip.exe", "wl-copy", "xclip -selection clipboard", "xsel --input --clipboard"} {
		if _, err := m.Env.Find(strings.Fields(command)[0]); err == nil && (command != "wl-copy" || m.Env.Get("WAYLAND_DISPLAY") != "") {
			return command
		}
	}
	return ""
}
