package client

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"mvdan.cc/sh/v3/shell"

	"handoff/internal/platform/files"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/proc"
	"handoff/internal/platform/settings"
	"handoff/internal/storage/config"
)

// Installable is a client that `handoff setup` can prepare for sessions started by hand.
type Installable interface {
	Client
	// Setup describes what belongs in the user's settings. It writes nothing.
	Setup(env proc.Env, handoff string) Setup
}

// Setup is what a client needs to find in the user's settings.
type Setup struct {
	Tested                  string // The tests run this version.
	Skills                  string // The client finds the user's skills in this folder.
	Hooks, MCP, Permissions Addition
	Folders                 Addition // It makes the client trust handoff's folders.
	Pending, Fix            string   // They say what the user must still do before the hooks run, and give the command.
}

// Addition is entries for a settings file that we share, or else the whole Content of a file of our own.
type Addition struct {
	File    string
	Entries []settings.Entry
	Content string
	// Withdrawn holds lines that an earlier Content had and that allowed too much. They go even from a file that the user has edited.
	Withdrawn []string
}

// HookCommand is the shell command of a hook. It does nothing once the program is deleted, so the client goes on working.
func HookCommand(handoff string, clientAndEvent ...string) string {
	return plain.Shell("test", "-x", handoff) + " || exit 0; exec " + plain.Shell(append([]string{handoff, "hook"}, clientAndEvent...)...)
}

// HookEntries turns each event's list of hook groups into entries under "hooks".
func HookEntries(name string, hooks map[string]any) (entries []settings.Entry) {
	for _, event := range slices.Sorted(maps.Keys(hooks)) {
		groups, _ := hooks[event].([]any)
		for _, group := range groups {
			entries = append(entries, settings.Entry{Path: []string{"hooks", event}, Value: group, Item: true,
				Command: commandIn(group), Mark: hookMark(name)})
		}
	}
	return entries
}

// commandIn returns the command of a group's first hook, or "".
func commandIn(group any) string {
	data, err := json.Marshal(group)
	if err != nil {
		return ""
	}
	return gjson.GetBytes(data, "hooks.0.command").Str
}

// HookedProgram returns the program that our hook for an event runs in a settings file, or "" if there is no such hook or program.
func HookedProgram(env proc.Env, file, name, event string) string {
	data, _ := files.Read(file, files.MaxText) // A missing file has no hooks.
	f, err := settings.Parse(file, data)
	if err != nil {
		return ""
	}
	program, _ := env.Find(hookProgram(f.Marked(settings.Entry{Path: []string{"hooks", event}, Mark: hookMark(name)})))
	return program
}

func hookMark(name string) string { return "handoff hook " + name }

// IsHookCommand reports whether some copy of handoff wrote a command, and nobody has edited it.
func IsHookCommand(command, name string) bool {
	return command == HookCommand(hookProgram(command), name)
}

// hookProgram returns the program that a hook's command runs, or "" if the command cannot be read.
func hookProgram(command string) string {
	if _, guarded, found := strings.Cut(command, "; exec "); found {
		command = guarded
	}
	words, err := shell.Fields(command, os.Getenv)
	if err != nil || len(words) == 0 {
		return ""
	}
	return words[0]
}

// ServerEntry registers the MCP server in the usual JSON form.
func ServerEntry(server map[string]any) []settings.Entry {
	return []settings.Entry{{Path: []string{"mcpServers", "handoff"}, Value: server, Command: fmt.Sprint(server["command"])}}
}

// UnmarshalSettings decodes a client's settings, which are JSON that may have comments and trailing commas.
func UnmarshalSettings(text string, into any) error {
	data, err := config.Standard(text)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}
