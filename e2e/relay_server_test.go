package e2e

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nkeys"

	"handoff/internal/rig"
)

func TestRelayPageWorksWordForWord(t *testing.T) {
	server, laptop, build := newCrew(t), &crew{World: rig.New(t)}, &crew{World: rig.New(t)}
	blocks, address, nats := examples(t, "docs/relay.md"), rig.FreeAddress(t), rig.Tool(t, "nats-server")
	if len(blocks) != 3 {
		t.Fatalf("the page has %d examples", len(blocks))
	}
	// As it stands the config is only checked, since its port may be taken. Then the same runs on a free one.
	server.Program("nats-server", fmt.Sprintf(`exec %s -t "$@"`, nats))
	server.Run("sh", "-ec", blocks[0]).OK()
	if config := strings.ReplaceAll(server.Read("~/relay/server.conf"), server.Path("~/relay"), "/home/you/relay"); !strings.Contains(page(t, rig.Source("docs/relay.md")), config) {
		t.Errorf("the page does not show this config:\n%s", config)
	}
	server.Run("rm", "-r", server.Path("~/relay")).OK()
	server.Program("nats-server", fmt.Sprintf(`exec %s "$@"`, nats))
	local := strings.NewReplacer("relay.example.com:4222", address, "relay.example.com", address).Replace
	running := server.Start(rig.Cmd{Args: []string{"sh", "-ec", local(blocks[0])}})
	server.Eventually("the server is ready", func() bool { return strings.Contains(running.Stderr(), "Server is ready") })

	for name, host := range map[string]*crew{"laptop": laptop, "build": build} {
		host.Write("~/"+name+".creds", server.Read("~/relay/"+name+".creds"))
		host.Run("sh", "-ec", strings.ReplaceAll(local(blocks[1]), "laptop", name)).OK()
	}
	build.start(build.standIn("audit", rule{"when": `question (\w+) from`, "run": []string{"handoff", "reply", "$1", "It is green."}}))
	if out := laptop.Run("sh", "-ec", blocks[2]).OK(); !strings.Contains(out, "It is green.") {
		t.Errorf("the example prints %q", out)
	}
}

func TestRelayWithNoHostLeftLetsNobodyIn(t *testing.T) {
	n := newNetwork(t, "laptop")
	laptop := n.machine("laptop")
	n.server.Kill()
	n.Run("rm", n.Path("~/relay/laptop.pub")).OK()
	n.Handoff("relay", "init", n.Path("~/relay"), n.server.Address).OK()
	n.server.Start()
	laptop.turnsDown("refuses this host's credentials", "relay", "join", n.url, "--creds", laptop.Path("~/creds"))
	laptop.turnsDown("refuses this host's credentials", "relay", "join", n.url, "--ca", n.Path("~/relay/server.pem"))
}

func TestRelayInitCertifiesEveryAddress(t *testing.T) {
	c := newCrew(t)
	c.mentions(c.Handoff("relay", "init", "relay", "a.example,b.example:4333,192.0.2.1", "laptop").OK(), "tls://a.example:4222,tls://b.example:4333,tls://192.0.2.1:4222")
	c.Handoff("relay", "init", "relay", "b.example", "build").OK()
	c.turnsDown("not c.example", "relay", "init", "relay", "c.example", "vault")
	if c.Exists("relay/vault.creds") {
		t.Error("credentials were made with which no host could join")
	}
}

