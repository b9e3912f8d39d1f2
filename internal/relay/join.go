package relay

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"handoff/internal/delivery"
	"handoff/internal/fault"
	"handoff/internal/mail"
	"handoff/internal/store"
	"handoff/internal/team"
)

func needPerson(d *delivery.Desk) error {
	if d.Person() {
		return nil
	}
	return fault.Refuse("only the user decides which machines may steer this team").Try("ask them to run this in a terminal of their own")
}

// Joined is a server that has let this host in.
type Joined struct {
	team.Server
	Unguarded bool `json:"unguarded"` // it lets this host write under other names too
}

// Join tries a server and, if it takes this host, records it for the courier.
func Join(ctx context.Context, d *delivery.Desk, s team.Server) (j Joined, err error) {
	if err := needPerson(d); err != nil {
		return j, err
	}
	if s, err = complete(s); err != nil {
		return j, err
	}
	before, err := team.GetLink(d.DB)
	if err != nil {
		return j, err
	}
	j.Server = s
	err = connect(ctx, s, func(ctx context.Context, c *conn) error {
		taken := false
		_, err := watch(ctx, c.agents, func(e jetstream.KeyValueEntry) {
			taken = taken || e.Key() == s.Host && e.Operation() == jetstream.KeyValuePut
		})
		if err == nil && taken && before.Host != s.Host {
			return fault.Refuse("a host named %s is online there, and two would take each other's mail", s.Host).
				Try("give this one its own credentials and --host; or run `handoff relay leave` on the other, or wait %s after it has stopped", c.expiry)
		}
		if err == nil {
			_, err = c.consumer(ctx)
		}
		if err == nil {
			err = c.publish(ctx, subject(s.Host, s.Host), nil)
		}
		if err != nil {
			return err
		}
		// No host can be named "-".
		if err = c.publish(ctx, subject(s.Host, "-"), nil); errors.Is(err, errDenied) {
			return nil
		}
		j.Unguarded = true
		return err
	})
	if err != nil || s == before.Server {
		return j, err
	}
	return j, team.Join(d.DB, s)
}

// complete makes the paths absolute, for the courier, and names the host: as given, as the credentials do, or as the machine is named.
func complete(s team.Server) (_ team.Server, err error) {
	s.URL = strings.Join(strings.Fields(s.URL), "")
	if _, err := checkURLs(s); err != nil {
		return s, err
	}
	for _, path := range []*string{&s.Creds, &s.CA} {
		if *path != "" && err == nil {
			*path, err = filepath.Abs(*path)
		}
	}
	creds, credsErr := readCreds(s.Creds)
	if team.CheckName("host", creds.host) != nil {
		creds.host = ""
	}
	machine, _ := os.Hostname()
	machine, _, _ = strings.Cut(machine, ".")
	s.Host = strings.ToLower(cmp.Or(s.Host, creds.host, team.Legal(machine)))
	return s, cmp.Or(err, credsErr, team.CheckName("host", s.Host))
}

// Leave forgets the server and what was shared, and returns the server that was joined. Mail is kept, here and there.
func Leave(ctx context.Context, d *delivery.Desk) (left team.Server, err error) {
	link, err := team.GetLink(d.DB)
	if err = cmp.Or(needPerson(d), err); err != nil || link.Host == "" {
		return left, err
	}
	if err := team.Leave(d.DB); err != nil {
		return left, err
	}
	// If the server cannot be told, the entry expires, and the others can lift our halts themselves.
	_ = connect(ctx, link.Server, func(ctx context.Context, c *conn) error {
		b := &board{keeper: &keeper{Office: d.Office}, conn: c, halts: map[haltKey]halt{}}
		_, err := watch(ctx, c.halts, b.noteHalt)
		return cmp.Or(err, b.syncHalts(ctx), c.agents.Delete(ctx, c.host))
	})
	return link.Server, nil
}

// Share opens a scope, by default the caller's, to mail from other hosts, or closes it. It returns the scope's name.
func Share(d *delivery.Desk, name string, on bool) (string, error) {
	link, err := team.GetLink(d.DB)
	if err = cmp.Or(needPerson(d), err); err != nil {
		return "", err
	}
	if link.Host == "" {
		return "", fault.Refuse("this host has joined no relay").Try("run `handoff relay join URL --creds FILE`")
	}
	if name = cmp.Or(name, d.Scope); name == "" {
		return "", d.NeedScope()
	}
	err = d.DB.Write(func(tx store.Q) error {
		scope, err := team.EnsureScope(tx, name, "")
		if name = scope.Name; err != nil {
			return err
		}
		return team.SetShared(tx, name, on)
	})
	return name, err
}

// Status is how the relay stands. Its JSON is a promise: fields are only ever added.
type Status struct {
	team.Server
	Connected bool            `json:"connected"`
	Problem   string          `json:"problem"`
	Shared    []string        `json:"shared"`
	Hosts     []team.Host     `json:"hosts"`
	Outbox    int             `json:"outbox"`    // mail that the server does not have yet
	OnServer  int             `json:"on_server"` // mail that waits there for its host
	Dead      []*mail.Message `json:"dead"`
	SetAside  []Aside         `json:"set_aside"`
}

// Aside is input from another host that was refused or made no sense.
type Aside struct {
	Host   string    `json:"host"`
	At     mail.Time `json:"at"`
	Reason string    `json:"reason"`
	Start  string    `json:"start"`
}

// Report reads the status from the store alone.
func Report(ctx context.Context, d *delivery.Desk) (s Status, err error) {
	link, linkErr := team.GetLink(d.DB)
	shares, sharesErr := team.Shares(d.DB)
	s = Status{Server: link.Server, Connected: link.Up, Problem: link.Problem, Shared: []string{}}
	for _, share := range shares {
		s.Shared = append(s.Shared, share.Scope)
	}
	if err = cmp.Or(linkErr, sharesErr); err == nil {
		s.Hosts, err = team.Hosts(d.DB, "")
	}
	if err == nil {
		s.Outbox, s.OnServer, err = mail.Underway(d.DB)
	}
	if err == nil {
		s.Dead, err = mail.DeadLetters(d.DB)
	}
	for i := 0; i < len(s.Dead) && err == nil; i++ {
		s.Dead[i], err = d.Show(ctx, s.Dead[i].ID)
	}
	if err != nil {
		return s, err
	}
	s.SetAside, err = store.All(d.DB, func(rows *sql.Rows) (a Aside, err error) {
		var at int64
		err = rows.Scan(&a.Host, &at, &a.Reason, &a.Start)
		a.At.Time = time.UnixMilli(at)
		return a, err
	}, "SELECT host, at, reason, start FROM set_aside ORDER BY n")
	return s, err
}
