package tmux

import (
	"slices"
	"strings"
	"testing"

	"handoff/internal/storage/config"
)

func TestConfinedSettingsChangeNothingForTheWholeServer(t *testing.T) {
	script := confine(Conf(config.Defaults().Tmux, "pbcopy"), "%1", userSettings{})
	for line := range strings.Lines(script) {
		if strings.TrimSpace(line) == "" || strings.HasPrefix(line, "#") {
			continue
		}
		targetsThePane := strings.Contains(line, "-t '%1'")
		checksTheSession := strings.Contains(line, "if-shell -F '#{"+keysOption)
		if !targetsThePane && !checksTheSession {
			t.Errorf("this holds everywhere: %s", line)
		}
	}
}

func TestAKeyThatTheUserHasBoundIsLeftAlone(t *testing.T) {
	user := userSettings{keys: []key{{"root", "M-i"}}}
	script := confine("bind -n M-i select-pane -U\nbind -n M-k select-pane -D\n", "%1", user)
	if strings.Contains(script, "M-i") || !strings.Contains(script, "{ select-pane -D } { send-keys M-k }") {
		t.Errorf("the script is:\n%s", script)
	}
}

func TestTheUsersNewWindowHookIsNotHidden(t *testing.T) {
	const conf = "setw -g mode-keys vi\n"
	if script := confine(conf, "%1", userSettings{newWindowHook: true}); strings.Contains(script, "set-hook") {
		t.Errorf("with the user's hook, the script is:\n%s", script)
	}
	if script := confine(conf, "%1", userSettings{}); !strings.Contains(script, "set-hook") {
		t.Errorf("without it, the script is:\n%s", script)
	}
}

func TestOurKeysAreToldFromTheUsers(t *testing.T) {
	listing := "bind-key -r -T prefix Up select-pane -U\n" +
		"bind-key    -T root M-k if-shell -F \"#{@handoff_keys_root}\" { select-pane -D }\n" +
		"after-new-window[0] bind-key -T root x y\n"
	if ours := boundKeys(listing, true); !slices.Equal(ours, []key{{"root", "M-k"}}) {
		t.Errorf("ours are %v", ours)
	}
	if users := boundKeys(listing, false); !slices.Equal(users, []key{{"prefix", "Up"}}) {
		t.Errorf("the user's are %v", users)
	}
}

func TestSettingsThatAreOffAddNoLines(t *testing.T) {
	conf := Conf(config.Tmux{Scrollback: 500}, "pbcopy")
	for _, unwanted := range []string{"bind", "mouse", "pane-border"} {
		if strings.Contains(conf, unwanted) {
			t.Errorf("there is %q in:\n%s", unwanted, conf)
		}
	}
}
