package claude

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"handoff/internal/client"
	"handoff/internal/client/transcript"
	"handoff/internal/platform/git"
	"handoff/internal/storage/config"
	"handoff/internal/storage/home"
)

// Claude Code's permission rules cannot depend on a repository's settings, and do not apply to a command whose text looks
// odd to it, such as a here-document with JSON in it. In those cases the PreToolUse hook allows what a rule would.

// plainWord is a shell word in which no shell expands anything.
const plainWord = `(?:[\w./:@+,-][\w./:@+,=-]*|'[^']*'|\\'|"[^"$` + "`" + `\\!]*")+`

var (
	plainCommand = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(handoff(?: +` + plainWord + `)+)(?: +<< ?'(\w+)'\n((?s:.*)))?$`)
	})
	// readCommand is the command that a hand-back gives its reviewer.
	readCommand = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:cd (/[\w./@+,-]*|'/[^']*')(?:;| &&) )?(handoff diff(?: --stat| --all| --since \w+| \w[\w./-]*)*)$`)
	})
)

// skillCommand is what the skill handoff is allowed while it runs, and skillTitle shows that it does.
const (
	skillCommand = "handoff next --auto --notes -"
	skillTitle   = "# Hand off to the next session"
)

// shellCall returns the command of a PreToolUse event, or "" if it is one that only the person may allow.
func shellCall(e client.Event) string {
	var call struct {
		Tool  string `json:"tool_name"`
		Input struct {
			Command     string
			Unsandboxed bool `json:"dangerouslyDisableSandbox"`
		} `json:"tool_input"`
	}
	if json.Unmarshal(e.Payload, &call) != nil || call.Tool != "Bash" || call.Input.Unsandboxed || e.Mode == "plan" {
		return ""
	}
	return strings.TrimSpace(call.Input.Command)
}

// commandLine returns a script without its here-document, if it is one handoff command with fixed text and nothing else. If not, it is "".
func commandLine(script string) string {
	match := plainCommand().FindStringSubmatch(script)
	if match == nil {
		return ""
	}
	line, delimiter, document := match[1], match[2], strings.Split(match[3], "\n")
	// Whatever follows the first delimiter would be run.
	if delimiter != "" && slices.Index(document, delimiter) != len(document)-1 {
		return ""
	}
	return line
}

// approves reports whether an agent may run a script without a dialog: the user has allowed its command, or has
// allowed verdicts and it is another harmless step of the review loop.
func approves(script string, s client.Session) bool {
	if read := readCommand().FindStringSubmatch(script); read != nil {
		rules := rulesOf(s)
		return sameRepository(strings.Trim(read[1], "'"), s.Dir) && rules.allow("verdict") && !rules.restrict(read[2])
	}
	line := commandLine(script)
	if line == "" {
		return false
	}
	rules := rulesOf(s)
	if rules.restrict(line) {
		return false
	}
	if s.Duty.Unattended && client.RunsOnly(line, client.DutyCommands()) {
		return true
	}
	runs := func(command string) bool { return strings.HasPrefix(line+" ", "handoff "+command+" ") }
	if runs("handback") {
		return rules.allow("verdict") && mayRunGate(s.Dir)
	}
	return slices.ContainsFunc(client.ApprovedCommands(), func(command string) bool { return runs(command) && rules.allow(command) })
}

func sameRepository(dir, own string) bool {
	if dir == "" {
		return true
	}
	there, inGit := git.Find(dir)
	here, _ := git.Find(own)
	return inGit && there.CommonDir == here.CommonDir
}

// mayRunGate reports whether a hand-back from dir runs no gate, or one that the user lets agents run.
func mayRunGate(dir string) bool {
	if w, ok := git.Find(dir); ok {
		dir = w.Main()
	}
	settings, err := config.Load(home.OrNone(os.Getenv), dir)
	if err != nil {
		return false
	}
	return settings.Gate == "" || settings.GateAllowed()
}

// permissionRules holds the lists "allow", "ask" and "deny" of all of a session's settings.
type permissionRules map[string][]string

func rulesOf(s client.Session) permissionRules {
	rules := permissionRules{}
	given, _ := client.Option(s.Args, "--settings")
	sources := settingsSources(s, given)
	if s.Files != "" {
		sources = append(sources, launchSettings(s))
	}
	for _, source := range sources {
		settings, _ := readSettings(source, s.Dir) // Claude Code tells the user of a file that it cannot read.
		permissions, _ := settings["permissions"].(map[string]any)
		for name, value := range permissions {
			list, _ := value.([]any)
			for _, item := range list {
				if rule, ok := item.(string); ok {
					rules[name] = append(rules[name], rule)
				}
			}
		}
	}
	return rules
}

func (r permissionRules) allow(command string) bool {
	return slices.Contains(r["allow"], "Bash(handoff "+command+":*)")
}

// restrict reports whether a rule that asks or denies may apply to a command line. It errs on the side of the rule.
func (r permissionRules) restrict(line string) bool {
	return slices.ContainsFunc(slices.Concat(r["ask"], r["deny"]), func(rule string) bool {
		pattern, isShell := strings.CutPrefix(rule, "Bash(")
		if !isShell {
			return rule == "Bash"
		}
		for part := range strings.SplitSeq(strings.TrimSuffix(pattern, ")"), "*") {
			if !strings.Contains(line, strings.Trim(part, ": ")) {
				return false
			}
		}
		return true
	})
}

// followsSkill reports whether a script is the command of the skill handoff, in a turn that has called on that skill.
func followsSkill(script string, s client.Session) bool {
	if !strings.HasPrefix(script, skillCommand) || commandLine(script) != skillCommand || rulesOf(s).restrict(skillCommand) {
		return false
	}
	// Claude Code writes its transcript a moment late.
	for began := time.Now(); !skillIsActive(s.Transcript); time.Sleep(50 * time.Millisecond) {
		if time.Since(began) > time.Second {
			return false
		}
	}
	return true
}

// skillIsActive reports whether Claude Code itself has put the skill in the conversation since the last prompt.
func skillIsActive(path string) bool {
	active := false
	transcript.LastLine(path, `"type":"user"`, func(line []byte) bool {
		r := decodeLine(line)
		if r.kind != "user" || r.toolResult.Exists() {
			return false
		}
		if !r.isMeta || r.hasOrigin {
			return true // It is a prompt, so the turn began here.
		}
		content := r.message.content.Raw
		active = strings.Contains(content, "Base directory for this skill") && strings.Contains(content, skillTitle)
		return active
	})
	return active
}

func allowCall() client.Output {
	return client.JSON(map[string]any{"hookSpecificOutput": map[string]any{"hookEventName": "PreToolUse", "permissionDecision": "allow"}})
}
