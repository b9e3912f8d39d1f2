package cli

import (
	"regexp"
	"strings"
	"testing"

	"handoff/internal/rig/fixture"
)

func helpPage(t *testing.T, args ...string) string {
	t.Helper()
	var page strings.Builder
	a, _ := capturingApp(t, "")
	root := newRoot(a)
	root.SetOut(&page)
	root.SetArgs(args)
	fixture.Must(t, root.ExecuteContext(t.Context()))
	return page.String()
}

func TestTheFirstScreenIsShortAndItsExamplesAreValid(t *testing.T) {
	fixture.Home(t)
	page := helpPage(t, "--help")
	if lines := strings.Count(page, "\n"); lines > 40 || regexp.MustCompile(`.{81}`).MatchString(page) {
		t.Errorf("the page has %d lines, or one wider than 80 columns", lines)
	}
	if page != helpPage(t, "help") || page != helpPage(t, "-h") {
		t.Error("`help` or -h shows another page")
	}
	examples := regexp.MustCompile(`(?m)^  handoff ([a-z].*?)  `).FindAllStringSubmatch(page, -1)
	if len(examples) < 10 {
		t.Fatalf("the page has only %d examples", len(examples))
	}
	for _, example := range examples {
		root := Root()
		root.InitDefaultHelpCmd()
		cmd, rest, err := root.Find(regexp.MustCompile(`'.*'|\S+`).FindAllString(example[1], -1))
		fixture.Must(t, err)
		fixture.Must(t, cmd.ParseFlags(rest))
		if cmd == root || cmd.ValidateArgs(cmd.Flags().Args()) != nil {
			t.Errorf("`handoff %s` would be refused", example[1])
		}
	}
}

func TestHelpAllListsEveryCommandAndHelpExplainsEach(t *testing.T) {
	fixture.Home(t)
	page := helpPage(t, "help", "all")
	for _, cmd := range Root().Commands() {
		if cmd.IsAvailableCommand() && !strings.Contains(page, "\n  "+cmd.Name()+" ") {
			t.Errorf("`help all` lacks %s", cmd.Name())
		}
	}
	if got := helpPage(t, "help", "task", "add"); got != helpPage(t, "task", "add", "--help") || !strings.Contains(got, "handoff task add") {
		t.Errorf("`help task add` prints %q", got)
	}
}
