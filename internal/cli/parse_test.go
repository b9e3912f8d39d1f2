package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/platform/fault"
	"handoff/internal/rig/fixture"
)

func TestMain(m *testing.M) { fixture.Main(m) }

// capturingApp returns an app with the given standard input, and a function that reads all that it has printed.
func capturingApp(t *testing.T, input string) (*app, func() string) {
	dir := t.TempDir()
	fixture.Write(t, filepath.Join(dir, "in"), input)
	in, err := os.Open(filepath.Join(dir, "in"))
	fixture.Must(t, err)
	out, err := os.Create(filepath.Join(dir, "out"))
	fixture.Must(t, err)
	t.Cleanup(func() { _, _ = in.Close(), out.Close() })
	return &app{ctx: t.Context(), in: in, out: out, err: out}, func() string { return fixture.Read(t, out.Name()) }
}

func TestATimeoutIsADurationOrANumberOfSeconds(t *testing.T) {
	for text, want := range map[string]time.Duration{"5m": 5 * time.Minute, "0.5": time.Second / 2, "0": 0, "-1": 0, "soon": 0, "NaN": 0} {
		var got seconds
		if err := got.Set(text); time.Duration(got) != want || (err == nil) != (want != 0) {
			t.Errorf("%q is %v, %v", text, time.Duration(got), err)
		}
	}
}

func TestAListFlagTakesEveryWordUpToTheNextFlag(t *testing.T) {
	for line, want := range map[string]string{
		"title --tags a b":                 "title | a b",
		"--tags a b --context why title":   "title | a b",
		"one --tags a --tags b c -- two":   "one two | a b c",
		"--context why a title with words": "a title with words | ",
	} {
		var tags []string
		flags := pflag.NewFlagSet("", pflag.ContinueOnError)
		flags.String("tags", "", "")
		flags.String("context", "", "")
		lists := newWordLists(flags, map[string]*[]string{"tags": &tags})
		fixture.Must(t, flags.Parse(strings.Fields(line)))
		rest := lists.take(flags.Args())
		if got := strings.Join(rest, " ") + " | " + strings.Join(tags, " "); got != want {
			t.Errorf("%q is %q", line, got)
		}
	}
}

func TestJSONHoldsNoCharacterThatATerminalWouldObey(t *testing.T) {
	var out strings.Builder
	fixture.Must(t, writeJSON(&out, "a\x1b\u009b\u202e<é", ""))
	if want := `"a\u001b\u009b\u202e<é"` + "\n"; out.String() != want {
		t.Errorf("it is %q", out.String())
	}
}

func TestATextComesFromTheWordsOrElseFromStandardInput(t *testing.T) {
	for _, c := range []struct{ words, file, want string }{
		{"two words", "", "two words"}, {"", "", "piped"}, {"-", "", "piped"}, {"", "-", "piped"}, {"- x", "", "- x"}, {"both", "file", ""},
	} {
		a, _ := capturingApp(t, "piped")
		if got, err := a.text(strings.Fields(c.words), c.file); got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%+v gives %q, %v", c, got, err)
		}
	}
}

func TestAYesThatIsPipedInIsNoAgreement(t *testing.T) {
	if a, _ := capturingApp(t, "yes\n"); a.agree("Delete it?") {
		t.Error("a pipe agreed")
	}
}

func TestEachKindOfFailureHasItsFormAndItsExitCode(t *testing.T) {
	for _, c := range []struct {
		err  error
		exit int
		want string
	}{
		{fault.Refuse("no").WithHint("try this"), fault.Refused, "error: no\n  Hint: try this\n"},
		{fault.Refuse("no").Coded("E403"), fault.Refused, "[E403] no\n"},
		{os.ErrClosed, fault.Internal, "Unexpected error: file already closed\n"},
		{fault.Silent(fault.WaitEnded), fault.WaitEnded, ""},
	} {
		a, printed := capturingApp(t, "")
		if exit := a.report(c.err); exit != c.exit || printed() != c.want {
			t.Errorf("%v exits %d and prints %q", c.err, exit, printed())
		}
	}
}

