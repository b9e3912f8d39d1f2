package tmux

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"handoff/internal/platform/files"
	"handoff/internal/terminal"
)

// keysOption, with the name of a key table behind it, is set on the sessions in which our keys of that table act.
// tmux has keys only for the whole server, so each of ours asks for this option, and elsewhere passes the key on.
const keysOption = "@handoff_keys_"

// defaultHistory is tmux's own history-limit.
const defaultHistory = 2000

// A key is a key in one of tmux's key tables.
type key struct{ table, name string }

// userSettings is what the user has set up in a server, and our settings give way to.
type userSettings struct {
	keys          []key
	newWindowHook bool
}

// LoadConf gives the session of a pane the keys and options of the file that `handoff setup` wrote, if there is one.
// No other session changes.
func (s Server) LoadConf(ctx context.Context, p terminal.Pane) error {
	conf, _ := files.ReadText(ConfFile(s.Env)) // Without the file there is nothing to load.
	if !strings.Contains(conf, confHeader) {
		return nil
	}
	listing, err := s.Run(ctx, Command{"list-keys"}, Command{"show-hooks", "-g"})
	if err != nil {
		return fmt.Errorf("list the keys that are in use: %w", err)
	}
	user := userSettings{keys: boundKeys(listing, false), newWindowHook: strings.Contains(listing, "\nafter-new-window[")}
	if _, err := s.runWithInput(ctx, confine(conf, p.ID, user), Command{"source-file", "-"}); err != nil {
		return fmt.Errorf("load %s: %w", ConfFile(s.Env), err)
	}
	return nil
}

// boundKeys returns the keys in the output of list-keys that are ours, or those that are not.
func boundKeys(listing string, ours bool) []key {
	var keys []key
	for line := range strings.Lines(listing) {
		words := strings.Fields(line)
		at := slices.Index(words, "-T")
		if !strings.HasPrefix(line, "bind-key ") || at < 0 || at+2 >= len(words) {
			continue
		}
		if strings.Contains(line, keysOption) == ours {
			keys = append(keys, key{table: words[at+1], name: words[at+2]})
		}
	}
	return keys
}

// confine rewrites the options and keys of a configuration so that they hold only in the session of a pane.
// Options that are already set there stay. Lines of any other kind are the user's own additions, and stay as they are.
func confine(conf, pane string, user userSettings) string {
	var script []string
	for line := range strings.Lines(conf) {
		line = strings.TrimSpace(line)
		words := strings.SplitN(line, " ", 3)
		if len(words) < 3 {
			script = append(script, line)
			continue
		}
		switch rest := words[2]; words[0] + " " + words[1] {
		case "set -g":
			script = append(script, sessionOption(pane, rest))
		case "setw -g", "setw -gq":
			script = append(script, windowOption(pane, rest, user)...)
		case "bind -n":
			script = append(script, binding(pane, "root", rest, user)...)
		case "bind -T":
			table, rest, _ := strings.Cut(rest, " ")
			script = append(script, binding(pane, table, rest, user)...)
		default:
			script = append(script, line)
		}
	}
	return strings.Join(script, "\n") + "\n"
}

// sessionOption sets an option on the pane's session. It never shortens a history that the user has made longer.
func sessionOption(pane, setting string) string {
	command := fmt.Sprintf("set-option -oq -t '%s' %s", pane, setting)
	if lines, isHistory := strings.CutPrefix(setting, "history-limit "); isHistory {
		return fmt.Sprintf("if-shell -F -t '%s' '#{e|<=:#{history-limit},%d}' { %s }", pane, max(defaultHistory, atoi(lines)), command)
	}
	return command
}

// windowOption sets an option on the pane's window, and by a hook on the session's later windows.
// A session's hook hides the server's, so there is none if the user has one.
func windowOption(pane, setting string, user userSettings) []string {
	setting = strings.ReplaceAll(setting, labelOption, drawnLabelOption)
	commands := []string{fmt.Sprintf("set-option -woq -t '%s' %s", pane, setting)}
	if !user.newWindowHook {
		commands = append(commands, fmt.Sprintf("set-hook -a -t '%s' after-new-window { set-option -woq %s }", pane, setting))
	}
	return commands
}

// binding binds a key that nothing else has. definition is the key's name and its commands.
func binding(pane, table, definition string, user userSettings) []string {
	name, commands, _ := strings.Cut(definition, " ")
	if slices.Contains(user.keys, key{table, name}) {
		return nil
	}
	commands = strings.ReplaceAll(commands, `\;`, ";")
	elsewhere := ""
	if table == "root" {
		elsewhere = fmt.Sprintf("{ send-keys %s }", name)
	}
	return []string{
		fmt.Sprintf("set-option -t '%s' %s%s 1", pane, keysOption, table),
		fmt.Sprintf("bind-key -T %s %s if-shell -F '#{%s}' { %s } %s", table, name, keysOption+table, commands, elsewhere),
	}
}

// UnbindKeys takes our keys out of the server, if one runs.
func (s Server) UnbindKeys(ctx context.Context) error {
	listing, err := s.listKeys(ctx)
	if errors.Is(err, ErrNoServer) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("list tmux's keys: %w", err)
	}
	var commands []Command
	for _, k := range boundKeys(listing, true) {
		commands = append(commands, Command{"unbind-key", "-T", k.table, k.name})
	}
	if len(commands) == 0 {
		return nil
	}
	if _, err := s.Run(ctx, commands...); err != nil {
		return fmt.Errorf("take our keys out of tmux: %w", err)
	}
	return nil
}

func (s Server) listKeys(ctx context.Context) (string, error) {
	// Without a server, list-keys would start one, and list-sessions fails.
	if _, err := s.Run(ctx, Command{"list-sessions"}); err != nil {
		return "", err
	}
	return s.Run(ctx, Command{"list-keys"})
}

// releaseKeys unbinds our keys if no pane of ours will remain once these panes and this session have ended.
func (s Server) releaseKeys(ctx context.Context, ending []terminal.Pane, session string) error {
	panes, err := s.Panes(ctx)
	if err != nil {
		return err
	}
	for _, p := range panes {
		ends := p.Session == session || slices.Contains(ending, p.Pane)
		if p.Scope != "" && !ends {
			return nil
		}
	}
	return s.UnbindKeys(ctx)
}
