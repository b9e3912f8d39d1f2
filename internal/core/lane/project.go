package lane

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
	"handoff/internal/platform/proc"
)

// Project is a project of panes.conf, whose Dir is a real path.
type Project struct {
	ProjectLine
	// Warnings name the file's other wrong lines.
	Warnings []string
}

// readProjects returns the path of panes.conf and its projects.
func readProjects(env proc.Env) (file string, projects []ProjectLine, err error) {
	file = ExpandPath(env, cmp.Or(env.Get("PANES_CONF"), "~/.claude/panes.conf"), "")
	text, err := files.ReadText(file)
	if err != nil {
		return file, nil, err
	}
	projects = parsePanesConf(text)
	for i, p := range projects {
		projects[i].Dir = files.Real(ExpandPath(env, p.Dir, filepath.Dir(file)))
	}
	return file, projects, nil
}

// FindProject returns the first project of this name in panes.conf or, with no name, its first.
func FindProject(env proc.Env, name string) (Project, error) {
	const example = "write a line such as `shop ~/shop main 3 shop:1` there"
	var found Project
	file, projects, err := readProjects(env)
	if err != nil {
		return found, fault.Refuse("cannot read panes.conf: %w", err).WithHint(example + ", or name another file in PANES_CONF")
	}
	at := slices.IndexFunc(projects, func(p ProjectLine) bool { return name == "" || p.Name == name })
	var names []string
	for i, p := range projects {
		if p.Err != nil && i != at {
			found.Warnings = append(found.Warnings, fmt.Sprintf("%s: line %d: %v", file, p.Line, p.Err))
		} else if !slices.Contains(names, p.Name) {
			names = append(names, p.Name)
		}
	}
	if at < 0 {
		missing := fmt.Sprintf("%s has no project %q; it has: %s", file, name, cmp.Or(Abbreviate(names), "none"))
		return found, fault.Refuse("%s", strings.Join(append([]string{missing}, found.Warnings...), "\n")).WithHint(example)
	}
	found.ProjectLine = projects[at]
	if err := found.check(); err != nil {
		return found, fault.Refuse("%s: line %d: %w", file, found.Line, err).WithHint(example)
	}
	return found, nil
}

// check says why the project cannot be started.
func (p Project) check() error {
	if p.Err != nil {
		return p.Err
	}
	if w, ok := git.Find(p.Dir); !ok || w.Root != p.Dir {
		return fmt.Errorf("%s is not the root of a git repository", p.Dir)
	}
	return nil
}

// CreateOptions returns the project's lanes: pane1 to paneN, each in DIR_paneN on the branch paneN.
func (p Project) CreateOptions() CreateOptions {
	opts := CreateOptions{Integration: p.Branch}
	for n := 1; n <= p.Panes; n++ {
		name := fmt.Sprintf("pane%d", n)
		opts.Lanes = append(opts.Lanes, Spec{Name: name, Dir: p.Dir + "_" + name})
	}
	return opts
}

// projectBranch returns the integration branch that panes.conf gives the repository at root, or "".
func projectBranch(env proc.Env, root string) string {
	_, projects, _ := readProjects(env) // Most people have no such file.
	if at := slices.IndexFunc(projects, func(p ProjectLine) bool { return p.Err == nil && p.Dir == root }); at >= 0 {
		return projects[at].Branch
	}
	return ""
}
