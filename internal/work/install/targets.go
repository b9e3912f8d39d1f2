package install

import (
	"fmt"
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

// target is how one file should be. The file is shared with its client, or ours as a whole, or a link to this program.
type target struct {
	path, client string
	parts        []Part   // those being set up; the entries of other parts stay as they are
	entries      []entry  // for a shared file
	content      string   // for a file of our own, or where a link points
	withdrawn    []string // lines that must not stay in a file of our own
	replacesOld  bool     // an older tool generated a file of this name
	remove       bool     // our part in it is to be undone
}

func (t target) isLink() bool   { return slices.Contains(t.parts, Compat) }
func (t target) isShared() bool { return t.entries != nil }

// targetList gathers the files of the chosen parts, each once.
type targetList struct {
	dir     string // what a relative path is taken from
	chosen  []Part
	targets []target
}

func (l *targetList) add(part Part, t target, entries ...settings.Entry) {
	if t.path == "" || !slices.Contains(l.chosen, part) {
		return
	}
	// The ledger holds absolute paths, since uninstall may run in another folder.
	if !filepath.IsAbs(t.path) {
		t.path = filepath.Join(l.dir, t.path)
	}
	t.path = filepath.Clean(t.path)
	at := slices.IndexFunc(l.targets, func(known target) bool { return sameFile(known.path, t.path) })
	if at < 0 {
		at = len(l.targets)
		l.targets = append(l.targets, t)
	}
	known := &l.targets[at]
	if !slices.Contains(known.parts, part) {
		known.parts = append(known.parts, part)
	}
	for _, e := range entries {
		known.entries = append(known.entries, entry{Entry: e, Part: part})
	}
}

func (l *targetList) addClient(name string, setup client.Setup, pages []skillPage) {
	add := func(part Part, a client.Addition) {
		l.add(part, target{path: a.File, client: name, content: a.Content, withdrawn: a.Withdrawn}, a.Entries...)
	}
	add(Hooks, setup.Hooks)
	add(Permissions, setup.Permissions)
	add(Permissions, setup.Folders)
	add(MCP, setup.MCP)
	for _, page := range pages {
		l.add(Skills, target{path: filepath.Join(setup.Skills, page.path), client: name, content: page.content})
	}
}

// targets lists the files that the options ask for.
func (m Machine) targets(opts Options) ([]target, error) {
	pages, err := skillPages()
	if err != nil {
		return nil, fmt.Errorf("read the built-in skills: %w", err)
	}
	list := targetList{dir: m.Dir, chosen: opts.Parts}
	for _, c := range Clients() {
		if name := c.Traits().Name; slices.Contains(opts.Clients, name) {
			list.addClient(name, c.Setup(m.Env, m.Handoff), pages)
		}
	}
	list.add(Tmux, target{path: tmux.ConfFile(m.Env), content: tmux.Conf(opts.Tmux, m.clipboardCommand()), replacesOld: true})
	manager := service.Current(m.Env)
	list.add(Service, target{path: manager.File(), content: manager.Unit(m.courierJob())})
	for _, name := range m.OldNames {
		list.add(Compat, target{path: filepath.Join(m.binDir(), name), content: m.Handoff})
		if name == "pane-msg" { // The old skills call it by this path.
			list.add(Compat, target{path: m.inHome(".claude", name), content: m.Handoff})
		}
	}
	return list.targets, nil
}

// skillPage is a Markdown file of a built-in skill. Its path is relative to a client's folder of skills.
type skillPage struct{ path, content string }

func skillPages() ([]skillPage, error) {
	var pages []skillPage
	err := fs.WalkDir(skills.FS(), ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".md") {
			return err
		}
		data, err := fs.ReadFile(skills.FS(), path)
		if err != nil {
			return err
		}
		pages = append(pages, skillPage{path: path, content: string(data)})
		return nil
	})
	return pages, err
}

// clipboardCommand returns the command that fills this system's clipboard, or "".
func (m Machine) clipboardCommand() string {
	for _, command := range []string{"pbcopy", "clip.exe", "wl-copy", "xclip -selection clipboard", "xsel --input --clipboard"} {
		if command == "wl-copy" && m.Env.Get("WAYLAND_DISPLAY") == "" {
			continue
		}
		if m.hasProgram(strings.Fields(command)[0]) {
			return command
		}
	}
	return ""
}
