//go:build bench

package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"handoff/internal/client"
	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/watch"
	"handoff/internal/rig"
	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
	"handoff/internal/work/relay"
)

// relayServer runs as `relay init` sets it up: with TLS, and syncing each message to disk.
type relayServer struct {
	*rig.World
	url string
}

func newRelayServer(t *testing.T, hosts ...string) relayServer {
	w, address := rig.New(t), rig.FreeAddress(t)
	w.Handoff(append([]string{"relay", "init", w.Path("~/relay"), address}, hosts...)...).OK()
	w.Nats("~/relay/server.conf", address)
	return relayServer{w, "tls://" + address}
}

func (s relayServer) must(err error) {
	s.T.Helper()
	if err != nil {
		s.T.Fatal(err)
	}
}

func (s relayServer) request(h home.Home) *delivery.Request {
	o, err := delivery.Open(h)
	s.must(err)
	s.T.Cleanup(func() { _ = o.DB.Close() })
	return &delivery.Request{Service: o, Caller: delivery.Caller{Kind: delivery.KindPerson}, Scope: "shop"}
}

// host is a home with a real courier.
func (s relayServer) host(name string) (*rig.World, *delivery.Request) {
	w := rig.New(s.T)
	w.Handoff("relay", "join", s.url, "--creds", s.Path("~/relay/"+name+".creds")).OK()
	w.Handoff("relay", "share").OK()
	return w, s.request(home.Home{Dir: w.Path("~/.local/state/handoff"), Drop: w.Path("~/.claude/handoff")})
}

// awaitRow waits until a query of a store gives true.
func (s relayServer) awaitRow(d *delivery.Request, changes *watch.Watcher, query string, args ...any) {
	ctx, cancel := context.WithTimeout(s.T.Context(), 5*time.Minute)
	defer cancel()
	for {
		met, err := store.First(d.DB, store.Column[bool], query, args...)
		if s.must(err); met {
			return
		}
		s.must(changes.Sleep(ctx, 100*time.Millisecond))
	}
}

const storeHolds = "SELECT 1 FROM messages WHERE n >= ? LIMIT 1"

// From the start of `handoff send` until the recipient's store has the message.
func TestRelayLatency(t *testing.T) {
	s := newRelayServer(t, "a", "b")
	w, here := s.host("a")
	_, there := s.host("b")
	send := func(to string, d *delivery.Request) func() sample {
		changes := watch.On(t.Context(), d.Home.Events())
		return func() sample {
			last, err := store.First(d.DB, store.Column[int], "SELECT coalesce(max(n), 0) FROM messages")
			s.must(err)
			cmd, start := w.Command(rig.Cmd{Args: []string{"handoff", "send", to, "--force-target", "hello"}}), time.Now()
			s.must(cmd.Start())
			s.awaitRow(d, changes, "SELECT 1 FROM messages WHERE n > ?", last)
			took := time.Since(start)
			s.must(cmd.Wait())
			s.awaitRow(here, changes, "SELECT count(*) = 0 FROM outbox")
			return sample{wall: ms(took)}
		}
	}
	remote, local := interleave(100, send("impl@b", there), send("impl", here))
	report(row{name: "send to another host's store, against the local one", unit: "ms", ours: remote.wall, baseline: local.wall, maxExtra: 20})
}

func TestRelayThroughput(t *testing.T) {
	const n = 3000
	s := newRelayServer(t, "a", "b", "plain")
	w, here := s.host("a")
	_, there := s.host("b")
	body, changes := strings.Repeat("x", 500), watch.On(t.Context(), there.Home.Events())
	rate := func(work func()) float64 {
		start := time.Now()
		work()
		return n / time.Since(start).Seconds()
	}
	sendAll := func(to string) {
		for range n {
			_, err := here.Send(t.Context(), delivery.Draft{To: to, Body: body, ForceTarget: true})
			s.must(err)
		}
	}

	seed := regexp.MustCompile(`SU\w{56}`).FindString(s.Read("~/relay/plain.creds"))
	key, err := nats.NkeyOptionFromSeed(s.Write("~/seed", seed))
	s.must(err)
	nc, err := nats.Connect(s.url, key, nats.RootCAs(s.Path("~/relay/server.pem")), nats.CustomInboxPrefix("_INBOX_plain"))
	s.must(err)
	defer nc.Close()
	js, err := jetstream.New(nc)
	s.must(err)
	plain := rate(func() {
		for range n {
			_, err := js.Publish(t.Context(), "handoff.mail.nobody.plain", []byte(body))
			s.must(err)
		}
	})

	live := rate(func() {
		sendAll("impl@b")
		s.awaitRow(there, changes, storeHolds, n)
	})
	w.Handoff("courier", "stop").OK()
	sendAll("audit@b")
	backlog := rate(func() {
		w.Handoff("courier", "start").OK()
		s.awaitRow(there, changes, storeHolds, 2*n)
	})
	report(row{name: "relay, one send at a time into the other store, against acknowledged JetStream publishes", unit: "/s", ours: live, baseline: plain})
	report(row{name: "relay, a full outbox into the other store, against the same", unit: "/s", ours: backlog, baseline: plain})
}