func TestWrongUsageIsRefusedWithAWayForward(t *testing.T) {
	fixture.Home(t)
	for line, want := range map[string]string{
		"stauts":                  "did you mean `handoff status`?",
		"show":                    "the usage is `handoff show ID`",
		"status --verbose":        "unknown flag: --verbose",
		"frobnicate":              "see every command with `handoff help all`",
		"help stauts":             "did you mean `handoff status`?",
		"status --jsno":           "did you mean --json?",
		"status -z":               "unknown flag: -z\n",
		"status now":              "`handoff status` does not expect the argument \"now\"",
		"show a b":                "does not expect the argument \"b\"",
		"send":                    "`handoff send` is missing an argument",
		"show x --body --json":    "--body and --json cannot be used together",
		"decide title":            "this command needs --context",
		"ask a --timeout soon":    `--timeout cannot be "soon": write a time`,
		"do --gate":               "--gate needs a value",
		"do --jobs many":          `--jobs cannot be "many": write a whole number`,
		"bridge presence":         "unknown command",
		"send user --type x":      "unknown type",
		"send user --wait dead x": "cannot wait for the state",
	} {
		a, printed := capturingApp(t, "")
		if exit := a.run(t.Context(), strings.Fields(line)); exit != fault.Refused || !strings.Contains(printed(), want) {
			t.Errorf("`%s` exits %d and prints %q", line, exit, printed())
		}
	}
}

func TestNoCommandHidesAFlag(t *testing.T) {
	var visit func(cmd *cobra.Command)
	visit = func(cmd *cobra.Command) {
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			if flag.Hidden {
				t.Errorf("`%s` hides --%s", cmd.CommandPath(), flag.Name)
			}
		})
		for _, sub := range cmd.Commands() {
			visit(sub)
		}
	}
	visit(Root())
}

func TestAReceiptNamesTheScopeOnlyForMailThatLeftTheSenders(t *testing.T) {
	for want, m := range map[string]mail.Message{
		"1 to audit: queued\n":                {From: "impl", To: "audit"},
		"1 to shop/audit: queued\n":           {From: "blog/impl", To: "audit"},
		"1 to audit@far: queued, held: off\n": {From: "blog/impl", To: "audit@far", Held: "off"},
	} {
		a, printed := capturingApp(t, "")
		m.ID, m.Scope, m.State = "1", "shop", mail.Queued
		if err := a.printReceipt(&m, false); err != nil || printed() != want {
			t.Errorf("it prints %q, %v; want %q", printed(), err, want)
		}
	}
}

func TestStatusGivesEachReasonOnce(t *testing.T) {
	on, halted := delivery.Status{Armed: true}, delivery.Status{Armed: true, Halts: map[string]string{"shop": "why"}}
	for _, c := range []struct {
		status            delivery.Status
		name, held, stall string
		want              []string
	}{
		{on, "impl", "a dialog is open", "dialog", []string{"Mail for impl is held: a dialog is open."}},
		{on, "impl", "", "hooks are off", []string{"impl: hooks are off."}},
		{halted, "impl", "halted", "", nil},
		{halted, "impl@far", "offline", "", []string{"Mail for impl@far is held: offline."}},
	} {
		got := statusNotes(c.status, delivery.AgentStatus{Scope: "shop", Name: c.name, Held: c.held, Stall: c.stall})
		if !slices.Equal(got, c.want) {
			t.Errorf("the notes are %q, want %q", got, c.want)
		}
	}
}

func TestAClientIsCompletedAfterAName(t *testing.T) {
	if got, _ := completeClient(nil, nil, "audit=cod"); !slices.Equal(got, []string{"audit=codex"}) {
		t.Errorf("it offers %q", got)
	}
	if got, _ := completeClient(nil, nil, "stand"); len(got) > 0 {
		t.Errorf("it offers %q", got)
	}
}

func TestEveryYesFlagHasItsLetter(t *testing.T) {
	for commands := Root().Commands(); len(commands) > 0; commands = append(commands[1:], commands[0].Commands()...) {
		if yes := commands[0].Flags().Lookup("yes"); yes != nil && yes.Shorthand != "y" {
			t.Errorf("%s takes --yes, and not -y", commands[0].CommandPath())
		}
	}
}
