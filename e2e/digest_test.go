package e2e

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"handoff/internal/core/task"
	"handoff/internal/platform/files"
	"handoff/internal/rig"
	"handoff/internal/storage/store"
)

func TestWithNoTeamABareHandoffSaysHowToBeginAndMakesNothing(t *testing.T) {
	c := newCrew(t)
	c.mentions(c.Handoff().OK(), "handoff do '", "handoff start ", "handoff --help")
	if files.Exists(c.home().Store()) {
		t.Error("it made a store")
	}
}

func TestOnlyALookAtATerminalUsesUpWhatHasLanded(t *testing.T) {
	c := newCrew(t)
	c.Handoff("send", "user", "hello").OK()
	c.inStore(func(tx store.Q) error {
		done := &task.Task{ID: "t1", Scope: "shop", Key: "table", Title: "Add the coupon table", State: task.Done, Stage: task.StageClosed}
		done.Note(task.EventDone, "", done.Updated)
		return task.Save(tx, done)
	})
	for range 2 {
		c.mentions(c.Handoff().OK(), "1 landed", "Add the coupon table", "handoff inbox")
	}
	c.mentions(c.Handoff("log", "--task", "table").OK(), "task table  done")
	if got := c.Run("sh", "-c", "handoff log --json | jq -r '.[].type'; handoff log --json --events | jq -r '.[].type'").OK(); got != "note\ndone\nnote" {
		t.Errorf("the JSON of log has the types %q", got)
	}

	pane := c.Open("sh", "-c", "handoff; echo the end; cat")
	pane.WaitFor("the end")
	if styled := pane.Styled(); !strings.Contains(styled, "Add the coupon table") || !strings.Contains(styled, "\x1b[") {
		t.Errorf("the terminal shows %q", styled)
	}
	if again := c.Handoff().OK(); strings.Contains(again, "landed") {
		t.Errorf("after a look it prints:\n%s", again)
	}
}

func TestARunsTotalHasWhatWasRecordedAfterItsEnd(t *testing.T) {
	c := newCrew(t)
	c.Handoff("send", "user", "hello").OK()
	c.inStore(func(tx store.Q) error {
		run := &task.Run{Scope: "shop", Began: time.Now(), Ended: time.Now(), Spent: task.Amount{Tokens: 3000}}
		if err := task.SaveRun(tx, run); err != nil {
			return err
		}
		_, err := tx.Exec(`INSERT INTO usage_sums (scope, kind, key, model, band, at, requests, input, cache_read, cache_write, long_lived, output)
			VALUES ('shop', 'run', ?, 'scripted', 0, 0, 1, 5000, 0, 0, 0, 0)`, strconv.FormatInt(run.N, 10))
		return err
	})
	c.mentions(c.Handoff().OK(), "5k tokens")
	c.mentions(c.Handoff("top", "--json").OK(), `"tokens": 5000`)
}

func TestAQuestionAskedInAPaneShowsInTheDigest(t *testing.T) {
	onBoth(t, func(t *testing.T, c *crew, _ rig.Client) {
		const token = "ghp_" + "R7f2Kq9LmZx4Vb8Nc3Hd6Js1Tw5Ye0UaGiPo"
		report := strings.Repeat("I changed a file, and ran its tests.\n\n", 30)
		c.Model.On(rig.Has("add the table"), rig.Shell("true"), rig.Say(report+"It uses "+token+". Should I push it now?"))
		c.pane("impl").Submit("add the table")
		c.pane("impl").WaitFor("push it now?")
		c.becomes("impl", "idle")
		screen := c.Handoff().OK()
		c.mentions(strings.Join(strings.Fields(screen), " "), "impl idle", `It uses [REDACTED]. Should I push it now?"`)

		gate := c.Model.Gate()
		c.Model.On(rig.Has("yes, push"), rig.Say("Pushing").Midway(gate))
		c.pane("impl").Submit("yes, push")
		gate.Wait()
		if screen := c.Handoff().OK(); strings.Contains(screen, "push it now") || !strings.Contains(screen, "1 working") {
			t.Errorf("once it has its answer:\n%s", screen)
		}
	})
}
