package dashboard

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/task"
	"handoff/internal/core/team"
	"handoff/internal/op"
	"handoff/internal/platform/plain"
	"handoff/internal/rig/fixture"
	"handoff/internal/storage/store"
	"handoff/internal/work/digest"
)

func (s *stage) screen() string { return Digest(s.digest(digest.Options{}), DigestOptions{}) }

func wantAll(t *testing.T, screen string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(screen) {
			t.Errorf("no %q in:\n%s", pattern, screen)
		}
	}
}

func wantNone(t *testing.T, screen string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if strings.Contains(screen, text) {
			t.Errorf("%q is in:\n%s", text, screen)
		}
	}
}

func TestAnyDigestFitsOneScreenAndAccountsForEveryItem(t *testing.T) {
	fixture.Slow(t)
	random := rand.New(rand.NewPCG(1, 2))
	words := []string{"a", "tax", "購物車", "👨‍👩‍👧‍👦", "❤️", "why?", "可以吗？", strings.Repeat("w", 90)}
	text := func(most int) string {
		var parts []string
		for range 1 + random.IntN(most) {
			parts = append(parts, words[random.IntN(len(words))])
		}
		return strings.Join(parts, " ")
	}
	leftOut := regexp.MustCompile(`and (\d+) more`)
	for range 60 {
		d := digest.Digest{Scopes: []string{text(2)}, Spent: task.Amount{Tokens: 1e12, USD: 1e6}, Unpushed: []digest.Unpushed{{Branch: text(3), Commits: 9}}}
		for range random.IntN(3) * random.IntN(10) {
			d.Needs.Items = append(d.Needs.Items, digest.Need{Kind: digest.Question, Name: "¤" + text(2), Text: text(20),
				Command: "handoff task approve " + strings.Repeat("k", random.IntN(64)+1)})
		}
		for range random.IntN(3) * random.IntN(10) {
			d.Landed.Items = append(d.Landed.Items, digest.Landed{Name: "¤" + text(2), Title: text(9), Added: 12345, Rounds: 11, Merged: true})
		}
		for range random.IntN(3) * random.IntN(10) {
			said := text(20)
			d.Working.Items = append(d.Working.Items, digest.Work{Name: "¤" + text(2), Text: text(4), Words: said, Asks: digest.QuestionEnd(said) > 0})
		}
		d.Needs.Total, d.Landed.Total, d.Working.Total = len(d.Needs.Items), 500*len(d.Landed.Items), len(d.Working.Items)
		for _, width := range []int{40, 80, 200} {
			screen := ansi.Strip(Digest(d, DigestOptions{Width: width, Colour: true}))
			lines := strings.Split(screen, "\n")
			for _, line := range lines {
				if columns(line) > min(width, 80) || len(lines) > 24 {
					t.Fatalf("in %d columns:\n%s", width, screen)
				}
			}
			accounted := strings.Count(screen, "¤")
			for _, more := range leftOut.FindAllStringSubmatch(screen, -1) {
				n, _ := strconv.Atoi(more[1])
				accounted += n
			}
			if want := d.Needs.Total + d.Landed.Total + d.Working.Total; accounted != want {
				t.Fatalf("%d of %d items are accounted for:\n%s", accounted, want, screen)
			}
			if len(d.Needs.Items) > 0 && !strings.Contains(strings.ReplaceAll(screen, "\\\n", ""), d.Needs.Items[0].Command) {
				t.Fatalf("the first command is not whole:\n%s", screen)
			}
		}
	}
}

func TestACommandThatIsLongerThanALineStillRuns(t *testing.T) {
	for _, word := range []string{strings.Repeat("k", 64), strings.Repeat("long path/", 20), strings.Repeat("it's 購", 30), strings.Repeat("'", 70)} {
		lines := commandLines(plain.Shell("printf", "%s|", word, "--scope", word), 8, 40)
		script := ansi.Strip(strings.Join(lines, "\n"))
		for _, line := range lines {
			if columns(line) > 40 {
				t.Errorf("a line is too long in:\n%s", script)
			}
		}
		out, err := exec.Command("/bin/sh", "-c", script).Output()
		if want := word + "|--scope|" + word + "|"; err != nil || string(out) != want {
			t.Errorf("%s\nprints %q (%v)", script, out, err)
		}
	}
}

