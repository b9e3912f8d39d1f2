package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"handoff/internal/rig"
)

func (n *network) seed(host string) string {
	return regexp.MustCompile(`SU[A-Z2-7]{56}`).FindString(n.Read("~/relay/" + host + ".creds"))
}

// client connects with a host's credentials, as a program other than handoff.
func (n *network) client(host string, opts ...nats.Option) jetstream.JetStream {
	key, err := nats.NkeyOptionFromSeed(n.Write("~/"+host+".seed", n.seed(host)))
	if err != nil {
		n.T.Fatal(err)
	}
	nc, err := nats.Connect(n.url, append(opts, key, nats.RootCAs(n.Path("~/relay/server.pem")), nats.CustomInboxPrefix("_INBOX_"+host),
		nats.RetryOnFailedConnect(true), nats.MaxReconnects(-1))...)
	if err != nil {
		n.T.Fatal(err)
	}
	n.T.Cleanup(nc.Close)
	js, err := jetstream.New(nc)
	if err != nil {
		n.T.Fatal(err)
	}
	return js
}

func (c *crew) turnsDown(why string, args ...string) rig.Result {
	c.T.Helper()
	r := c.Handoff(args...).Exits(1)
	if !strings.Contains(r.Stderr, why) {
		c.T.Errorf("want %q of %v", why, r)
	}
	return r
}

// bounces waits until a message is dead, for a reason that holds this text.
func (c *crew) bounces(m message, why string) {
	c.T.Helper()
	if c.reaches(m, "dead"); !strings.Contains(c.show(m.ID).Held, why) {
		c.T.Errorf("want %q in %+v", why, c.show(m.ID))
	}
}

func TestRelayRefusesWrongCredentials(t *testing.T) {
	n := newNetwork(t, "laptop", "build")
	n.Handoff("relay", "init", n.Path("~/other"), "127.0.0.1", "laptop").OK()
	right := n.Read("~/relay/laptop.creds")
	stranger := regexp.MustCompile(`SU[A-Z2-7]{56}`).FindString(n.Read("~/other/laptop.creds"))
	wrong := strings.Replace(right, n.seed("laptop"), stranger, 1)

	c := n.machine("laptop")
	c.ExpectInLog("refuses this host's credentials", "does not let these credentials act as host", "certificate is not trusted")
	join := func(creds string, more ...string) []string {
		return append([]string{"relay", "join", n.url, "--creds", c.Write("~/creds", creds)}, more...)
	}
	c.turnsDown("has joined no relay", "send", "user@build", "hello")
	said := c.turnsDown("refuses this host's credentials", join(wrong)...).Stderr
	said += c.turnsDown("refuses this host's credentials", join("laptop:hunter2\n", "--ca", n.Path("~/relay/server.pem"))...).Stderr
	said += c.turnsDown("certificate is not trusted", join(n.Read("~/other/laptop.creds"))...).Stderr
	said += c.turnsDown("holds no credentials", join("hunter2")...).Stderr
	said += c.turnsDown("the URL holds credentials", "relay", "join", "tls://laptop:hunter2@127.0.0.1:1").Stderr
	said += c.turnsDown("act as host build", join(right, "--host", "build")...).Stderr
	if c.relay().Host != "" {
		t.Error("a refused host has joined")
	}

	// As an editor on Windows would save it. Then the credentials go bad while the host is joined.
	c.Handoff(join("\ufeff" + strings.ReplaceAll(right, "\n", "\r\n"))...).OK()
	build := n.host("build")
	n.machine("build").turnsDown("another machine is online as host build", "relay", "join", n.url, "--creds", build.Path("~/creds"))
	c.unplug()
	c.Write("~/creds", wrong)
	m := c.send("user@build", "kept for later")
	c.plug()
	c.held(m, "refuses this host's credentials")
	c.Write("~/creds", n.Read("~/relay/build.creds"))
	c.held(m, "act as host laptop")
	c.Write("~/creds", right)
	build.logged("kept for later")

	said += c.Handoff("relay", "status", "--json").OK() + c.Read("~/.local/state/handoff/courier.log") + c.Read("~/.local/state/handoff/handoff.db-wal")
	for _, secret := range []string{"hunter2", stranger, n.seed("laptop"), n.seed("build")} {
		if strings.Contains(said, secret) {
			t.Errorf("a secret was shown or stored: %.8s", secret)
		}
	}
}

func TestRelayWithoutInit(t *testing.T) {
	c := newCrew(t)
	address := rig.FreeAddress(t)
	c.turnsDown("no link to", "relay", "join", "nats://"+address)
	c.Write("~/nats.conf", fmt.Sprintf(`listen: %q
jetstream { store_dir: %q }
authorization { users: [{ user: laptop, password: hunter2, permissions: { publish: { deny: "handoff.mail.vault.*" } } }] }`, address, c.Path("~/data")))
	c.Nats("~/nats.conf", address)
	r := c.Handoff("relay", "join", "nats://"+address, "--creds", c.Write("~/creds", "laptop:hunter2\n")).Exits(0)
	if !strings.Contains(r.Stdout, "as host laptop") || !strings.Contains(r.Stderr, "under any name") {
		t.Errorf("%v", r)
	}
	// A host that may not be written to holds up no other.
	denied := c.send("user@vault", "not allowed")
	c.send("user@build", "allowed")
	c.bounces(denied, "does not let host laptop write to vault")
	c.Eventually("the server has the other", func() bool { return c.relay().OnServer == 1 })
}

