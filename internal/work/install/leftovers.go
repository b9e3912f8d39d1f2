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
	found := slices.Concat(m.shellLeftovers(), m.hiddenProgram(), m.oldPrograms(), m.oldWatchers(ctx), m.oldHooks(), m.oldPrompts())
	return append([]Finding{}, found...) // The JSON has an empty list, and never null.
}

func leftover(fix, format string, args ...any) Finding {
	return warning("leftovers", fmt.Sprintf(format, args...), fix)
}

// definition is a function or an alias in a shell's start-up file.
type definition struct {
	name string
	undo string // the command that removes it
	line int
}

// shadowingDefinitions returns the definitions of our commands' names that are still in force at the end of a start-up file.
func (m Machine) shadowingDefinitions(text string) []definition {
	defines := regexp.MustCompile(`^\s*(?:function\s+([\w-]+)|([\w-]+)\s*\(\s*\)|alias\s+([\w-]+)=)`)
	undefines := regexp.MustCompile(`^\s*(?:unset\s+-f|unfunction|unalias)\s(.*)`)
	var inForce []definition
	for i, line := range strings.Split(text, "\n") {
		if match := undefines.FindStringSubmatch(line); match != nil {
			inForce = slices.DeleteFunc(inForce, func(d definition) bool { return slices.Contains(strings.Fields(match[1]), d.name) })
			continue
		}
		match := defines.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		name, isAlias := cmp.Or(match[1:]...), match[3] != ""
		d := definition{name: name, undo: "unset -f " + name, line: i + 1}
		if isAlias {
			d.undo = "unalias " + name
		}
		isOurName := name == "handoff" || slices.Contains(m.OldNames, name)
		if isOurName && !slices.ContainsFunc(inForce, func(other definition) bool { return other.undo == d.undo }) {
			inForce = append(inForce, d)
		}
	}
	return inForce
}

func (m Machine) shellLeftovers() []Finding {
	zshDir := cmp.Or(m.Env.Get("ZDOTDIR"), m.inHome())
	startupFiles := []string{
		filepath.Join(zshDir, ".zshenv"), filepath.Join(zshDir, ".zprofile"), filepath.Join(zshDir, ".zshrc"),
		m.inHome(".profile"), m.inHome(".bash_profile"), m.inHome(".bashrc"), m.inHome(".bash_aliases"),
	}
	var found []Finding
	for _, path := range startupFiles {
		text, _ := files.ReadText(path) // A file that cannot be read defines nothing.
		definitions := m.shadowingDefinitions(text)
		if len(definitions) == 0 {
			continue
		}
		var names []string
		fix := `printf '\n%s'`
		for _, d := range definitions {
			names = append(names, d.name)
			fix += " '" + d.undo + "'"
		}
		fix += " '' >> " + plain.Shell(path) + "  # then open a new shell"
		found = append(found, leftover(fix,
			"%s, from line %d, hides our commands behind its own: %s", path, definitions[0].line, strings.Join(names, ", ")))
	}
	return found
}

// isThisProgram reports whether running path runs this program, be it through npm's script.
func (m Machine) isThisProgram(path string) bool {
	if npm, ok := findNpmInstall(m.Handoff); ok && files.Same(path, npm.script) {
		return true
	}
	theirs, theirsErr := os.Stat(path)
	ours, oursErr := os.Stat(m.Handoff)
	return theirsErr == nil && oursErr == nil && os.SameFile(theirs, ours)
}

// hiddenProgram reports a PATH on which `handoff` is not this program.
func (m Machine) hiddenProgram() []Finding {
	putFirst := m.exportPathCommand() + "  # and add that to your shell's profile"
	first, err := m.Env.Find("handoff")
	if err != nil {
		return []Finding{leftover(putFirst, "handoff is not on your PATH, and agents call it by that name")}
	}
	if m.isThisProgram(first) {
		return nil
	}
	if match := regexp.MustCompile(`.*/node_modules/((?:@[^/]+/)?[^/]+)/`).FindStringSubmatch(files.Real(first)); match != nil {
		return []Finding{leftover("npm uninstall -g "+plain.Shell(match[1]), "%s, of the npm package %s, hides %s", first, match[1], m.Handoff)}
	}
	return []Finding{leftover(putFirst, "%s comes first on your PATH, and hides %s", first, m.Handoff)}
}