func TestRelayJoinsWithAnOperatorsCredentials(t *testing.T) {
	n := newNetwork(t, "laptop", "build")
	n.server.Kill()
	must := func(text string, err error) string {
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	key := func(kind nkeys.PrefixByte) (nkeys.KeyPair, string) {
		pair, err := nkeys.CreatePair(kind)
		must("", err)
		return pair, must(pair.PublicKey())
	}
	operator, operatorID := key(nkeys.PrefixByteOperator)
	account, accountID := key(nkeys.PrefixByteAccount)
	_, systemID := key(nkeys.PrefixByteAccount)
	team := jwt.NewAccountClaims(accountID)
	team.Limits.DiskStorage, team.Limits.MemoryStorage = jwt.NoLimit, jwt.NoLimit
	n.Nats(n.Write("~/operator.conf", fmt.Sprintf("listen: %q\njetstream { store_dir: %q }\noperator: %q\nsystem_account: %s\nresolver: MEMORY\nresolver_preload: { %[4]s: %q, %s: %q }\n",
		n.server.Address, n.Path("~/data"), must(jwt.NewOperatorClaims(operatorID).Encode(operator)),
		systemID, must(jwt.NewAccountClaims(systemID).Encode(operator)), accountID, must(team.Encode(operator)))), n.server.Address)

	// Each user has the permissions of hosts.conf, as the manual advises.
	join := func(c *crew, name string, expires int64) []string {
		pair, id := key(nkeys.PrefixByteUser)
		user := jwt.NewUserClaims(id)
		user.Name, user.Expires = name, expires
		lists := regexp.MustCompile(`(?s)# ` + name + `\s+subscribe: \[(.*?)\]\s+publish: \[(.*?)\]`).FindStringSubmatch(strings.ReplaceAll(n.Read("~/relay/hosts.conf"), `"`, ""))
		user.Sub.Allow, user.Pub.Allow = strings.Fields(lists[1]), strings.Fields(lists[2])
		seed, seedErr := pair.Seed()
		creds, err := jwt.FormatUserConfig(must(user.Encode(account)), seed)
		return []string{"relay", "join", "nats://" + n.server.Address, "--creds", c.Write("~/creds", must(string(creds), errors.Join(seedErr, err)))}
	}
	laptop, build := n.machine("laptop"), n.machine("build")
	laptop.turnsDown("refuses this host's credentials", join(laptop, "laptop", 1)...)
	for name, c := range map[string]*crew{"laptop": laptop, "build": build} {
		if r := c.Handoff(join(c, name, 0)...).Exits(0); !strings.Contains(r.Stdout, "as host "+name) || r.Stderr != "" {
			t.Errorf("%v", r)
		}
		c.Handoff("relay", "share").OK()
	}
	m := laptop.send("user@build", "signed by the operator")
	build.logged("signed by the operator")
	build.Handoff("done", m.ID).OK()
	laptop.reaches(m, "done")
}

func TestRelayRefusesAStreamThatDropsMail(t *testing.T) {
	n := newNetwork(t, "laptop")
	if _, err := n.client("laptop").CreateStream(t.Context(), jetstream.StreamConfig{Name: "handoff", Subjects: []string{"handoff.mail.*.*"}, MaxMsgs: 100}); err != nil {
		t.Fatal(err)
	}
	c := n.machine("laptop")
	c.turnsDown("mail could be lost", "relay", "join", n.url, "--creds", c.Path("~/creds"))
}

func TestRelayCarriesNoShareToAnotherServer(t *testing.T) {
	n := newNetwork(t, "laptop")
	c, address := n.host("laptop"), rig.FreeAddress(t)
	c.Nats(c.Write("~/nats.conf", fmt.Sprintf("listen: %q\njetstream { store_dir: %q }", address, c.Path("~/data"))), address)
	c.turnsDown("relay leave", "relay", "join", "nats://"+address)
	c.mentions(c.Handoff("relay", "join", strings.Replace(n.url, "127.0.0.1", "localhost", 1), "--creds", c.Path("~/creds")).OK(), "Shared teams: shop.")
}

func TestRelayRefusesEndlessCredentials(t *testing.T) {
	c := newCrew(t)
	c.mentions(c.Do(underCap(t, "524288", "yes | handoff relay join nats://"+rig.FreeAddress(t)+" --creds /dev/stdin")).Exits(1).Stderr, "limit of 1 MiB")
}
