package install

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"handoff/internal/client/claude"
	"handoff/internal/platform/files"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/proc"
)

// Leftovers finds what the older tools left that would hide our commands or race our courier. It changes nothing.
func (m Machine) Leftovers(ctx context.Context) []Finding {
	return append([]Finding{}, slices.Concat(m.shellLeftovers(), m.pathLeftovers(), m.watchers(ctx), m.oldHooks(), m.oldPrompts())...)
}

func leftover(fix, format string, args ...any) Finding {
	return Finding{Check: "leftovers", Status: Warn, Text: fmt.Sprintf(format, args...), Fix: fix}
}

// definition is a function or an alias in a shell's start-up file.
type definition struct {
	name, undo string
	line       int
}

// hiding returns the definitions of our commands' names that a start-up file leaves standing.
func (m Machine) hiding(text string) (standing []definition) {
	defines := regexp.MustCompile(`^\s*(?:function\s+([\w-]+)|([\w-]+)\s*\(\s*\)|alias\s+([\w-]+)=)`)
	undoes := regexp.MustCompile(`^\s*(?:unset\s+-f|unfunction|unalias)\s(.*)`)
	for i, line := range strings.Split(text, "\n") {
		if match := undoes.FindStringSubmatch(line); match != nil {
			standing = slices.DeleteFunc(standing, func(d definition) bool { return slices.Contains(strings.Fields(match[1]), d.name) })
		} else if match := defines.FindStringSubmatch(line); match != nil {
			d := definition{name: match[1] + match[2] + match[3], undo: "unset -f ", line: i + 1}
			if match[3] != "" {
				d.undo = "unalias "
			}
			known := slices.ContainsFunc(standing, func(other definition) bool { return other.name == d.name && other.undo == d.undo })
			if !known && (d.name == "handoff" || slices.Contains(m.OldNames, d.name)) {
				standing = append(standing, d)
			}
		}
	}
	return standing
}

func (m Machine) shellLeftovers() (found []Finding) {
	zsh := cmp.Or(m.Env.Get("ZDOTDIR"), m.user())
	for _, file := range []string{filepath.Join(zsh, ".zshenv"), filepath.Join(zsh, ".zprofile"), filepath.Join(zsh, ".zshrc"),
		m.user(".profile"), m.user(".bash_profile"), m.user(".bashrc"), m.user(".bash_aliases")} {
		text, _ := files.ReadText(file)
		standing := m.hiding(text)
		if len(standing) == 0 {
			continue
		}
		var names []string
		fix := `printf '\n%s'`
		for _, d := range standing {
			names, fix = append(names, d.name), fix+" '"+d.undo+d.name+"'"
		}
		found = append(found, leftover(fix+" '' >> "+plain.Shell(file)+"  # then open a new shell",
			"%s, from line %d, hides our commands behind its own: %s", file, standing[0].line, strings.Join(names, ", ")))
	}
	return found
}

func (m Machine) isUs(path string) bool {
	a, errA := os.Stat(path)
	b, errB := os.Stat(m.Handoff)
	return errA == nil && errB == nil && os.SameFile(a, b)
}

