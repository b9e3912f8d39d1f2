package relay

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"slices"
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
	// serverTimeout is how long each answer of the server may take.
	serverTimeout = 5 * time.Second
	// hostExpiry is how long a host that has gone silent still counts as online.
	hostExpiry = 45 * time.Second
)

var errDenied = errors.New("the relay server does not let this host write there")

// conn is one connection to the server. It never reconnects: whatever goes wrong ends its context,
// and a new connection starts again from what the store holds.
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

// causeOr returns why ctx has ended, which says more than the error that this caused, or else err.
func causeOr(ctx context.Context, err error) error {
	if cause := context.Cause(ctx); cause != nil {
		return cause
	}
	return err
}

// connect runs work on a connection, in a context that ends with it. It returns the first thing that went wrong, as a refusal.
func connect(ctx context.Context, s team.Server, work func(context.Context, *conn) error) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	c := &conn{host: s.Host, fail: fail}
	if err := c.dial(s); err != nil {
		return explain(s, causeOr(ctx, err))
	}
	defer c.nc.Close()
	stopClosing := context.AfterFunc(ctx, c.nc.Close)
	defer stopClosing()
	if err := c.openStreams(ctx); err != nil {
		return explain(s, causeOr(ctx, err))
	}
	if err := work(ctx, c); err != nil {
		return explain(s, causeOr(ctx, err))
	}
	return nil
}

func (c *conn) dial(s team.Server) error {
	offLoopback, err := checkURLs(s)
	if err != nil {
		return err
	}
	creds, err := readCreds(s.Creds)
	if err != nil {
		return err
	}
	authorities, err := trustedAuthorities(s, creds)
	if err != nil {
		return err
	}
	options := append(creds.options(),
		nats.Name("handoff "+s.Host),
		nats.NoReconnect(),
		nats.IgnoreDiscoveredServers(), // Servers that a cluster tells of have not passed checkURLs.
		nats.Timeout(serverTimeout),
		nats.PingInterval(hostExpiry/3),
		nats.CustomInboxPrefix(inbox(s.Host)),
		nats.ErrorHandler(c.onError),
		nats.ClosedHandler(c.onClosed),
	)
	if offLoopback || authorities != nil {
		options = append(options, nats.Secure(&tls.Config{MinVersion: tls.VersionTLS12, RootCAs: authorities}))
	}
	if c.nc, err = nats.Connect(s.URL, options...); err != nil {
		return err
	}
	if offLoopback && !c.nc.AuthRequired() {
		c.nc.Close()
		return fault.Refuse("the relay server is off loopback and lets anybody in").
			WithHint("give it a user for each host, as `handoff relay init` does")
	}
	c.js, err = jetstream.New(c.nc, jetstream.WithDefaultTimeout(serverTimeout))
	return err
}

// trustedAuthorities returns the certificates of --ca, or else those of the credentials. With neither it returns nil,
// which stands for the system's.
func trustedAuthorities(s team.Server, creds credentials) (*x509.CertPool, error) {
	certificates, path := creds.certificates, s.Creds
	if s.CA != "" {
		text, err := files.ReadText(s.CA)
		if err != nil {
			return nil, fault.Refuse("cannot read the certificate: %w", err).WithHint("give --ca a PEM file")
		}
		certificates, path = text, s.CA
	} else if certificates == "" {
		return nil, nil
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM([]byte(certificates)) {
		return nil, fault.Refuse("%s holds no valid certificate", path).WithHint("copy it from the server again")
	}
	return pool, nil
}

func (c *conn) onClosed(nc *nats.Conn) {
	err := nc.LastError()
	if err == nil {
		err = nats.ErrConnectionClosed
	}
	c.fail(err)
}

func (c *conn) onError(_ *nats.Conn, _ *nats.Subscription, err error) {
	w := c.writing.Load()
	switch {
	case w != nil && errors.Is(err, nats.ErrPermissionViolation) && strings.Contains(err.Error(), `"`+w.subject+`"`):
		w.deny(errDenied)
	case errors.Is(err, nats.ErrConsumerNotActive): // A bucket's watcher mends this by itself.
	default:
		c.fail(err)
	}
}

// publish returns once the server has stored data. It allows for a line as slow as 32 KiB a second.
func (c *conn) publish(ctx context.Context, subject string, data []byte) error {
	const slowestBytesPerSecond = 32 << 10
	ctx, deny := context.WithCancelCause(ctx)
	defer deny(nil)
	c.writing.Store(&write{subject: subject, deny: deny})
	defer c.writing.Store(nil)
	ctx, cancel := context.WithTimeout(ctx, serverTimeout+time.Duration(len(data)/slowestBytesPerSecond)*time.Second)
	defer cancel()
	if _, err := c.js.Publish(ctx, subject, data); err != nil {
		return causeOr(ctx, err)
	}
	return nil
}

// explain turns what ended a connection into a refusal that says what to do.
func explain(s team.Server, err error) error {
	isAny := func(targets ...error) bool {
		return slices.ContainsFunc(targets, func(target error) bool { return errors.Is(err, target) })
	}
	_, isRefusal := errors.AsType[*fault.Error](err)
	_, isBadCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	_, isServersAnswer := errors.AsType[*jetstream.APIError](err)
	switch {
	case isRefusal:
		return err
	case isAny(nats.ErrAuthorization, nats.ErrAuthExpired, nats.ErrAuthRevoked, nats.ErrNkeysNotSupported):
		return fault.Refuse("the relay server refuses this host's credentials").
			WithHint("give --creds the file that was made for this host on that server")
	case isAny(nats.ErrPermissionViolation, errDenied):
		return fault.Refuse("the relay server does not let these credentials act as host %s (%w)", s.Host, err).
			WithHint("give --host the name that they were made for")
	case isBadCertificate:
		return fault.Refuse("the relay server's certificate is not trusted: %w", err).
			WithHint("use the name that it was made for, and give its authority with --ca FILE")
	case isAny(nats.ErrNoResponders, jetstream.ErrJetStreamNotEnabled, jetstream.ErrJetStreamNotEnabledForAccount):
		return fault.Refuse("JetStream does not answer on the relay server").
			WithHint("start the server with JetStream on, as `handoff relay init` sets it up")
	case isServersAnswer:
		return fault.Refuse("the relay server refuses: %w", err).
			WithHint("see the server's log, its free disk space, and the account's limits")
	}
	return fault.Refuse("no link to %s: %w", s.URL, err).WithHint("see that nats-server runs there, and that its port is open")
}