// Each simulated host is a store and the courier's relay job, in this process. One more is a real courier.
func TestRelayFiftyHosts(t *testing.T) {
	const hosts, agents = 50, 20
	log.SetOutput(io.Discard)
	defer log.SetOutput(os.Stderr)
	var names []string
	for i := range hosts {
		names = append(names, fmt.Sprint("h", i))
	}
	s := newRelayServer(t, append(slices.Clone(names), "real")...)
	w, watcher := s.host("real")
	var desks []*delivery.Request
	for _, name := range names {
		d := s.request(home.Home{Dir: s.Path("~/" + name), Drop: s.Path("~/" + name + "/drop")})
		s.must(team.Join(d.DB, team.Server{Host: name, URL: s.url, Creds: s.Path("~/relay/" + name + ".creds")}))
		_, err := relay.Share(context.Background(), d, relay.ShareOptions{Scope: "shop"})
		s.must(err)
		for i := range agents {
			s.must(team.Save(d.DB, &team.Agent{Scope: "shop", Name: fmt.Sprint("agent", i), Client: "claude", State: team.Idle, Session: client.Session{ID: mail.NewID()}}))
		}
		desks = append(desks, d)
	}
	ctx, stop := context.WithCancel(t.Context())
	var work sync.WaitGroup
	defer work.Wait()
	defer stop()
	changes := watch.On(ctx, watcher.Home.Events())
	everywhere := func(query string, args ...any) {
		for _, d := range desks {
			s.awaitRow(d, changes, query, args...)
		}
	}

	start := time.Now()
	for _, d := range desks {
		work.Go(func() { relay.Run(ctx, d.Service) })
	}
	everywhere("SELECT count(*) = ? FROM hosts", hosts)
	report(row{name: "relay, 50 hosts of 20 agents: until all see all", unit: "ms", ours: ms(time.Since(start))})

	start = time.Now()
	for i := range agents {
		for from, d := range desks {
			_, err := d.Send(ctx, delivery.Draft{To: fmt.Sprintf("agent%d@h%d", i, (from+1+i)%hosts), Body: "hello"})
			s.must(err)
		}
	}
	everywhere("SELECT count(*) = ? FROM abroad JOIN messages USING (id) WHERE version > 0 AND state = 'queued'", agents)
	report(row{name: "relay, 50 hosts: a message to each agent, and its receipt", unit: "ms", ours: ms(time.Since(start))})

	var status struct{ Agents []json.RawMessage }
	if w.Handoff("status", "--json").JSON(&status); len(status.Agents) != hosts*agents {
		t.Fatalf("status shows %d agents", len(status.Agents))
	}
	alone := rig.New(t)
	alone.Handoff("on").OK()
	list := rig.Cmd{Args: []string{"handoff", "status"}}
	crowded, empty := interleave(20, command(w, list), command(alone, list))
	report(row{name: "relay, 50 hosts: status with 1,000 remote agents, against none", unit: "ms", ours: crowded.wall, baseline: empty.wall})

	// The courier is idle only once it has heard what those messages have changed.
	s.awaitRow(watcher, changes, "SELECT count(*) = ? FROM hosts, json_each(CAST(agents AS TEXT)) WHERE value ->> 'unread' = 1", hosts*agents)
	cpu, memory := w.Observe(courierPID(w), 30*time.Second)
	report(row{name: "relay, 50 hosts: an idle courier's CPU", unit: "%", ours: cpu, max: 0.1})
	report(row{name: "relay, 50 hosts: its peak memory", unit: "MB", ours: memory, max: 30})
}
