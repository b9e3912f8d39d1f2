package codex

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/client"
	"handoff/internal/client/skills"
	"handoff/internal/platform/git"
	"handoff/internal/platform/proc"
)

// ConfigDir is where the user's settings and transcripts are.
func ConfigDir(env proc.Env) string {
	if dir := env.Get("CODEX_HOME"); dir != "" {
		return dir
	}
	return filepath.Join(env.Get("HOME"), ".codex")
}

// UsesLoginShell implements client.LoginShellUser.
func (Client) UsesLoginShell() {}

// Launch keeps the session out of the shared daemon, whose hooks and commands see another pane's environment.
// Codex fires no hook before its first prompt, so that prompt is a ring unless there is another.
func (Client) Launch(l client.Launch) (client.Command, error) {
	if err := skills.Write(skillsDir(l.Session)); err != nil {
		return client.Command{}, fmt.Errorf("write the skills for Codex: %w", err)
	}
	args := resumeArgs(l)
	command := client.Command{Args: slices.Concat(environmentArgs(l), sandboxArgs(l), hookArgs(l), args)}
	hooksOn := switchedOff(l.Session) == nil
	prompt := l.Prompt
	if prompt == "" && hooksOn { // Without hooks, a ring would only cost a turn.
		prompt = client.NewRing(client.ByLaunch)
	}
	if prompt != "" && takesPrompt(args) {
		command.Args = append(command.Args, "--", prompt)
	}
	if w, ok := git.Find(l.Dir); ok && w.Root != w.Main() {
		command.Notes = append(command.Notes, laneNote)
	}
	if hooksOn && !hooksAreTrusted(l.Env) {
		command.Notes = append(command.Notes, reviewNote)
	}
	return command, nil
}

const laneNote = "its sandbox forbids .git, so it commits with `handoff lane commit`, which asks nothing and runs no git hooks; " +
	"if it runs `git commit` or `git merge` instead, Codex asks you to approve that"

// environmentArgs returns the flags that give the session's hooks and commands the environment of its own pane.
func environmentArgs(l client.Launch) []string {
	var args []string
	if !slices.Contains(slices.Concat(l.Program, l.Args), "--no-daemon") {
		args = append(args, "--no-daemon")
	}
	// A login shell's profile may replace the PATH that the session was started with, as Debian's does.
	args = append(args, "-c", "allow_login_shell=false")
	// The user's shell_environment_policy may let few variables through, and handoff cannot work in the sandbox without these.
	variables := append(l.Home.Env(), "HANDOFF_SPOOL="+l.Spool)
	if l.Duty.Key != "" {
		variables = append(variables, client.TaskVar+"="+l.Duty.Key)
	}
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		args = append(args, "-c", "shell_environment_policy.set."+name+"="+asTOML(value))
	}
	return args
}

// hookArgs returns the flags that add each hook which the user's own settings lack.
func hookArgs(l client.Launch) []string {
	var args []string
	hook := asTOML(client.HookCommand(l.Handoff, "codex"))
	for _, event := range slices.Sorted(maps.Keys(kinds())) {
		if !isHooked(l.Env, event) {
			args = append(args, "-c", fmt.Sprintf(`hooks.%s=[{hooks=[{type="command",command=%s}]}]`, event, hook))
		}
	}
	return args
}

// resumeArgs returns the user's arguments, behind those that go on with an earlier session if there is one.
func resumeArgs(l client.Launch) []string {
	if l.Resume == "" {
		return l.Args
	}
	args := []string{"resume", l.Resume}
	// Codex would ask which folder to use if the conversation was had in another, as before a move.
	if dir, _ := client.Option(slices.Concat(l.Program, l.Args), "-C", "--cd"); dir == "" {
		args = append(args, "--cd", l.Dir)
	}
	return append(args, l.Args...)
}

// asTOML writes a string or a list of strings. Their JSON form is valid TOML.
func asTOML[T string | []string](value T) string {
	data, _ := json.Marshal(value) // Strings can always be written as JSON.
	return string(data)
}

// takesPrompt reports whether args leave room for a first prompt.
func takesPrompt(args []string) bool {
	_, args = client.Option(args, "-c", "--config", "--enable", "--disable", "--remote", "--remote-auth-token-env", "--env", "-i", "--image",
		"-m", "--model", "--local-provider", "-p", "--profile", "-s", "--sandbox", "-C", "--cd", "--add-dir", "-a", "--ask-for-approval")
	words := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return strings.HasPrefix(arg, "-") })
	if len(words) == 0 {
		return !slices.Contains(args, "--")
	}
	continues := words[0] == "resume" || words[0] == "fork"
	return continues && len(words) == 2 && !slices.Contains(args, "--last")
}

// hooksAreTrusted reports whether the user has trusted our hooks before.
func hooksAreTrusted(env proc.Env) bool {
	if isHooked(env, "Stop") {
		return Client{}.Setup(env, "handoff").Pending == ""
	}
	config, _ := os.ReadFile(filepath.Join(ConfigDir(env), "config.toml"))
	return strings.Contains(string(config), "<session-flags>")
}
