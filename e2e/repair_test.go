package e2e

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"handoff/internal/platform/files"
	"handoff/internal/rig"
)

const storeFile = "~/.local/state/handoff/handoff.db"

type repaired struct {
	Damaged      bool
	Kept         string
	Broken, Lost []string
	Messages     int
}

// damage rewrites the store while no process of ours has it open, and returns its new bytes.
func (c *crew) damage(change func(data []byte) []byte) string {
	c.ExpectInLog("is damaged", "being repaired")
	var data string
	c.Eventually("the store is closed, with its log folded in", func() bool {
		c.Handoff("courier", "stop").OK() // a hook that is just ending may start another
		c.sql("SELECT 1")
		lock, err := files.TryLock(c.Path("~/.local/state/handoff/store.lock"))
		if err != nil {
			return false
		}
		defer lock.Close()
		if c.Exists(storeFile + "-wal") {
			return false
		}
		data = string(change([]byte(c.Read(storeFile))))
		c.Write(storeFile, data)
		return true
	})
	return data
}

func TestADamagedStoreIsKeptAsideAndWhatCanBeReadGoesOn(t *testing.T) {
	c := newCrew(t)
	c.start(c.standIn("impl"))
	var r repaired
	if c.Handoff("repair", "--json").JSON(&r); r.Damaged || c.Exists("~/.local/state/handoff/damaged") {
		t.Fatalf("a sound store was repaired: %+v", r)
	}
	c.Handoff("off").OK()
	var sent []message
	for i := range 9 {
		sent = append(sent, c.send("impl", fmt.Sprintf("(number %d) %s", i, strings.Repeat("x", 3000))))
	}
	damaged := c.damage(func(data []byte) []byte {
		const page = 4096
		clear(data[bytes.Index(data, []byte("(number 4)"))/page*page:][:page])
		return data
	})
	c.mentions(c.Run("env", "HANDOFF_COURIER=off", "handoff", "log").Exits(1).Stderr, "is damaged", "handoff repair")

	c.Handoff("repair", "--json").JSON(&r)
	if !r.Damaged || r.Messages != 9 || !slices.Equal(r.Broken, []string{"bodies"}) || !slices.Equal(r.Lost, []string{sent[4].ID}) {
		t.Fatalf("%+v", r)
	}
	if c.Read(r.Kept+"/handoff.db") != damaged {
		t.Error("the damaged store is not kept as it was")
	}
	c.mentions(c.Handoff("inbox").OK(), "is kept in "+r.Kept, "The text of your note "+sent[4].ID+" to impl was lost")
	c.held(sent[0], "handoff is off")
	c.Handoff("on").OK()
	last := c.send("impl", "(number 9)")
	c.reaches(last, "read")
	got := ""
	for _, part := range strings.Split(c.given("impl"), "(number ")[1:] {
		got += part[:1]
	}
	if got != "012356789" || last.Seq != 10 {
		t.Errorf("impl got %s, the last as number %d", got, last.Seq)
	}
}

func TestAStoreWithNothingToReadIsNeverSilentlyReplaced(t *testing.T) {
	for name, text := range map[string]string{"overwritten": strings.Repeat("rubbish ", 999), "emptied": ""} {
		t.Run(name, func(t *testing.T) {
			c := newCrew(t)
			c.start(c.standIn("impl"))
			pane := c.pane("impl")
			c.damage(func([]byte) []byte { return []byte(text) })
			c.mentions(c.Handoff("send", "impl", "hello").Exits(1).Stderr, "is damaged")
			pane.Submit("are you there")
			pane.WaitFor("store is damaged")
			c.mentions(c.Handoff("repair").OK(), "is kept in", "could not be read")
			if kept := c.Run("sh", "-c", "cat ~/.local/state/handoff/damaged/*/handoff.db").OK(); kept != text {
				t.Errorf("%q is kept", kept)
			}
			c.start(c.standIn("audit"))
			c.reaches(c.send("audit", "hello"), "read")
		})
	}
}

func TestAnyDamageIsRepairedToASoundStore(t *testing.T) {
	rig.Slow(t)
	c := newCrew(t)
	c.Setenv("HANDOFF_COURIER", "off")
	for i := range 30 {
		c.send("later", fmt.Sprint(i, strings.Repeat(" word", 60*i)), "--force-target", "--type", "task")
	}
	sound := c.Read(storeFile)
	random := rand.New(rand.NewPCG(*faultSeed, 0))
	for round := range 24 {
		at := random.IntN(len(sound))
		c.Run("sh", "-c", "rm -f "+storeFile+"-*").OK()
		data := []byte(sound[:at])
		if round%3 > 0 {
			data = []byte(sound)
			for i := at &^ 4095; i < min(len(data), at&^4095+4096*(round%3)); i++ {
				data[i] = byte(random.Uint32())
			}
		}
		c.Write(storeFile, string(data))
		var r repaired
		c.Handoff("repair", "--json").JSON(&r)
		c.mentions(c.Handoff("repair").OK(), "is sound")
		c.send("later", "on we go", "--force-target")
		lostUnreported := r.Damaged && len(r.Broken) == 0 && r.Messages != 30
		if all := c.log(); len(all) <= r.Messages || lostUnreported {
			t.Fatalf("round %d: %+v, and the log has %d", round, r, len(all))
		}
	}
}

func TestRepairsAtOnceUnderARunningTeamRepairOnceAndKeepTheLog(t *testing.T) {
	c := newCrew(t)
	c.start(c.standIn("impl"))
	c.Handoff("off").OK()
	for i := range 3 {
		c.send("later", fmt.Sprintf("(number %d) %s", i, strings.Repeat("x", 3000)), "--force-target")
	}
	c.damage(func(data []byte) []byte {
		clear(data[bytes.LastIndex(data, []byte("(number 1)"))/4096*4096:][:4096])
		return data
	})
	c.Handoff("courier", "start").OK()
	m := c.send("impl", "only in the log")
	var courier struct{ PID int }
	c.Handoff("courier", "status", "--json").JSON(&courier)
	c.Run("sh", "-c", fmt.Sprint("kill -9 ", courier.PID)).OK()
	out := c.Run("sh", "-c", "handoff repair & handoff repair & handoff repair; wait").OK()
	if strings.Count(out, "was damaged") != 1 || strings.Count(out, "is sound") != 2 {
		t.Errorf("they said %s", out)
	}
	c.Handoff("on").OK()
	c.reaches(m, "read")
}
