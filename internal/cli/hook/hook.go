// Package hook is the command that a client's hooks run. It reads the event, lets delivery follow it, and prints the answer.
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
	"handoff/internal/work/budget"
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
			logFailure(h, fmt.Errorf("panic: %v\n%s", failure, debug.Stack()))
			exit = 0
		}
	}()
	args = append(args, "", "") // Both arguments may be missing.
	out, err := run(h, clients.Named(args[0]), args[1], os.Stdin, os.Environ())
	if err != nil && !errors.Is(err, store.ErrAbsent) {
		logFailure(h, err)
	}
	_, _ = os.Stdout.Write(out.Stdout)
	_, _ = os.Stderr.Write(out.Stderr)
	return out.Exit
}

// run answers one call of a hook. Its output is to be printed even when it also returns an error.
func run(h home.Home, c client.Client, eventName string, input io.Reader, env proc.Env) (client.Output, error) {
	payload, err := io.ReadAll(io.LimitReader(input, maxInput))
	if err != nil {
		return client.Output{}, fmt.Errorf("read the hook's input: %w", err)
	}
	if len(payload) == 0 {
		return client.Output{}, nil // The client ended before it wrote the event.
	}
	e, err := c.Event(eventName, payload, env)
	if err != nil {
		return e.ToGuest, err
	}
	if out, answered, err := answerPermission(h, c, e, env); answered {
		return out, err
	}
	if err := noteClientsRefusals(h, c, e, env); err != nil {
		logFailure(h, err)
	}
	if e.Kind == 0 {
		return e.ToGuest, nil
	}
	if e.Guest {
		return answerGuest(h, e)
	}
	if err := trackWork(h, c, e, env); err != nil {
		logFailure(h, err)
	}
	out, err := answerEvent(h, c, e, env)
	// A damaged store cannot say whose session this is, but one that we launched has a spool.
	if store.IsDamage(err) && env.Get(home.SpoolVar) != "" && e.Kind == client.Prompted && len(out.Stdout) == 0 {
		out = c.Answer(e, client.Answer{Notice: "handoff: its store is damaged, so no mail flows. Run `handoff repair`."})
	}
	return out, err
}

// answerEvent does the part of a hook that needs the store.
func answerEvent(h home.Home, c client.Client, e client.Event, env proc.Env) (client.Output, error) {
	db, err := store.Peek(h, lockTime)
	if err != nil {
		return client.Output{}, err
	}
	defer db.Close()
	s := &delivery.Service{Home: h, DB: db}
	from := delivery.Origin{Client: c, Process: proc.NonShellParent(), Env: env}
	a, err := s.AgentForEvent(e, from)
	if err != nil {
		return client.Output{}, err
	}
	if a == nil && e.Kind == client.ToolsDone && budget.AnyIsSet(h) {
		if out, err := stopGuest(s, e); err != nil || len(out.Stdout) > 0 {
			return out, err
		}
	}
	if a == nil {
		return answerUnenrolled(s, c, e)
	}
	out, isStopped, budgetErr := budget.AtHook(context.Background(), s, a, e)
	if isStopped {
		return out, errors.Join(budgetErr, daemon.Ensure(h))
	}
	answer, eventErr := s.OnEvent(context.Background(), a, e, from, handlers()...)
	if answer.Session.ID != "" {
		out = c.Answer(e, answer)
	}
	if e.Kind == client.Ended {
		return out, eventErr
	}
	// The courier is started even after a failure, since it is what mends one.
	courierErr := daemon.Ensure(h)
	return out, errors.Join(budgetErr, eventErr, courierErr)
}

// logFailure appends to the hooks' log. If that cannot be written, there is nowhere else to say so.
func logFailure(h home.Home, failure error) {
	path := h.Path("hook.log")
	files.Rotate(path, config.LogLimit(h))
	if f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err == nil {
		defer f.Close()
		fmt.Fprintln(f, time.Now().Format(time.DateTime), failure)
	}
}
