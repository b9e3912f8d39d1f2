package e2e

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"handoff/internal/rig"
)

// network is a relay server as `relay init` sets it up, on a machine of its own.
type network struct {
	*rig.World
	server *rig.Nats
	url    string
}

func newNetwork(t *testing.T, hosts ...string) *network {
	t.Parallel()
	n := &network{World: rig.New(t)}
	address := rig.FreeAddress(t)
	n.Handoff(append([]string{"relay", "init", n.Path("~/relay"), address}, hosts...)...).OK()
	n.server, n.url = n.Nats("~/relay/server.conf", address), "tls://"+address
	return n
}

// machine is a new home with a host's credentials in ~/creds.
func (n *network) machine(name string, opts ...rig.Option) *crew {
	c := &crew{World: rig.New(n.T, opts...)}
	c.ExpectInLog("relay: no link to ") // these tests stop the server
	c.Write("~/creds", n.Read("~/relay/"+name+".creds"))
	return c
}

// host is a machine that has joined, and shares the scope shop.
func (n *network) host(name string, opts ...rig.Option) *crew {
	c := n.machine(name, opts...)
	c.Handoff("relay", "join", n.url, "--creds", c.Path("~/creds")).OK()
	c.Handoff("relay", "share").OK()
	c.Eventually(name+" is connected", func() bool { return c.relay().Connected })
	return c
}

type relayStatus struct {
	Host, Problem string
	Connected     bool
	Shared        []string
	Hosts         []struct{ Name string }
	Outbox        int
	OnServer      int `json:"on_server"`
	Dead          []message
	SetAside      []struct{ Host, Reason string } `json:"set_aside"`
}

func (c *crew) relay() (s relayStatus) {
	c.T.Helper()
	c.read("relay", "status", "--json").JSON(&s)
	return s
}

// unplug stops the courier, and keeps commands from starting another until plug.
func (c *crew) unplug() {
	c.Setenv("HANDOFF_COURIER", "off")
	c.Handoff("courier", "stop").OK()
}

func (c *crew) plug() {
	c.Setenv("HANDOFF_COURIER", "on")
	c.Handoff("courier", "start").OK()
}

func (c *crew) halt() string {
	var status struct{ Halt string }
	c.Handoff("status", "--json").JSON(&status)
	return status.Halt
}

func TestRelayClaudeAsksCodex(t *testing.T) {
	n := newNetwork(t, "laptop", "build")
	laptop, build := n.host("laptop", rig.With(rig.Claude)), n.host("build", rig.With(rig.Codex))
	laptop.start("impl=claude")
	build.start("audit=codex")
	question, answer := "Is a < b && c green? 请检查", "Green, 丸め誤差 aside"
	laptop.Model.On(rig.Has("ask the build server"), rig.Shell("handoff ask audit@build '"+question+"'"))
	build.Model.On(rig.Has(question), rig.Compute(func(r rig.Request) rig.Reply {
		return rig.Shell("handoff reply " + idIn(r, "question") + " '" + answer + "'")
	}))
	laptop.pane("impl").Submit("ask the build server")

	if got := laptop.Model.WaitFor(rig.Claude, answer); !strings.Contains(got.New, "from audit@build") {
		t.Errorf("Claude was not told who answered:\n%s", got.New)
	}
	asked, answered := laptop.logged(question), build.logged(answer)
	laptop.reaches(asked, "done")
	build.reaches(answered, "read")
	if answered.To != "impl@laptop" || answered.ReplyTo != asked.ID || answered.Hops != 2 {
		t.Errorf("asked %+v, answered %+v", asked, answered)
	}
	laptop.once("impl", answer)
	build.once("audit", question)
}

func TestRelayReceiptsComeBack(t *testing.T) {
	n := newNetwork(t, "laptop", "build")
	laptop, build := n.host("laptop"), n.host("build")
	build.start(build.standIn("audit", map[string]any{"when": `question (\w+) from user@laptop`, "run": []string{"handoff", "reply", "$1", "green"}}))

	laptop.becomes("audit@build", "idle")
	if out := laptop.Handoff("status").OK(); !strings.Contains(out, "audit@build") {
		t.Errorf("status lacks the remote agent:\n%s", out)
	}
	if got := laptop.Handoff("ask", "audit@build", "is it green?").OK(); got != "green" {
		t.Errorf("the answer is %q", got)
	}
	m := laptop.send("shop/Audit@BUILD", "note this", "--wait", "read", "--ref", "7", "--from", "ci")
	there := build.show(m.ID)
	if there.From, there.To = "user", m.To; m.State != "read" || there != m {
		t.Errorf("here %+v\nthere %+v", m, there)
	}
	build.Handoff("done", m.ID).OK()
	laptop.reaches(m, "done")

	laptop.Handoff("dispatch", "audit@build", "Fix the rounding").OK()
	if task := build.logged("Fix the rounding"); task.Type != "task" || task.From != "user@laptop" || strings.Contains(task.Body, laptop.Repo) {
		t.Errorf("dispatch sent %+v", task)
	}

	// Across scopes, and the answer finds its way back.
	laptop.Handoff("relay", "share", "docs").OK()
	m = laptop.send("shop/user@build", "from the docs", "--scope", "docs", "--type", "question")
	if got := build.logged("from the docs"); got.From != "docs/user@laptop" {
		t.Errorf("it came from %q", got.From)
	}
	build.Handoff("reply", m.ID, "to the docs").OK()
	laptop.reaches(m, "done")
	if got := laptop.Handoff("inbox", "--scope", "docs").OK(); !strings.Contains(got, "to the docs") {
		t.Errorf("the inbox of docs has %q", got)
	}
	if m := build.send("audit@build", "to my own host"); m.To != "audit" {
		t.Errorf("it went to %q", m.To)
	}
}

