package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/rig"
	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
)

var (
	relayMessages = flag.Int("relay-messages", 600, "how many messages each run of TestRelayFaults sends")
	relaySeed     = flag.Uint64("relay-seed", 1, "the seed of TestRelayFaults")
)

// outpost is a host whose courier and lines the test controls. Its mail is sent and read through the functions
// behind `send` and `inbox`, since a process for each message would leave the relay idle when a fault comes.
type outpost struct {
	*crew
	name    string
	request *delivery.Request
	courier *rig.Process
	lines   []*rig.Line
}

func (o *outpost) startCourier() {
	o.courier = o.Start(rig.Cmd{Args: []string{"handoff", "courier", "run"}})
}

func (o *outpost) killCourier() {
	o.courier.Signal(os.Kill)
	o.courier.Wait()
}

func (o *outpost) cut(silently bool) (mend func()) {
	for _, line := range o.lines {
		line.Cut(silently)
	}
	return func() {
		for _, line := range o.lines {
			line.Mend()
		}
	}
}

func (n *network) outpost(name string, servers []*rig.Nats) *outpost {
	o := &outpost{crew: n.machine(name), name: name}
	o.Setenv("HANDOFF_COURIER", "off")
	var urls []string
	for _, server := range servers {
		line := rig.NewLine(n.T, server.Address)
		o.lines, urls = append(o.lines, line), append(urls, "tls://"+line.Address)
	}
	o.Eventually(name+" joins", func() bool {
		return o.Handoff("relay", "join", strings.Join(urls, ","), "--creds", o.Path("~/creds")).Code == 0
	})
	o.Handoff("relay", "share").OK()
	service, err := delivery.Open(home.Home{Dir: o.Path("~/.local/state/handoff"), Drop: o.Path("~/.claude/handoff")})
	if err != nil {
		n.T.Fatal(err)
	}
	n.T.Cleanup(func() { _ = service.DB.Close() })
	o.request = &delivery.Request{Service: service, Caller: delivery.Caller{Kind: delivery.KindPerson}, Scope: "shop"}
	o.startCourier()
	return o
}

// mishap breaks something, and returns what mends it.
type mishap func() (mend func())

func TestRelayFaults(t *testing.T) {
	rig.Slow(t)
	t.Parallel()
	t.Run("one server", func(t *testing.T) {
		n := newNetwork(t, "a", "b", "c")
		n.storm(t, []*rig.Nats{n.server}, func() func() {
			n.server.Kill()
			return n.server.Start
		})
	})
	t.Run("cluster", func(t *testing.T) {
		n := newNetwork(t, "a", "b", "c")
		n.server.Kill()
		routes := []string{rig.FreeAddress(t), rig.FreeAddress(t), rig.FreeAddress(t)}
		var nodes []*rig.Nats
		var urls []string
		for i, route := range routes {
			address := rig.FreeAddress(t)
			config := strings.NewReplacer(n.server.Address, address, "relay/data", fmt.Sprint("relay/data", i)).Replace(n.Read("~/relay/server.conf")) +
				fmt.Sprintf("server_name: n%d\ncluster { name: relay, listen: %q, routes: [\"nats://%s\"] }\n", i, route, strings.Join(routes, `", "nats://`))
			nodes, urls = append(nodes, n.Nats(n.Write(fmt.Sprintf("~/relay/n%d.conf", i), config), address)), append(urls, "tls://"+address)
		}
		n.url = strings.Join(urls, ",")
		js := n.client("a")
		// leader waits until the stream has one, and so many followers that are up to date.
		leader := func(followers int) (node *rig.Nats) {
			n.Eventually("the stream has a leader", func() bool {
				stream, err := js.Stream(t.Context(), "handoff")
				if err != nil || stream.CachedInfo().Cluster.Leader == "" {
					return false
				}
				cluster, current := stream.CachedInfo().Cluster, 0
				for _, replica := range cluster.Replicas {
					if replica.Current {
						current++
					}
				}
				node = nodes[cluster.Leader[1]-'0']
				return current >= followers
			})
			return node
		}
		n.storm(t, nodes, func() func() {
			lost := leader(2)
			lost.Kill()
			return func() {
				if leader(0) == lost {
					t.Fatal("the killed node still leads")
				}
				lost.Start()
			}
		})
	})
}