func TestCuttingKeepsTheQuestion(t *testing.T) {
	filler := strings.Repeat("All is well. ", 9)
	for said, want := range map[string]string{
		filler + "Shall I push?":                        "…is well. Shall I push?",
		filler + "Shall I push? " + filler:              "…is well. Shall I push? …",
		filler + "See https://example.com/?a=1 for it.": "…example.com/?a=1 for it.",
		filler + "表はできました。プッシュしますか？":                    "…した。プッシュしますか？",
	} {
		if got := ending(said, 25); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestEachThingThatNeedsThePersonHasItsCommand(t *testing.T) {
	s := newStage(t)
	s.run.Held = task.Why{Cause: task.CauseBudget, Text: "the run's budget is reached", Command: "handoff do --budget MORE"}
	s.saveRun()
	s.task(5, task.Task{Key: "costly", State: task.Stuck, Stage: task.StageWork, Why: s.run.Held})
	s.agent("wary", "claude", team.Blocked, 3, "")
	s.agent("away", "codex", team.Idle, 3, "")
	s.send(nil, "away", mail.TypeNote, "hello")
	s.agent("away", "codex", team.Gone, 3, "")
	lead := s.agent("lead", "claude", team.Idle, 3, "")
	question := s.send(lead, team.User, mail.TypeQuestion, strings.Repeat("Some background. ", 900)+"Which cart?")
	s.send(lead, team.User, mail.TypeNote, "The build is green.")
	screen := s.screen()
	wantAll(t, screen, `(?s)5 need you.*run +the run's budget is reached\n +handoff do --budget MORE\n`+
		` +lead +asks: ….*Which cart\?\n +handoff reply `+question.ID+` '…'\n`+
		` +wary +a dialog is open in its pane\n +handoff attach wary\n`+
		` +away +has no session, and 1 unread message\n +handoff restore away\n`+
		` +mail +1 unread; lead: The build is green.\n +handoff inbox\n`)
	wantNone(t, screen, "costly")

	fixture.Must(t, s.Home.Halt("shop", "it loops"))
	fixture.Must(t, s.Home.Arm(false))
	wantAll(t, s.screen(), `is halted: it loops\n +handoff resume\n`, `is off, so all mail is kept\n +handoff on\n`)
}

func TestTasksThatNoRunWorksOnNeedThePersonOnce(t *testing.T) {
	s := newStage(t)
	s.run.Ended = ago(1)
	s.saveRun()
	for _, key := range []string{"one", "two"} {
		s.task(1, task.Task{Key: key, State: task.Ready, Why: task.Why{Text: "no run is going", Command: "handoff do"}})
	}
	wantAll(t, s.screen(), `2 to do, 1 needs you`, `none is going, with 2 tasks still to do\n +handoff do$`)
}

func TestALargeTeamSaysWhatWasLeftOutAndAllShowsIt(t *testing.T) {
	s := newStage(t)
	for i := range 30 {
		key := fmt.Sprint("stuck-", i)
		s.task(i, task.Task{Key: key, State: task.Stuck, Stage: task.StageWork, Why: task.Why{Text: "no", Command: "handoff task retry " + key}})
		s.task(i, task.Task{Key: fmt.Sprint("done-", i), State: task.Done, Stage: task.StageClosed})
		s.agent(fmt.Sprint("busy-", i), "claude", team.Busy, i, "")
	}
	s.agent("quiet", "claude", team.Idle, 600, "May I drop the table?")
	wantAll(t, s.screen(), `30 landed, 30 working, 30 need you`, `and 25 more: handoff --all`, `and 28 more: handoff task list --all`, `May I drop the table\?`)
	all := Digest(s.digest(digest.Options{All: true}), DigestOptions{All: true})
	wantAll(t, all, `handoff task retry stuck-29\n`, `done-29`, `busy-29`)
	wantNone(t, all, "more:")
}

func TestOnlyThePersonsLookUsesUpWhatHasLanded(t *testing.T) {
	s := newStage(t)
	s.morning()
	look := digest.Options{Look: true}
	_, err := op.Run(t.Context(), s.entryOf(s.agent("lead", "claude", team.Idle, 1, "")), op.Digest, look)
	fixture.Must(t, err)
	wantAll(t, Digest(s.digest(look), DigestOptions{}), `Add the coupon table`)

	s.task(0, task.Task{Key: "meanwhile", State: task.Done, Stage: task.StageClosed})
	wantAll(t, s.screen(), `1 landed`, `meanwhile`, `main is 1 ahead of origin\)`)
	wantNone(t, s.screen(), "Add the coupon table")
}

func TestADigestHasNoSecretAndNoControlCharacter(t *testing.T) {
	s := newStage(t)
	token := "ghp_" + "R7f2Kq9LmZx4Vb8Nc3Hd6Js1Tw5Ye0UaGiPo"
	nasty := "\x1b]0;x\a\u202e\r" + " " + token[:9] + "\x00" + token[9:]
	s.task(1, task.Task{Key: "one", Title: nasty, State: task.Done, Stage: task.StageClosed})
	s.task(1, task.Task{Key: "two", State: task.Stuck, Stage: task.StageWork, Why: task.Why{Text: nasty, Command: "handoff \x1b[2J"}})
	s.send(s.agent("lead", "claude", team.Idle, 1, nasty), team.User, mail.TypeQuestion, nasty)
	fixture.Must(t, s.Home.Halt("shop", nasty))
	screen := Digest(s.digest(digest.Options{}), DigestOptions{Colour: true})
	wantNone(t, screen, token[9:20], "\x1b]", "\x1b[2J", "\a", "\u202e", "\r", "\x00")
	if n := strings.Count(screen, "[REDACTED]"); n != 5 {
		t.Errorf("%d texts were redacted in:\n%s", n, screen)
	}
}

func TestOutsideAProjectEveryTeamShowsAndEachCommandNamesItsScope(t *testing.T) {
	s := newStage(t)
	s.agent("wary", "claude", team.Blocked, 3, "")
	s.write(func(tx store.Q) error {
		for _, name := range []string{"blog", "empty"} {
			if _, err := team.EnsureScope(tx, name, ""); err != nil {
				return err
			}
		}
		return team.Save(tx, &team.Agent{Scope: "blog", Name: "writer", Client: "claude", State: team.Gone, CutOff: true})
	})
	nowhere := op.EntryFor(&delivery.Request{Service: s.Service, Caller: delivery.Caller{Kind: delivery.KindPerson}})
	d, err := op.Run(t.Context(), nowhere, op.Digest, digest.Options{})
	fixture.Must(t, err)
	wantAll(t, Digest(d, DigestOptions{}), `^2 teams: 2 need you`, `shop/wary .*\n +handoff attach wary --scope shop\n`,
		`blog/writer +was cut off.*\n +handoff restore writer --scope blog`)

	d, err = op.Run(t.Context(), nowhere.InScope("empty"), op.Digest, digest.Options{})
	fixture.Must(t, err)
	wantAll(t, Digest(d, DigestOptions{}), `No agents or tasks here yet`, `handoff do '`)
}
