package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"handoff/internal/core/mail"
	"handoff/internal/rig"
	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
)

// inStore runs a transaction on the host's store.
func (c *crew) inStore(work func(tx store.Q) error) {
	c.T.Helper()
	db, err := store.Peek(home.Home{Dir: c.Path("~/.local/state/handoff")}, rig.Patience)
	if err == nil {
		defer db.Close()
		err = db.Write(work)
	}
	if err != nil {
		c.T.Fatal(err)
	}
}

// rows counts a table of the host's store.
func (c *crew) rows(table string) (n int) {
	c.inStore(func(tx store.Q) (err error) {
		n, err = store.First(tx, store.Column[int], "SELECT count(*) FROM "+table)
		return err
	})
	return n
}

func (c *crew) pruneAll() {
	c.send("user", "the latest change is always kept")
	c.inStore(func(tx store.Q) error {
		_, err := mail.Prune(tx, "shop", time.Now().Add(time.Hour), 100)
		return err
	})
}

// readAway has build read a message of which laptop, now unplugged, has this last receipt: none, or queued.
func (n *network) readAway(laptop, build *crew, receipt bool) message {
	if !receipt {
		build.unplug()
	}
	m := laptop.send("user@build", "only once")
	laptop.Eventually("it has left", func() bool {
		s := laptop.relay()
		return s.Outbox == 0 && (s.OnServer == 0) == receipt
	})
	laptop.unplug()
	build.plug()
	build.logged("only once")
	build.Handoff("inbox").OK()
	build.Eventually("the server has the receipt", func() bool { return build.rows("outbox") == 0 })
	return m
}

func (n *network) loseData() {
	n.server.Kill()
	if err := os.RemoveAll(n.Path("~/relay/data")); err != nil {
		n.T.Fatal(err)
	}
	n.server.Start()
}

func TestRelayRepeatsReceiptsThatTheServerLost(t *testing.T) {
	n := newNetwork(t, "laptop", "build")
	laptop, build := n.host("laptop"), n.host("build")
	m := n.readAway(laptop, build, true)
	n.loseData()
	laptop.plug()
	laptop.reaches(m, "read")
}

func TestRelayKnowsARepeatOfPrunedMail(t *testing.T) {
	n := newNetwork(t, "laptop", "build")
	laptop, build := n.host("laptop"), n.host("build")
	m := n.readAway(laptop, build, false)
	build.pruneAll()
	n.loseData()
	laptop.plug()
	laptop.reaches(m, "read")
	if all := build.log(); len(all) != 1 {
		t.Errorf("it came again: %+v", all)
	}
	if laptop.pruneAll(); laptop.rows("abroad") != 0 {
		t.Error("its remote status outlives the message")
	}
}

func TestRelayHearsAHostThatLostItsStore(t *testing.T) {
	n := newNetwork(t, "laptop", "build")
	laptop, build := n.host("laptop"), n.host("build")
	for range 3 {
		laptop.send("user@build", "uses up a receipt")
	}
	m := laptop.send("other/user@build", "not shared yet")
	laptop.bounces(m, "is not shared")
	build.unplug()
	lost, _ := filepath.Glob(build.Path("~/.local/state/handoff/handoff.db*"))
	build.Run("rm", lost...).OK()
	build.plug()
	build.Handoff("relay", "join", n.url, "--creds", build.Path("~/creds")).OK()
	build.Handoff("relay", "share", "other").OK()
	laptop.Handoff("retry", m.ID).OK()
	laptop.Eventually("its receipt counts", func() bool { return laptop.rows("outbox") == 0 && laptop.show(m.ID).State == "queued" })
}

// The first machine is away when the second joins, so that join cannot know.
func TestRelayLetsNoTwoMachinesBeOneHost(t *testing.T) {
	n := newNetwork(t, "laptop", "build")
	first, second, laptop := n.host("build"), n.machine("build"), n.host("laptop")
	first.unplug()
	if _, err := n.client("build").Publish(t.Context(), "$KV.handoff_agents.build", nil); err != nil { // as if it had expired
		t.Fatal(err)
	}
	second.Handoff("relay", "join", n.url, "--creds", second.Path("~/creds")).OK()
	second.Handoff("relay", "share").OK()
	second.Eventually("the second is connected", func() bool { return second.relay().Connected })
	first.ExpectInLog("another machine is online")
	first.plug()
	first.Eventually("the first is turned away", func() bool { return strings.Contains(first.relay().Problem, "another machine is online as host build") })
	for _, command := range []string{"status", "top"} {
		first.mentions(first.Handoff(command).OK(), "not connected", "another machine")
	}
	laptop.send("user@build", "to the one that is online")
	second.logged("to the one that is online")
}

func TestRelayMailThatWaitsIsNews(t *testing.T) {
	c := newNetwork(t, "laptop").host("laptop")
	c.Write("~/.handoffrc", `{"stale_seconds": 1, "notifications": {"command": "echo \"$1 $2\" >>~/notes"}}`)
	c.send("user@bild", "to a misspelt host")
	c.notified("mail for host bild is stale")
	c.mentions(c.Handoff("relay", "status").OK(), "on its way to bild")
	c.forge(mail.Queued, &mail.Message{Scope: "shop", From: "impl@build", To: "user", Body: "two days on its way", Created: mail.Time{Time: time.Now().Add(-48 * time.Hour)}})
	c.notified("two days on its way")
}

func TestRelayStatusFromASandbox(t *testing.T) {
	c := newNetwork(t, "laptop").host("laptop", rig.AsUser)
	c.start(c.standIn("impl"))
	c.Run("chmod", "500", c.Mkdir("~/closed")).OK()
	inside := func(verb string) rig.Result {
		return c.Do(rig.Cmd{Args: []string{"handoff", "relay", verb}, Env: []string{"HANDOFF_HOME=" + c.Path("~/closed"), "HANDOFF_SPOOL=" + c.Path("~/.local/state/handoff/spool/shop/impl")}})
	}
	c.mentions(inside("status").OK(), "Host laptop is connected")
	c.mentions(inside("share").Exits(1).Stderr, "only the user")
}
