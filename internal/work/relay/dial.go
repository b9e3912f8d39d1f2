package relay

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
)

const (
	patience = 5 * time.Second // for each answer of the server
	// expiry is how long a host that has gone silent still counts as online.
	expiry = 45 * time.Second
)

var errDenied = errors.New("the relay server does not let this host write there")

// checkURLs reports whether any of a server's addresses is off loopback, and refuses those that are not safe to use.
func checkURLs(s team.Server) (far bool, err error) {
	for address := range strings.SplitSeq(s.URL, ",") {
		// What is refused is never quoted, since it may hold a password.
		if strings.Contains(address, "@") {
			return far, fault.Refuse("the URL holds credentials, which would show in process lists and logs").WithHint("put USER:PASSWORD in a file, and give that with --creds")
		}
		u, err := url.Parse(address)
		if err != nil || u.Hostname() == "" || u.Scheme != "nats" && u.Scheme != "tls" || strings.Trim(u.Path, "/")+u.RawQuery+u.Fragment != "" {
			return far, fault.Refuse("that is not the URL of a NATS server").WithHint("write tls://NAME:4222, or nats://127.0.0.1:4222; for a cluster, several with commas between")
		}
		if loopback(u.Hostname()) {
			continue
		}
		if far = true; u.Scheme != "tls" || s.Creds == "" {
			return far, fault.Refuse("%s is off loopback, so it needs TLS and credentials", u.Hostname()).
				WithHint("use tls://%s with --creds FILE; `handoff relay init` sets such a server up", u.Host)
		}
	}
	return far, nil
}

func loopback(name string) bool { return name == "localhost" || net.ParseIP(name).IsLoopback() }

// conn is one connection to the server. It never reconnects: whatever goes wrong ends its context, and a new one starts from the store.
type conn struct {
	nc   *nats.Conn
	js   jetstream.JetStream
	host string
	fail context.CancelCauseFunc
	// writing is the publish under way. The server answers one that it denies only through the error handler.
	writing atomic.Pointer[write]

	stream        jetstream.Stream
	agents, halts jetstream.KeyValue
	expiry        time.Duration
}

type write struct {
	subject string
	deny    context.CancelCauseFunc
}

// identity tells a server that has lost its data, or another server, from the one that was there before.
func (c *conn) identity() string { return c.stream.CachedInfo().Created.UTC().Format(time.RFC3339Nano) }

// connect runs work on a connection, in a context that ends with it. It returns the first thing that went wrong, in the user's words.
func connect(ctx context.Context, s team.Server, work func(context.Context, *conn) error) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	c := &conn{host: s.Host, fail: fail}
	err := c.dial(s)
	if err == nil {
		defer c.nc.Close()
		defer context.AfterFunc(ctx, c.nc.Close)()
		err = c.prepare(ctx)
	}
	if err == nil {
		err = work(ctx, c)
	}
	if err == nil {
		return nil
	}
	return explain(s, cmp.Or(context.Cause(ctx), err))
}

func (c *conn) dial(s team.Server) error {
	far, err := checkURLs(s)
	if err != nil {
		return err
	}
	creds, err := readCreds(s.Creds)
	if err != nil {
		return err
	}
	// Servers that a cluster tells of have not passed checkURLs.
	options := append(creds.options(), nats.Name("handoff "+s.Host), nats.NoReconnect(), nats.IgnoreDiscoveredServers(),
		nats.Timeout(patience), nats.PingInterval(expiry/3), nats.CustomInboxPrefix(inbox(s.Host)), nats.ErrorHandler(c.onError),
		nats.ClosedHandler(func(nc *nats.Conn) { c.fail(cmp.Or(nc.LastError(), nats.ErrConnectionClosed)) }))
	if s.CA != "" {
		if creds.certificates, err = files.ReadText(s.CA); err != nil {
			return fault.Refuse("cannot read the certificate: %w", err).WithHint("give --ca a PEM file")
		}
	}
	if far || s.CA+creds.certificates != "" {
		secure := &tls.Config{MinVersion: tls.VersionTLS12}
		if s.CA+creds.certificates != "" {
			if secure.RootCAs = x509.NewCertPool(); !secure.RootCAs.AppendCertsFromPEM([]byte(creds.certificates)) {
				return fault.Refuse("%s holds no valid certificate", cmp.Or(s.CA, s.Creds)).WithHint("copy it from the server again")
			}
		}
		options = append(options, nats.Secure(secure))
	}
	if c.nc, err = nats.Connect(s.URL, options...); err != nil {
		return err
	}
	if far && !c.nc.AuthRequired() {
		c.nc.Close()
		return fault.Refuse("the relay server is off loopback and lets anybody in").WithHint("give it a user for each host, as `handoff relay init` does")
	}
	c.js, err = jetstream.New(c.nc, jetstream.WithDefaultTimeout(patience))
	return err
}

func (c *conn) onError(_ *nats.Conn, _ *nats.Subscription, err error) {
	if w := c.writing.Load(); w != nil && errors.Is(err, nats.ErrPermissionViolation) && strings.Contains(err.Error(), `"`+w.subject+`"`) {
		w.deny(errDenied)
	} else if !errors.Is(err, nats.ErrConsumerNotActive) { // a watcher mends that itself
		c.fail(err)
	}
}

// publish returns once the server has stored data, which may take a while on a slow line.
func (c *conn) publish(ctx context.Context, subject string, data []byte) error {
	ctx, deny := context.WithCancelCause(ctx)
	defer deny(nil)
	c.writing.Store(&write{subject, deny})
	defer c.writing.Store(nil)
	ctx, cancel := context.WithTimeout(ctx, patience+time.Duration(len(data)/(32<<10))*time.Second)
	defer cancel()
	if _, err := c.js.Publish(ctx, subject, data); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return nil
}

func explain(s team.Server, err error) error {
	_, refusal := errors.AsType[*fault.Error](err)
	_, certificate := errors.AsType[*tls.CertificateVerificationError](err)
	_, answered := errors.AsType[*jetstream.APIError](err)
	switch {
	case refusal:
		return err
	case errors.Is(err, nats.ErrAuthorization), errors.Is(err, nats.ErrAuthExpired), errors.Is(err, nats.ErrAuthRevoked), errors.Is(err, nats.ErrNkeysNotSupported):
		return fault.Refuse("the relay server refuses this host's credentials").WithHint("give --creds the file that was made for this host on that server")
	case errors.Is(err, nats.ErrPermissionViolation), errors.Is(err, errDenied):
		return fault.Refuse("the relay server does not let these credentials act as host %s (%w)", s.Host, err).WithHint("give --host the name that they were made for")
	case certificate:
		return fault.Refuse("the relay server's certificate is not trusted: %w", err).WithHint("use the name that it was made for, and give its authority with --ca FILE")
	case errors.Is(err, nats.ErrNoResponders), errors.Is(err, jetstream.ErrJetStreamNotEnabled), errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount):
		return fault.Refuse("JetStream does not answer on the relay server").WithHint("start the server with JetStream on, as `handoff relay init` sets it up")
	case answered:
		return fault.Refuse("the relay server refuses: %w", err).WithHint("see the server's log, its free disk space, and the account's limits")
	}
	return fault.Refuse("no link to %s: %w", s.URL, err).WithHint("see that nats-server runs there, and that its port is open")
}
