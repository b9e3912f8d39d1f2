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

// JoinResult is a server that has let this host in.
type JoinResult struct {
	team.Server
	Shared    []string `json:"shared"`    // These scopes are still shared from an earlier join of the same server.
	Unguarded bool     `json:"unguarded"` // The server lets this host write under other names too.
}

// Join tries a server and, if it takes this host, records it for the courier.
func Join(ctx context.Context, req *delivery.Request, given team.Server) (JoinResult, error) {
	server, err := completeServer(given, req.Dir)
	if err != nil {
		return JoinResult{}, err
	}
	before, err := team.GetLink(req.DB)
	if err != nil {
		return JoinResult{}, err
	}
	shared, err := sharedScopes(req.DB)
	if err != nil {
		return JoinResult{}, err
	}
	result := JoinResult{Server: server, Shared: shared}
	err = connect(ctx, server, func(ctx context.Context, c *conn) (err error) {
		isAnotherServer := before.URL != server.URL && before.Stream != c.identity()
		if isAnotherServer && len(shared) > 0 {
			return fault.Refuse("this host has joined %s, and what it shares there (%s) would be open to the hosts of another server",
				before.URL, strings.Join(shared, ", ")).WithHint("run `handoff relay leave` first")
		}
		result.Unguarded, err = probe(ctx, req.Service, c)
		return err
	})
	if err != nil {
		return JoinResult{}, err
	}
	if server == before.Server {
		return result, nil
	}
	return result, team.Join(req.DB, server)
}

// probe tries all that the courier will need of a server, and reports whether it also lets this host write under another name.
func probe(ctx context.Context, service *delivery.Service, c *conn) (unguarded bool, err error) {
	if _, err := (&worker{Service: service}).readBuckets(ctx, c); err != nil {
		return false, err
	}
	if _, err := c.consumer(ctx); err != nil {
		return false, err
	}
	if err := c.publish(ctx, subject(c.host, c.host), nil); err != nil {
		return false, err
	}
	err = c.publish(ctx, subject(c.host, "-"), nil) // No host can be named "-".
	if errors.Is(err, errDenied) {
		return false, nil
	}
	return err == nil, err
}

// completeServer makes the paths absolute, since the courier works elsewhere than in dir, and names the host:
// as given, else as the credentials do, else as the machine is named.
func completeServer(s team.Server, dir string) (team.Server, error) {
	s.URL = strings.Join(strings.Fields(s.URL), "")
	if _, err := checkURLs(s); err != nil {
		return s, err
	}
	if s.Creds != "" {
		s.Creds = absolute(dir, s.Creds)
	}
	if s.CA != "" {
		s.CA = absolute(dir, s.CA)
	}
	creds, err := readCreds(s.Creds)
	if err != nil {
		return s, err
	}
	if team.CheckName("host", creds.host) != nil {
		creds.host = ""
	}
	machine, _ := os.Hostname() // Without any name, the check below refuses.
	machine, _, _ = strings.Cut(machine, ".")
	s.Host = strings.ToLower(cmp.Or(s.Host, creds.host, team.SanitizeName(machine)))
	return s, team.CheckName("host", s.Host)
}

func absolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// Leave forgets the server and what was shared, and returns the server that was joined, if any. Mail is kept, here and there.
func Leave(ctx context.Context, req *delivery.Request, _ struct{}) (team.Server, error) {
	link, err := team.GetLink(req.DB)
	if err != nil || link.Host == "" {
		return team.Server{}, err
	}
	if err := team.Leave(req.DB); err != nil {
		return team.Server{}, err
	}
	// If the server cannot be told, this host's entry expires, and the others can lift its halts themselves.
	_ = connect(ctx, link.Server, func(ctx context.Context, c *conn) error {
		b, err := (&worker{Service: req.Service}).readBuckets(ctx, c)
		if err != nil {
			return err
		}
		_ = b.syncHalts(ctx)
		return c.agents.Delete(ctx, c.host)
	})
	return link.Server, nil
}

// ShareOptions say which scope to open to mail from other hosts, or to close.
type ShareOptions struct {
	Scope string // It defaults to the caller's.
	Off   bool
}

// Share opens or closes a scope, and returns its name.
func Share(_ context.Context, req *delivery.Request, options ShareOptions) (string, error) {
	link, err := team.GetLink(req.DB)
	if err != nil {
		return "", err
	}
	if link.Host == "" {
		return "", fault.Refuse("this host has joined no relay").WithHint("run `handoff relay join URL --creds FILE`")
	}
	name := cmp.Or(options.Scope, req.Scope)
	if name == "" {
		return "", req.RequireScope()
	}
	var scope team.Scope
	err = req.DB.Write(func(tx store.Q) (err error) {
		if scope, err = team.EnsureScope(tx, name, ""); err != nil {
			return err
		}
		return team.SetShared(tx, scope.Name, !options.Off)
	})
	return scope.Name, err
}