// oldPrograms finds the older tools' own programs, except the one that hiddenProgram names.
func (m Machine) oldPrograms() []Finding {
	paths := []string{m.inHome(".claude", "pane-msg")}
	for _, name := range m.OldNames {
		if path, err := m.Env.Find(name); err == nil && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	first, _ := m.Env.Find("handoff")
	var found []Finding
	for _, path := range paths {
		if files.Exists(path) && !m.isThisProgram(path) && files.Real(path) != files.Real(first) {
			fix := plain.Shell("mv", path, path+".old") + " && " + m.setupCommand(Compat)
			found = append(found, leftover(fix, "%s is an older tool's, and its mail does not reach ours", path))
		}
	}
	return found
}

func (m Machine) setupCommand(part Part) string {
	return plain.Shell(m.Handoff, "setup", "--only", string(part), "--yes")
}

func (m Machine) oldWatchers(ctx context.Context) []Finding {
	var found []Finding
	for _, label := range []string{"com.user.handoff", "com.claude-multipane.pane-inbox-watcher"} {
		if plist := m.inHome("Library", "LaunchAgents", label+".plist"); files.Exists(plist) {
			fix := fmt.Sprintf("launchctl bootout gui/%d/%s; %s", os.Getuid(), label, plain.Shell("mv", plist, plist+".old"))
			found = append(found, leftover(fix, "launchd runs the old watcher %s, which races the courier and types into panes", label))
		}
	}
	// Without ps, running watchers go unnoticed.
	processes, _ := proc.Output(ctx, "", m.Env, "ps", "-ww", "-U", strconv.Itoa(os.Getuid()), "-o", "pid=,args=")
	for _, script := range []string{"pane-handoff.sh", "pane-inbox-watcher.sh"} {
		running := regexp.MustCompile(`(?m)^\s*(\d+) (?:\S*sh )?` + regexp.QuoteMeta(m.inHome(".claude", "hooks", script)))
		var pids []string
		for _, match := range running.FindAllStringSubmatch(processes, -1) {
			pids = append(pids, match[1])
		}
		if len(pids) > 0 {
			found = append(found, leftover("kill "+strings.Join(pids, " "), "the old watcher %s is running, and races the courier", script))
		}
	}
	return found
}

// oldHooks finds the older tools' hooks and plugin in the settings of Claude Code.
func (m Machine) oldHooks() []Finding {
	path := filepath.Join(claude.ConfigDir(m.Env), "settings.json")
	text, _ := files.ReadText(path) // A file that cannot be read runs no hooks.
	hook := regexp.MustCompile(`enforce-handback\.py|pane-inbox-drain\.sh`)
	plugin := regexp.MustCompile(`"(claude-handoff@[\w.-]+|[\w.-]+@claude-handoff)"\s*:\s*true`)
	var found []Finding
	for i, line := range strings.Split(text, "\n") {
		if strings.HasPrefix(strings.TrimSpace(line), "//") {
			continue
		}
		for _, script := range hook.FindAllString(line, -1) {
			fix := fmt.Sprintf("${EDITOR:-vi} +%d %s  # and delete that hook", i+1, plain.Shell(path))
			found = append(found, leftover(fix, "%s, line %d runs the old Stop hook %s beside ours", path, i+1, script))
		}
		for _, match := range plugin.FindAllStringSubmatch(line, -1) {
			fix := "claude plugin disable " + match[1]
			found = append(found, leftover(fix, "the plugin %s gives its last document to every new session", match[1]))
		}
	}
	return found
}

// oldPrompts finds commands and skills that have the name of one of our skills.
func (m Machine) oldPrompts() []Finding {
	pages, pagesErr := skillPages()
	l, ledgerErr := readLedger(m.Home)
	if pagesErr != nil || ledgerErr != nil {
		return nil // Setup reports those, and without them our skills cannot be told from others.
	}
	dir := claude.ConfigDir(m.Env)
	var found []Finding
	for _, page := range pages {
		name, isSkill := strings.CutSuffix(page.path, "/SKILL.md")
		if !isSkill {
			continue
		}
		if command := filepath.Join(dir, "commands", name+".md"); files.Exists(command) {
			found = append(found, leftover(plain.Shell("mv", command, command+".old"), "%s has the name of our /%s", command, name))
		}
		skill := filepath.Join(dir, "skills", page.path)
		if text, err := files.ReadText(skill); err == nil && text != page.content && l.get(skill) == nil {
			fix := plain.Shell("mv", filepath.Dir(skill), filepath.Join(dir, name+".old")) + " && " + m.setupCommand(Skills)
			found = append(found, leftover(fix, "%s hides our skill %s", skill, name))
		}
	}
	return found
}