// storm sends mail among three hosts while one mishap follows another, and demands that each reader gets all of it once and in order.
func (n *network) storm(t *testing.T, servers []*rig.Nats, loseServer mishap) {
	random, began := rand.New(rand.NewPCG(*relaySeed, uint64(len(servers)))), time.Now()
	var hosts []*outpost
	kinds := []mishap{loseServer}
	for _, name := range []string{"a", "b", "c"} {
		o := n.outpost(name, servers)
		hosts = append(hosts, o)
		kinds = append(kinds, func() func() { o.killCourier(); return o.startCourier }, func() func() { return o.cut(name == "a") })
	}
	if *relayMessages > 2000 {
		kinds = append(kinds, loseServer)
	}
	mishaps := slices.Repeat(kinds, 1+*relayMessages/2500)
	random.Shuffle(len(mishaps), func(i, j int) { mishaps[i], mishaps[j] = mishaps[j], mishaps[i] })

	readers := []string{"user", "impl"}
	want, got := map[string][]string{}, map[string][]string{} // by sender and reader
	sent, read := 0, 0
	collect := func() bool {
		for _, o := range hosts {
			for _, reader := range readers {
				if count, _ := (mail.Box{Scope: "shop", Name: reader}).Count(o.request.DB); count.Queued == 0 {
					continue
				}
				fetched, err := o.request.Inbox(t.Context(), delivery.FetchOptions{Name: reader})
				if fetched.Receipt.Printed = true; err == nil {
					_, err = o.request.Confirm(t.Context(), fetched.Receipt)
				}
				if err != nil {
					t.Fatal(err)
				}
				for _, m := range fetched.Messages {
					pair := m.From + " " + reader + "@" + o.name
					got[pair], read = append(got[pair], fmt.Sprint(m.ID, m.Seq, m.Body)), read+1
				}
			}
		}
		return read >= sent
	}
	sendUpTo := func(total int) {
		for ; sent < total; sent++ {
			from := random.IntN(3)
			to := readers[random.IntN(2)] + "@" + hosts[(from+1+random.IntN(2))%3].name
			body := fmt.Sprint("message ", sent)
			if random.IntN(200) == 0 { // it travels in parts
				body = strings.Repeat(body, 30_000)
			}
			m, err := hosts[from].request.Send(t.Context(), delivery.Draft{To: to, Body: body, ForceTarget: true})
			if err != nil {
				t.Fatal(err)
			}
			pair := "user@" + hosts[from].name + " " + to
			if want[pair] = append(want[pair], fmt.Sprint(m.ID, m.Seq, body)); sent%50 == 0 {
				collect()
			}
		}
	}

	stretch := *relayMessages / len(mishaps)
	for i, happen := range mishaps {
		// Half of them meet a relay that has caught up, and the others one that is still at it.
		if random.IntN(2) == 0 {
			n.Eventually("the relay has caught up", collect)
		}
		sendUpTo(i*stretch + 1 + random.IntN(stretch/2))
		mend := happen()
		sendUpTo((i+1)*stretch - random.IntN(stretch/2))
		mend()
	}
	sendUpTo(*relayMessages)
	n.Eventually("all mail has come", collect)
	for _, o := range hosts {
		o.Eventually("every receipt has come back to "+o.name, func() bool {
			open, err := store.First(o.request.DB, store.Column[int], "SELECT count(*) FROM messages WHERE state != 'read'")
			return open == 0 && err == nil
		})
	}
	collect()
	for pair := range want {
		if !slices.Equal(got[pair], want[pair]) {
			t.Errorf("%s: %d were sent and %d read, or not as they were sent", pair, len(want[pair]), len(got[pair]))
		}
	}
	if read != *relayMessages {
		t.Errorf("%d were read", read)
	}
	t.Logf("seed %d: %d messages through %d mishaps in %v", *relaySeed, read, len(mishaps), time.Since(began).Round(time.Second))
}
