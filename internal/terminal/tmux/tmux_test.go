package tmux

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/proc"
	"handoff/internal/terminal"
)

func TestTheCallersPaneIsReadFromBothVariables(t *testing.T) {
	here := Here(proc.Env{"TMUX=/tmp/a,b/default,0,3", "TMUX_PANE=%7"})
	if here.Socket != "/tmp/a,b/default" || here.ID != "%7" || here.Terminal != Name {
		t.Errorf("the pane is %+v", here)
	}
	for _, env := range []proc.Env{{"TMUX=/tmp/default,0,3"}, {"TMUX_PANE=%7"}, {"TMUX=nonsense", "TMUX_PANE=%7"}} {
		if here := Here(env); here != (terminal.Pane{}) {
			t.Errorf("%q names the pane %+v", env, here)
		}
	}
}

func TestAnArgumentCannotEndItsCommand(t *testing.T) {
	got := Server{Socket: "/s"}.args([]Command{{"send-keys", ";", "ls;", "a;b"}, {"kill-pane"}})
	want := []string{"-u", "-S", "/s", "send-keys", `\;`, `ls\;`, "a;b", ";", "kill-pane"}
	if !slices.Equal(got, want) {
		t.Errorf("the arguments are %q", got)
	}
}

func TestFailuresAreToldApartByWhatTmuxPrints(t *testing.T) {
	exit := errors.New("exit status 1")
	for stderr, want := range map[string]error{
		"no server running on /tmp/default":                  ErrNoServer,
		"server exited unexpectedly":                         ErrNoServer,
		"error connecting to /s (No such file or directory)": ErrNoServer,
		"error connecting to /s (Operation not permitted)":   exit,
		"can't find pane: %3":                                terminal.ErrPaneGone,
		"no space for new pane":                              exit,
	} {
		if got := classifyFailure("split-window", stderr, exit); !errors.Is(got, want) {
			t.Errorf("%q is taken for %v", stderr, got)
		}
	}
	if hint := fault.Of(classifyFailure("new-session", "tmux: unknown option -- e", exit)).Hint; !strings.Contains(hint, "3.2") {
		t.Errorf("an old tmux gets the hint %q", hint)
	}
}

func TestAListingKeepsTabsInTitlesAndSkipsBrokenLines(t *testing.T) {
	panes := parsePanes("0\t%1\t/s\twork\t2.1\tshop\timpl\t80\t24\t1\t77\tnode\ta\ttitle\nrest of a title\n" +
		"0\t%2\t/s\twork\t2.2\t\t\t40\t12\t0\t0\tbash\t")
	if len(panes) != 2 {
		t.Fatalf("the panes are %+v", panes)
	}
	want := terminal.PaneInfo{
		Pane: pane("/s", "0", "%1"), Session: "work", Address: "work:2.1", Scope: "shop", Label: "impl",
		Width: 80, Height: 24, Active: true, PID: 77, Command: "node", Title: "a\ttitle",
	}
	if panes[0] != want || panes[1].ID != "%2" || panes[1].Active {
		t.Errorf("the panes are %+v", panes)
	}
}

func TestAViewCountsOnlyForTheLivingPaneOfTheSameServer(t *testing.T) {
	p := pane("/s", "0", "%1")
	view, err := parseView(p, "0\t%1\t/dev/pts/3\t42\t2\t0\t1\t2\t0\t1\t0\tnode\ttitle\n> ")
	if err != nil || view.PID != 42 || view.CursorX != 2 || !view.InMode || view.Synchronized || !view.Attended {
		t.Errorf("the view is %+v (%v)", view, err)
	}
	for name, head := range map[string]string{
		"another server": "-1\t%1\t/dev/pts/3\t42\t2\t0\t1\t0\t0\t0\t0\tnode\t",
		"another pane":   "0\t%2\t/dev/pts/3\t42\t2\t0\t1\t0\t0\t0\t0\tnode\t",
		"a dead pane":    "0\t%1\t/dev/pts/3\t42\t2\t0\t1\t0\t0\t0\t1\tnode\t",
	} {
		if _, err := parseView(p, head); !errors.Is(err, terminal.ErrPaneGone) {
			t.Errorf("%s gives %v", name, err)
		}
	}
}

func TestKeysGoOutOnlyIfThePaneIsAsItWasSeen(t *testing.T) {
	seen := terminal.View{PID: 42, Command: "a,b}#"}
	seen.CursorX = 2
	command := ifUnchanged(terminal.Pane{ID: "%1"}, seen, "send-keys -H", "0d")
	for _, check := range []string{
		"#{==:#{pane_pid},42}", "#{==:#{pane_current_command},a#,b#}##}", "#{==:#{cursor_x},2}",
		"#{==:#{pane_in_mode},0}", "#{==:#{pane_synchronized},0}", "#{session_activity}",
	} {
		if !strings.Contains(command[4], check) {
			t.Errorf("the condition lacks %s: %s", check, command[4])
		}
	}
	if command[5] != "send-keys -H -t %1 0d" {
		t.Errorf("the action is %q", command[5])
	}
	if err := changedIfPrinted("changed", nil); !errors.Is(err, terminal.ErrChanged) {
		t.Errorf("a pane that has changed gives %v", err)
	}
}

func TestAPanesIDCannotCarryACommand(t *testing.T) {
	if got := safeID(terminal.Pane{ID: "%1 ; kill-server"}); strings.Trim(got, "%0123456789") != "" {
		t.Errorf("the id is %q", got)
	}
}

func TestUsersTextIsNeitherExpandedNorStyled(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{escapeFormats("#(id) #{pid} #1"), "##(id) ##{pid} ##1"},
		{escapeFormats("##[bold]"), "##[bold]"},
		{Styled("fg=red", "#[blink]#42"), "#[fg=red]##[blink]##42#[default]"},
		{breakStyles("#[blink]"), "# [blink]"},
		{escapeMessage("50% of #(id)"), "50%% of ####(id)"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func TestAPanesDirectoryIsEscapedAndItsProgramIsNot(t *testing.T) {
	got := withProgram(Command{"split-window"}, terminal.PaneSpec{Dir: "/a/#{b}", Env: []string{"A=1"}, Argv: []string{"-x", "#y"}})
	if want := (Command{"split-window", "-e", "A=1", "-c", "/a/##{b}", "--", "-x", "#y"}); !slices.Equal(got, want) {
		t.Errorf("the command is %q", got)
	}
}
