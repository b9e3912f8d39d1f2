package rig

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

var ports atomic.Int32

// FreeAddress returns a loopback address below the ports that the system hands out, so that it stays free while its server is down.
func FreeAddress(t testing.TB) string {
	for range 1000 {
		address := fmt.Sprintf("127.0.0.1:%d", 20000+ports.Add(1))
		if l, err := net.Listen("tcp", address); err == nil && l.Close() == nil {
			return address
		}
	}
	t.Fatal("no free port")
	return ""
}

// A Nats is a real nats-server on loopback.
type Nats struct {
	Address string

	w       *World
	config  string
	process *Process
}

// Nats starts a server whose config listens on address.
func (w *World) Nats(config, address string) *Nats {
	w.T.Helper()
	n := &Nats{Address: address, w: w, config: w.Path(config)}
	n.Start()
	w.T.Cleanup(func() {
		if w.T.Failed() {
			w.T.Logf("nats-server at %s:\n%s", address, tail(n.process.Stderr(), 3000))
		}
	})
	return n
}

// Start starts the server again, and waits until it listens.
func (n *Nats) Start() {
	n.w.T.Helper()
	n.process = n.w.Start(Cmd{Args: []string{Tool(n.w.T, "nats-server"), "-c", n.config}})
	n.w.Eventually("nats-server is ready", func() bool { return strings.Contains(n.process.Stderr(), "Server is ready") || n.process.Done() })
	if n.process.Done() {
		n.w.T.Fatal(n.process.Wait())
	}
}

// Kill ends the server as a crash would.
func (n *Nats) Kill() {
	n.process.Signal(os.Kill)
	n.process.Wait()
}

// A Line is a TCP proxy to a server, which a test can cut.
type Line struct {
	Address string

	mu   sync.Mutex
	cut  bool
	open []net.Conn
}

// NewLine listens on loopback until the test ends.
func NewLine(t testing.TB, server string) *Line {
	line := &Line{Address: FreeAddress(t)}
	l, err := net.Listen("tcp", line.Address)
	if err != nil {
		t.Fatal(err)
	}
	go func() {
		for near, err := l.Accept(); err == nil; near, err = l.Accept() {
			line.carry(t, near, server)
		}
	}()
	t.Cleanup(func() { _ = l.Close() })
	return line
}

func (l *Line) carry(t testing.TB, near net.Conn, server string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.cut {
		if far, err := net.Dial("tcp", server); err == nil {
			l.open = append(l.open, near, far)
			go pass(t.Context(), near, far)
			go pass(t.Context(), far, near)
			return
		}
	}
	_ = near.Close()
}

func pass(ctx context.Context, to, from net.Conn) {
	if _, err := io.Copy(to, from); errors.Is(err, os.ErrDeadlineExceeded) {
		<-ctx.Done()
	}
	_ = to.Close()
}

// Cut ends the line's connections for good, and takes no new ones until Mend. If it cuts silently, neither end is told.
func (l *Line) Cut(silently bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, c := range l.open {
		if silently {
			_ = c.SetDeadline(time.Now())
		} else {
			_ = c.Close()
		}
	}
	l.cut, l.open = true, nil
}

// Mend lets new connections through.
func (l *Line) Mend() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cut = false
}