func TestRelayNeverOnlineTogether(t *testing.T) {
	rig.Slow(t)
	n := newNetwork(t, "laptop", "build")
	laptop := n.host("laptop")
	n.server.Kill()
	// Every byte of this one is escaped in JSON, and the other does not compress.
	random, letters := rand.New(rand.NewPCG(1, 2)), []rune{}
	for range 1 << 18 {
		letters = append(letters, 0x10000+random.Int32N(0xf0000))
	}
	bodies := []string{"first", "x" + strings.Repeat("\x01", 1<<20-1), string(letters), "last"}
	var sent []message
	for _, body := range bodies {
		sent = append(sent, laptop.send("user@build", body))
	}
	laptop.held(sent[0], "the relay is not connected")
	n.server.Start()
	laptop.Eventually("the server has the mail", func() bool { return laptop.relay().OnServer == len(bodies) })
	laptop.held(sent[0], "host build is not online")

	// A server that has lost its data is given the mail again.
	n.loseData()
	js := n.client("laptop")
	laptop.Eventually("the new server has the mail", func() bool {
		stream, err := js.Stream(t.Context(), "handoff")
		return err == nil && stream.CachedInfo().State.Bytes > 2<<20 && laptop.relay().OnServer == len(bodies)
	})
	laptop.unplug()

	build := n.machine("build")
	build.unplug()
	build.Handoff("relay", "join", n.url, "--creds", build.Path("~/creds")).OK()
	build.Handoff("relay", "share").OK()
	build.plug()
	build.logged("last")
	var got []message
	build.Handoff("inbox", "--json").JSON(&got)
	if !slices.EqualFunc(got, bodies, func(m message, body string) bool { return m.Body == body }) {
		t.Errorf("%d messages came, or not as they were sent", len(got))
	}
	laptop.plug()
	for _, m := range sent {
		laptop.reaches(m, "read")
	}
}

func TestRelayHalts(t *testing.T) {
	n := newNetwork(t, "a", "b", "c")
	a, b, c := n.host("a"), n.host("b"), n.host("c")
	halted := func(c *crew, reason string) {
		t.Helper()
		c.Eventually("the halt is "+reason, func() bool { return c.halt() == reason })
	}
	b.start(b.standIn("audit"))
	c.unplug()
	a.Handoff("halt", "staging is down").OK()
	m := a.send("audit@b", "after the halt")
	b.logged("after the halt")
	b.held(m, "from host a: staging is down")
	a.held(m, "staging is down")
	c.plug()
	halted(c, "relayed from host a: staging is down")

	// A person lifts it for their own host; its own host lifts it for all, but no halt of another's.
	c.Handoff("resume").OK()
	c.reaches(c.send("user@a", "c goes on", "--silent"), "queued")
	a.logged("c goes on")
	halted(c, "")
	a.Handoff("resume").OK()
	a.reaches(m, "read")
	b.Handoff("halt", "from host a comes only noise").OK()
	halted(a, "relayed from host b: from host a comes only noise")
	halted(c, "relayed from host b: from host a comes only noise")
	a.Handoff("resume").OK()
	a.send("user@b", "a goes on")
	b.logged("a goes on")
	halted(b, "from host a comes only noise")
	b.Handoff("relay", "leave").OK()
	halted(c, "")
	c.Eventually("b has left", func() bool { return c.stored("audit@b").Name == "" })
}

func TestRelayCountsHops(t *testing.T) {
	n := newNetwork(t, "a", "b")
	hosts := []*crew{n.host("a"), n.host("b")}
	for i, c := range hosts {
		c.Write("~/.handoffrc", `{"mail": {"max_hops": 4}}`)
		c.start(c.standIn("echo", map[string]any{"when": `note \w+ from`, "run": []string{"handoff", "send", "echo@" + "ba"[i:i+1], "again"}}))
	}
	hosts[0].send("echo", "begin")
	for _, c := range hosts {
		c.Eventually("the chain is halted", func() bool { return strings.Contains(c.halt(), "mail has run 4 hops") })
	}
	var hops []int
	for _, m := range hosts[0].log() {
		if m.Type == "note" {
			hops = append(hops, m.Hops)
		}
	}
	if len(hops) < 4 || !slices.Equal(hops[:4], []int{1, 2, 3, 4}) || len(hops) > 8 {
		t.Errorf("hops %v", hops)
	}
}

func TestRelayForgetsSilentHosts(t *testing.T) {
	n := newNetwork(t, "laptop", "build")
	if _, err := n.client("laptop").CreateKeyValue(t.Context(), jetstream.KeyValueConfig{Bucket: "handoff_agents", TTL: 3e9}); err != nil {
		t.Fatal(err)
	}
	laptop, build := n.host("laptop"), n.host("build")
	build.start(build.standIn("audit"))
	laptop.becomes("audit@build", "idle")
	top := laptop.Terminal(rig.Cmd{Args: []string{"handoff", "top"}})
	top.WaitFor("audit@build")
	build.unplug()
	laptop.Eventually("build has expired", func() bool {
		s := laptop.relay()
		return s.Connected && len(s.Hosts) == 0
	})
	top.WaitGone("audit@build")
}

func TestRelayDemo(t *testing.T) {
	c := newCrew(t)
	out := c.Run(rig.Source("scripts", "demo-relay"), c.Bin+"/handoff", rig.Tool(t, "nats-server"), rig.FreeAddress(t)).OK()
	if !strings.Contains(out, "impl → audit@build") || !strings.Contains(out, "audit@build → impl") {
		t.Errorf("the demo shows no exchange:\n%s", out)
	}
}
