package codex

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/client"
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
	var command client.Command
	if !slices.Contains(slices.Concat(l.Program, l.Args), "--no-daemon") {
		command.Args = append(command.Args, "--no-daemon")
	}
	// A login shell's profile may replace the PATH that the session was started with, as Debian's does.
	command.Args = append(command.Args, "-c", "allow_login_shell=false")
	// The user's shell_environment_policy may let few variables through, and handoff cannot work in the sandbox without these.
	for _, variable := range append(l.Home.Env(), "HANDOFF_SPOOL="+l.Spool) {
		name, value, _ := strings.Cut(variable, "=")
		quoted, _ := json.Marshal(value) // a JSON string is a TOML string
		command.Args = append(command.Args, "-c", "shell_environment_policy.set."+name+"="+string(quoted))
	}
	if err := cmp.Or(sandbox(l, &command), giveSkills(l, &command)); err != nil {
		return command, err
	}
	hook, err := json.Marshal(client.HookCommand(l.Handoff, "codex")) // a JSON string is a TOML string
	for _, event := range slices.Sorted(maps.Keys(kinds())) {
		if !hooked(l.Env, event) {
			command.Args = append(command.Args, "-c", fmt.Sprintf(`hooks.%s=[{hooks=[{type="command",command=%s}]}]`, event, hook))
		}
	}
	args := l.Args
	if l.Resume != "" {
		// Codex would ask which folder to use if the conversation was had in another, as before a move.
		if dir, _ := client.Option(slices.Concat(l.Program, args), "-C", "--cd"); dir == "" {
			args = append([]string{"--cd", l.Dir}, args...)
		}
		args = append([]string{"resume", l.Resume}, args...)
	}
	command.Args = append(command.Args, args...)
	hooksOff := switchedOff(l.Session) != nil // a ring would then only cost a turn
	if takesPrompt(args) {
		if l.Prompt == "" && !hooksOff {
			l.Prompt = client.NewRing(client.ByLaunch)
		}
		if l.Prompt != "" {
			command.Args = append(command.Args, "--", l.Prompt)
		}
	}
	if !hooksOff && !reviewed(l.Env) {
		command.Notes = append(command.Notes, reviewNote)
	}
	return command, err
}

// takesPrompt reports whether args leave room for a first prompt.
func takesPrompt(args []string) bool {
	_, args = client.Option(args, "-c", "--config", "--enable", "--disable", "--remote", "--remote-auth-token-env", "--env", "-i", "--image",
		"-m", "--model", "--local-provider", "-p", "--profile", "-s", "--sandbox", "-C", "--cd", "--add-dir", "-a", "--ask-for-approval")
	words := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return strings.HasPrefix(arg, "-") })
	if len(words) > 0 && (words[0] == "resume" || words[0] == "fork") {
		return len(words) == 2 && !slices.Contains(args, "--last")
	}
	return len(words) == 0 && !slices.Contains(args, "--")
}

// reviewed reports whether the user has trusted our hooks before.
func reviewed(env proc.Env) bool {
	if hooked(env, "Stop") {
		return Client{}.Setup(env, "handoff").Pending == ""
	}
	config, _ := os.ReadFile(filepath.Join(ConfigDir(env), "config.toml"))
	return strings.Contains(string(config), "<session-flags>")
}
