package relay

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/storage/store"
)

// OnlyTheUser is the refusal for an agent that would join, share or leave.
func OnlyTheUser() error {
	return fault.Refuse("only the user decides which machines may steer this team").WithHint("ask them to run this in a terminal of their own")
}

func needPerson(d *delivery.Request) error {
	if d.IsPerson() {
		return nil
	}
	return OnlyTheUser()
}

// JoinResult is a server that has let this host in.
type JoinResult struct {
	team.Server
	Shared    []string `json:"shared"`    // from an earlier join of the same server
	Unguarded bool     `json:"unguarded"` // it lets this host write under other names too
}

// Join tries a server and, if it takes this host, records it for the courier.
func Join(ctx context.Context, d *delivery.Request, s team.Server) (j JoinResult, err error) {
	if err := needPerson(d); err != nil {
		return j, err
	}
	if s, err = complete(s); err != nil {
		return j, err
	}
	before, linkErr := team.GetLink(d.DB)
	j.Server = s
	if j.Shared, err = sharedScopes(d.DB); cmp.Or(linkErr, err) != nil {
		return j, cmp.Or(linkErr, err)
	}
	err = connect(ctx, s, func(ctx context.Context, c *conn) error {
		if len(j.Shared) > 0 && before.URL != s.URL && before.Stream != c.identity() {
			return fault.Refuse("this host has joined %s, and what it shares there (%s) would be open to the hosts of another server", before.URL, strings.Join(j.Shared, ", ")).
				WithHint("run `handoff relay leave` first")
		}
		_, err := (&keeper{Service: d.Service}).read(ctx, c)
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
	s.Host = strings.ToLower(cmp.Or(s.Host, creds.host, team.SanitizeName(machine)))
	return s, cmp.Or(err, credsErr, team.CheckName("host", s.Host))
}

// Leave forgets the server and what was shared, and returns the server that was joined. Mail is kept, here and there.
func Leave(ctx context.Context, d *delivery.Request) (left team.Server, err error) {
	link, err := team.GetLink(d.DB)
	if err = cmp.Or(needPerson(d), err); err != nil || link.Host == "" {
		return left, err
	}
	if err := team.Leave(d.DB); err != nil {
		return left, err
	}
	// If the server cannot be told, the entry expires, and the others can lift our halts themselves.
	_ = connect(ctx, link.Server, func(ctx context.Context, c *conn) error {
		b, err := (&keeper{Service: d.Service}).read(ctx, c)
		if err != nil {
			return err
		}
		return cmp.Or(b.syncHalts(ctx), c.agents.Delete(ctx, c.host))
	})
	return link.Server, nil
}

// Share opens a scope, by default the caller's, to mail from other hosts, or closes it. It returns the scope's name.
func Share(d *delivery.Request, name string, on bool) (string, error) {
	link, err := team.GetLink(d.DB)
	if err = cmp.Or(needPerson(d), err); err != nil {
		return "", err
	}
	if link.Host == "" {
		return "", fault.Refuse("this host has joined no relay").WithHint("run `handoff relay join URL --creds FILE`")
	}
	if name = cmp.Or(name, d.Scope); name == "" {
		return "", d.RequireScope()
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
