package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"handoff/internal/rig"
)

// sql changes the store behind the product's back, for what only the passing of time would do.
func (c *crew) sql(query string, args ...any) {
	db := c.store()
	defer db.Close()
	if _, err := db.Exec(query, args...); err != nil {
		c.T.Fatal(err)
	}
}

func TestOldFinishedMailIsPrunedAndOpenMailNever(t *testing.T) {
	c := newCrew(t)
	c.Write("~/.handoffrc", `{"mail": {"keep_days": 7}}`)
	c.start(c.standIn("impl"))
	c.reaches(c.send("impl", "old and read"), "read")
	c.reaches(c.send("impl", "old and owed", "--type", "task"), "read")
	c.send("nobody", "old and queued", "--force-target")
	c.sql("UPDATE messages SET created = created - ?1, updated = updated - ?1", 8*24*time.Hour.Milliseconds())
	c.reaches(c.send("impl", "young and read"), "read")
	c.Handoff("courier", "stop").OK()
	c.Handoff("courier", "start").OK()
	c.Eventually("it is pruned", func() bool { return !strings.Contains(c.read("log").OK(), "old and read") })
	for _, body := range []string{"old and owed", "old and queued", "young and read"} {
		c.logged(body)
	}
	if m := c.send("impl", "numbered on"); m.Seq != 4 {
		t.Errorf("seq is %d", m.Seq)
	}
}

func TestAClockThatJumpsHoldsNothingUp(t *testing.T) {
	for name, jump := range map[string]time.Duration{"back": 24 * time.Hour, "ahead": -24 * time.Hour} {
		t.Run(name, func(t *testing.T) {
			c := newCrew(t)
			c.start(c.standIn("impl"))
			mend := c.breakHooks("exit 0")
			m := c.send("impl", "across the jump")
			c.reaches(m, "sent")
			mend()
			// After a jump, every stored time is off by as much.
			for _, field := range []string{"since", "launched", "turn.began", "ring.at", "ring.hour", "handover.at"} {
				c.sql("UPDATE agents SET data = json_set(data, ?, ?)", "$."+field, time.Now().Add(jump).Format(time.RFC3339))
			}
			c.reaches(m, "read")
			c.reaches(c.send("impl", "after the jump"), "read")
			if n := strings.Count(c.given("impl"), "across the jump"); n != 1 {
				t.Errorf("impl got it %d times", n)
			}
		})
	}
}

func TestAFullDiskRefusesMailAndLosesNone(t *testing.T) {
	disk := rig.SmallDisk(t)
	c := newCrew(t)
	c.Run("ln", "-s", disk, c.Mkdir("~/.local/state")+"/handoff").OK()
	c.start(c.standIn("impl"))
	c.Handoff("off").OK()
	c.Write(disk+"/ballast", strings.Repeat("x", 2<<20))
	accepted := 0
	for ; ; accepted++ {
		r := c.Do(rig.Cmd{Args: []string{"handoff", "send", "impl"}, Stdin: fmt.Sprintf("(number %d) %s", accepted, strings.Repeat("y", 100<<10))})
		if r.Code != 0 {
			if !strings.Contains(r.Exits(1).Stderr, "is full, so nothing was stored") || accepted == 0 {
				t.Fatalf("after %d messages: %s", accepted, r)
			}
			break
		}
	}
	c.Run("rm", disk+"/ballast").OK()
	c.Handoff("on").OK()
	c.reaches(c.send("impl", "with room again"), "read")
	if got := strings.Count(c.given("impl"), "(number "); got != accepted {
		t.Errorf("%d were accepted, and %d arrived", accepted, got)
	}
}

func TestLogsAreSetAsideAtTheSizeThatIsSet(t *testing.T) {
	c := newCrew(t)
	c.Write("~/.handoffrc", `{"log_max_kb": 1}`)
	c.ExpectInLog("an old line", "the hook's input")
	old := strings.Repeat("an old line\n", 100)
	for _, name := range []string{"hook.log", "courier.log"} {
		c.Write("~/.local/state/handoff/"+name, old)
	}
	c.Handoff("courier", "start").OK()
	c.Do(rig.Cmd{Args: []string{"handoff", "hook", "claude"}, Stdin: "no JSON"}).OK()
	for _, name := range []string{"hook.log", "courier.log"} {
		path := "~/.local/state/handoff/" + name
		c.Eventually(name+" starts afresh", func() bool { return !strings.Contains(c.Read(path), "an old line") })
		c.mentions(c.Read(path+".1"), old)
	}
}

func TestMailThatNoCourierRingsForSaysSo(t *testing.T) {
	c := newCrew(t)
	c.Setenv("HANDOFF_COURIER", "off")
	c.start(c.standIn("impl"))
	c.Handoff("courier", "stop").OK()
	m := c.send("impl", "with nobody to ring")
	c.held(m, "no courier runs")
	c.Handoff("courier", "start").OK()
	c.reaches(m, "read")
}
