package lane

import (
	"cmp"
	"fmt"
	"os"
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
	Warnings []string // the file's other wrong lines
}

func readProjects(env proc.Env) (path string, projects []ProjectLine, err error) {
	path = expand(cmp.Or(env.Get("PANES_CONF"), "~/.claude/panes.conf"), "")
	text, err := files.ReadText(path)
	projects = parsePanesConf(text)
	for i, p := range projects {
		projects[i].Dir = files.Real(expand(p.Dir, filepath.Dir(path)))
	}
	return path, projects, err
}

// FindProject returns the first project of this name in panes.conf or, with no name, its first.
func FindProject(env proc.Env, name string) (found Project, err error) {
	path, projects, err := readProjects(env)
	const example = "write a line such as `shop ~/shop main 3 shop:1` there"
	if err != nil {
		return found, fault.Refuse("cannot read panes.conf: %w", err).WithHint(example + ", or name another file in PANES_CONF")
	}
	at := slices.IndexFunc(projects, func(p ProjectLine) bool { return name == "" || p.Name == name })
	var names []string
	for i, p := range projects {
		if p.Err != nil && i != at {
			found.Warnings = append(found.Warnings, fmt.Sprintf("%s: line %d: %v", path, p.Line, p.Err))
		} else if !slices.Contains(names, p.Name) {
			names = append(names, p.Name)
		}
	}
	if at < 0 {
		missing := fmt.Sprintf("%s has no project %q; it has: %s", path, name, cmp.Or(Abbreviate(names), "none"))
		return found, fault.Refuse("%s", strings.Join(append([]string{missing}, found.Warnings...), "\n")).WithHint(example)
	}
	found.ProjectLine = projects[at]
	if w, ok := git.Find(found.Dir); found.Err == nil && (!ok || w.Root != found.Dir) {
		found.Err = fmt.Errorf("%s is not the root of a git repository", found.Dir)
	}
	if found.Err != nil {
		return found, fault.Refuse("%s: line %d: %w", path, found.Line, found.Err).WithHint(example)
	}
	return found, nil
}

// CreateOptions returns the project's lanes: pane1 to paneN, each in DIR_paneN on the branch paneN.
func (p Project) CreateOptions() CreateOptions {
	plan := CreateOptions{Integration: p.Branch}
	for n := 1; n <= p.Panes; n++ {
		name := fmt.Sprintf("pane%d", n)
		plan.Lanes = append(plan.Lanes, Spec{Name: name, Dir: p.Dir + "_" + name})
	}
	return plan
}

// projectBranch returns the integration branch that panes.conf gives the repository at root, or "".
func projectBranch(root string) string {
	_, projects, _ := readProjects(os.Environ()) // most people have no such file
	if at := slices.IndexFunc(projects, func(p ProjectLine) bool { return p.Err == nil && p.Dir == root }); at >= 0 {
		return projects[at].Branch
	}
	return ""
}