func TestRelayRefusesWhatIsNotShared(t *testing.T) {
	n := newNetwork(t, "laptop", "build")
	laptop, build := n.host("laptop"), n.host("build")
	build.Handoff("relay", "share", "--off").OK()
	build.turnsDown("no answer from laptop could reach it", "ask", "user@laptop", "anyone?")
	r := laptop.Handoff("send", "user@build", "let me in", "--wait", "read").Exits(3)
	if !strings.Contains(r.Stderr, "team shop is not shared") || len(build.log()) != 0 {
		t.Fatalf("%v", r)
	}
	dead := laptop.relay().Dead
	if len(dead) != 1 || !strings.Contains(laptop.Handoff("relay", "status").OK(), dead[0].ID) {
		t.Fatalf("dead letters: %+v", dead)
	}
	laptop.logged(dead[0].ID + " to user@build was refused")
	build.Handoff("relay", "share").OK()
	laptop.Handoff("retry", dead[0].ID).OK()
	build.logged("let me in")
	laptop.bounces(laptop.send("nobody@build", "who?"), `no agent "nobody"`)

	// A client without hooks would have the text typed into it, whether it was there first or the mail was.
	early := laptop.send("plain@build", "before it started", "--force-target")
	build.logged("before it started")
	build.Program("aider", "printf '> '; exec cat\n")
	build.Handoff("start", "--detach", "plain=aider").OK()
	laptop.bounces(early, "has no hooks")
	laptop.bounces(laptop.send("plain@build", "after it started"), "has no hooks")

	build.start(build.standIn("audit", map[string]any{"when": "open up", "run": []string{"sh", "-c", "handoff relay share secret 2>said.tmp; mv said.tmp said"}}))
	laptop.send("audit@build", "open up")
	build.Eventually("the agent has tried", func() bool { return build.Exists("said") })
	if !strings.Contains(build.Read("said"), "only the user") || len(build.relay().Shared) != 1 {
		t.Errorf("an agent could share a scope: %s", build.Read("said"))
	}
}

func TestRelaySetsBadInputAside(t *testing.T) {
	n := newNetwork(t, "laptop", "build", "odd")
	laptop, build := n.host("laptop"), n.host("build")
	question := build.send("user@laptop", "may I deploy?", "--type", "question")
	denials := make(chan error, 10)
	odd := n.client("odd", nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { denials <- err }))
	count := 0
	letter := func(change map[string]any) string {
		count++
		item := map[string]any{"id": "aaaaaaaaaaa" + string(rune('a'+count)), "from_scope": "shop", "from": "user", "scope": "shop", "to": "user", "type": "note", "body": []byte("odd"), "size": 3}
		maps.Copy(item, change)
		data, _ := json.Marshal(map[string]any{"items": []any{item}})
		return string(data)
	}
	publish := func(data string) {
		if _, err := odd.Publish(t.Context(), "handoff.mail.build.odd", []byte(data)); err != nil {
			t.Fatal(err)
		}
	}

	if err := odd.Conn().Publish("handoff.mail.build.laptop", []byte(letter(nil))); err != nil {
		t.Fatal(err)
	}
	if err := <-denials; !strings.Contains(err.Error(), `Permissions Violation for Publish to "handoff.mail.build.laptop"`) {
		t.Errorf("writing under another's name gave %v", err)
	}
	// Nor does it help to have the server deliver there what the host may write: its own key, and its own queue.
	const other = "handoff.mail.build.laptop"
	_, putErr := odd.Publish(t.Context(), "$KV.handoff_agents.odd", []byte(letter(nil)))
	_, pushErr := odd.CreatePushConsumer(t.Context(), "KV_handoff_agents",
		jetstream.ConsumerConfig{Name: "onward", FilterSubject: "$KV.handoff_agents.odd", DeliverSubject: other, AckPolicy: jetstream.AckNonePolicy})
	_, ownErr := odd.Publish(t.Context(), "handoff.mail.odd.odd", []byte(letter(nil)))
	_, pullErr := odd.CreateConsumer(t.Context(), "handoff", jetstream.ConsumerConfig{Durable: "odd", FilterSubject: "handoff.mail.odd.*"})
	if err := errors.Join(putErr, pushErr, ownErr, pullErr, odd.Conn().PublishRequest("$JS.API.CONSUMER.MSG.NEXT.handoff.odd", other, []byte("1"))); err != nil {
		t.Fatal(err)
	}

	bad := []string{"\x00\xff", "{}", `{"items":[7]}`, strings.Repeat("[", 900_000),
		letter(map[string]any{"id": "../../etc"}), letter(map[string]any{"id": question.ID}), letter(map[string]any{"from": "user@laptop"}),
		letter(map[string]any{"size": 2 << 20}), letter(map[string]any{"offset": -1}), letter(map[string]any{"offset": 5, "size": 8}),
		letter(map[string]any{"body": []byte("\xff\xfe\xfd")}), letter(map[string]any{"label": "a\nb"}), letter(map[string]any{"to": "../x", "forced": true}),
		letter(map[string]any{"type": "approval"}), letter(map[string]any{"type": "notice"}), letter(map[string]any{"state": "lost"})}
	for _, data := range bad {
		publish(data)
	}
	// Neither a receipt for the question nor an answer to it counts from a host that was not asked.
	publish(letter(map[string]any{"id": question.ID, "state": "done", "version": 1 << 40}))
	claim := letter(map[string]any{"type": "answer", "reply_to": question.ID, "host": "laptop"})
	publish(claim)
	publish(claim)
	laptop.send("user@build", "still in service")
	build.logged("still in service")

	all := build.log()
	if len(all) != 3 || all[0].State != "queued" || all[1].From != "user@odd" || all[1].ReplyTo != "" {
		t.Errorf("the store has %+v", all)
	}
	if aside := build.relay().SetAside; len(aside) != len(bad) {
		t.Errorf("of %d, these were set aside: %+v", len(bad), aside)
	}
}