func (m Machine) pathLeftovers() (found []Finding) {
	ahead := "export PATH=" + plain.Shell(filepath.Dir(m.Handoff)) + `:"$PATH"  # and add that to your shell's profile`
	first, err := m.Env.Find("handoff")
	npm := regexp.MustCompile(`.*/node_modules/((?:@[^/]+/)?[^/]+)/`).FindStringSubmatch(files.Real(first))
	switch {
	case err != nil:
		found = append(found, leftover(ahead, "handoff is not on your PATH, and agents call it by that name"))
	case m.isUs(first):
	case npm != nil:
		found = append(found, leftover("npm uninstall -g "+plain.Shell(npm[1]), "%s, of the npm package %s, hides %s", first, npm[1], m.Handoff))
	default:
		found = append(found, leftover(ahead, "%s comes first on your PATH, and hides %s", first, m.Handoff))
	}
	paths := []string{m.user(".claude", "pane-msg")}
	for _, name := range m.OldNames {
		if path, err := m.Env.Find(name); err == nil && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	for _, path := range paths {
		if files.Exists(path) && !m.isUs(path) && files.Real(path) != files.Real(first) {
			found = append(found, leftover(plain.Shell("mv", path, path+".old")+" && "+plain.Shell(m.Handoff, "setup", "--only", "compat", "--yes"),
				"%s is an older tool's, and its mail does not reach ours", path))
		}
	}
	return found
}

func (m Machine) watchers(ctx context.Context) (found []Finding) {
	for _, label := range []string{"com.user.handoff", "com.claude-multipane.pane-inbox-watcher"} {
		if plist := m.user("Library", "LaunchAgents", label+".plist"); files.Exists(plist) {
			found = append(found, leftover(fmt.Sprintf("launchctl bootout gui/%d/%s; %s", os.Getuid(), label, plain.Shell("mv", plist, plist+".old")),
				"launchd runs the old watcher %s, which races the courier and types into panes", label))
		}
	}
	processes, _ := proc.Output(ctx, "", m.Env, "ps", "-ww", "-U", strconv.Itoa(os.Getuid()), "-o", "pid=,args=")
	for _, script := range []string{"pane-handoff.sh", "pane-inbox-watcher.sh"} {
		running := regexp.MustCompile(`(?m)^\s*(\d+) (?:\S*sh )?` + regexp.QuoteMeta(m.user(".claude", "hooks", script)))
		var pids []string
		for _, match := range running.FindAllStringSubmatch(processes, -1) {
			pids = append(pids, match[1])
		}
		if pids != nil {
			found = append(found, leftover("kill "+strings.Join(pids, " "), "the old watcher %s is running, and races the courier", script))
		}
	}
	return found
}

func (m Machine) oldHooks() (found []Finding) {
	file := filepath.Join(claude.ConfigDir(m.Env), "settings.json")
	text, _ := files.ReadText(file)
	hook := regexp.MustCompile(`enforce-handback\.py|pane-inbox-drain\.sh`)
	plugin := regexp.MustCompile(`"(claude-handoff@[\w.-]+|[\w.-]+@claude-handoff)"\s*:\s*true`)
	for i, line := range strings.Split(text, "\n") {
		if strings.HasPrefix(strings.TrimSpace(line), "//") {
			continue
		}
		for _, script := range hook.FindAllString(line, -1) {
			found = append(found, leftover(fmt.Sprintf("${EDITOR:-vi} +%d %s  # and delete that hook", i+1, plain.Shell(file)),
				"%s, line %d runs the old Stop hook %s beside ours", file, i+1, script))
		}
		for _, match := range plugin.FindAllStringSubmatch(line, -1) {
			found = append(found, leftover("claude plugin disable "+match[1], "the plugin %s gives its last document to every new session", match[1]))
		}
	}
	return found
}

// oldPrompts finds commands and skills that have the name of one of our skills.
func (m Machine) oldPrompts() (found []Finding) {
	dir := claude.ConfigDir(m.Env)
	pages, _ := skillPages()
	l, err := readLedger(m.Home)
	for _, page := range pages {
		name, isSkill := strings.CutSuffix(page.path, "/SKILL.md")
		if !isSkill || err != nil {
			continue
		}
		if command := filepath.Join(dir, "commands", name+".md"); files.Exists(command) {
			found = append(found, leftover(plain.Shell("mv", command, command+".old"), "%s has the name of our /%s", command, name))
		}
		skill := filepath.Join(dir, "skills", page.path)
		if text, err := files.ReadText(skill); err == nil && text != page.content && l.get(skill) == nil {
			found = append(found, leftover(plain.Shell("mv", filepath.Dir(skill), filepath.Join(dir, name+".old"))+" && "+plain.Shell(m.Handoff, "setup", "--only", "skills", "--yes"),
				"%s hides our skill %s", skill, name))
		}
	}
	return found
}
