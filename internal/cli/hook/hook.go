// Package hook is the door through which a client's hooks call handoff.
package hook

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"time"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/core/delivery"
	"handoff/internal/platform/files"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/config"
	"handoff/internal/storage/daemon"
	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
)

const (
	maxInput = 64 << 20
	// lockTime is how long a hook makes its client wait for the store.
	lockTime = 5 * time.Second
)

// Main runs `handoff hook CLIENT [EVENT]`. Whatever goes wrong is logged and exits 0, since to a client 2 means "block".
func Main(args []string) (exit int) {
	h, err := home.Find()
	if err != nil {
		return 0
	}
	defer func() {
		if failure := recover(); failure != nil {
			record(h, fmt.Errorf("panic: %v\n%s", failure, debug.Stack()))
			exit = 0
		}
	}()
	out, err := run(h, append(args, "", ""))
	if err != nil && !errors.Is(err, store.ErrAbsent) {
		record(h, err)
	}
	_, _ = os.Stdout.Write(out.Stdout)
	_, _ = os.Stderr.Write(out.Stderr)
	return out.Exit
}

func run(h home.Home, args []string) (out client.Output, err error) {
	payload, err := io.ReadAll(io.LimitReader(os.Stdin, maxInput))
	if err != nil {
		return out, err
	}
	if len(payload) == 0 {
		return out, nil // the client ended before it wrote the event
	}
	env, c := proc.Env(os.Environ()), clients.Named(args[0])
	e, err := c.Event(args[1], payload, env)
	if err != nil || e.Guest || e.Kind == 0 {
		return e.ToGuest, err
	}
	follow(h, c, e)
	// The store cannot say whose session this is, but one that we launched has a spool.
	defer func() {
		if store.IsDamage(err) && env.Get(home.SpoolVar) != "" && e.Kind == client.Prompted && len(out.Stdout) == 0 {
			out = c.Answer(e, client.Answer{Notice: "handoff: its store is damaged, so no mail flows. Run `handoff repair`."})
		}
	}()
	db, err := store.Peek(h, lockTime)
	if err != nil {
		return out, err
	}
	defer db.Close()
	o := &delivery.Service{Home: h, DB: db}
	from := delivery.Origin{Client: c, Process: proc.NonShellParent(), Env: env}
	a, err := o.AgentForEvent(e, from)
	if a == nil {
		if err == nil {
			out, err = greetStranger(o, c, e)
		}
		return out, err
	}
	answer, err := o.OnEvent(context.Background(), a, e, from, riders()...)
	if answer.Session.ID != "" {
		out = c.Answer(e, answer)
	}
	if e.Kind == client.Ended {
		return out, err
	}
	return out, errors.Join(err, daemon.Ensure(h))
}

func record(h home.Home, failure error) {
	path := h.Path("hook.log")
	files.Rotate(path, config.LogLimit())
	if f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err == nil {
		defer f.Close()
		fmt.Fprintln(f, time.Now().Format(time.DateTime), failure)
	}
}
