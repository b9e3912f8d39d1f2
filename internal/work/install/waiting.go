package install

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
)

// Waiting says why each unread message of any scope waits. Those that wait together make one finding.
func Waiting(ctx context.Context, o *delivery.Service) (found []Finding, err error) {
	d := &delivery.Request{Service: o, Caller: delivery.Caller{Kind: delivery.KindPerson}}
	status, err := d.Status(ctx, struct{}{}) // which brings every agent's state up to date
	if err != nil {
		return nil, err
	}
	stuck, err := mail.Stuck(o.DB)
	if err != nil {
		return nil, err
	}
	for _, m := range stuck {
		f, err := explain(ctx, d, m.ID)
		if err != nil {
			return nil, err
		}
		at := slices.IndexFunc(found, func(other Finding) bool { return other.Text == f.Text && other.Fix == f.Fix })
		if at < 0 {
			at, found = len(found), append(found, f)
		}
		found[at].Messages = append(found[at].Messages, m.ID)
	}
	if len(found) == 0 {
		found = append(found, Finding{Check: "mail", Status: OK, Text: "none is waiting"})
	}
	stalled, err := stalls(o)
	if err != nil {
		return nil, err
	}
	found = append(found, stalled...)
	if !status.Armed {
		found = append(found, Finding{Check: "switches", Status: Warn, Text: "handoff is off", Fix: "handoff on"})
	}
	for _, scope := range slices.Sorted(maps.Keys(status.Halts)) {
		found = append(found, Finding{Check: "switches", Status: Warn, Text: scope + " is halted: " + plain.Line(status.Halts[scope], 120), Fix: "handoff resume --scope " + scope})
	}
	return found, nil
}

func explain(ctx context.Context, d *delivery.Request, id string) (Finding, error) {
	m, err := d.Show(ctx, id)
	if err != nil {
		return Finding{}, err
	}
	a, err := team.Get(d.DB, m.Scope, m.To)
	f, why, scope := Finding{Check: "mail", Status: Warn}, m.Held, " --scope "+m.Scope
	switch {
	case m.State == mail.Dead:
		why, f.Fix = "it could not be handed over", "handoff retry "+m.ID
	case m.To == team.User:
		f.Status, why, f.Fix = OK, "it is for you", "handoff inbox"+scope
	case why == "":
		f.Status, why = OK, "it is on its way"
	case d.Home.Halted(m.Scope) != "":
		f.Fix = "handoff resume" + scope
	case !d.Home.Armed():
		f.Fix = "handoff on"
	case mail.Host(m.To) != "":
		f.Fix = "handoff relay status"
	case a == nil:
		f.Fix = "handoff run " + m.To + "=claude" + scope + "  # or read it yourself: handoff inbox " + m.To + scope
	case a.Client == delivery.ToolsOnly:
		f.Fix = "handoff inbox " + m.To + scope + " --peek  # it gets its mail by calling the tools claim and inbox"
	case d.Stall(a, "").Fix != "":
		f.Fix = d.Stall(a, "").Fix
	case !a.Alive(time.Now()):
		f.Fix = "handoff run " + plain.Shell(m.To+"="+cmp.Or(a.Session.GivenName, a.Client, "claude")) + scope
	case strings.Contains(why, "--accept-mail"):
		f.Fix = "handoff claim " + m.To + " --accept-mail  # inside that session"
	case strings.HasPrefix(why, "silent"), strings.HasPrefix(why, "busy"), a.State == team.Limited && !a.Limit.At.IsZero():
		f.Status = OK
	default:
		f.Fix = "handoff focus " + m.To + scope
	}
	f.Text = fmt.Sprintf("to %s/%s: %s", m.Scope, m.To, why)
	return f, err
}

// Ping sends a running agent a note, and waits for the proof that its model has it.
func Ping(ctx context.Context, d *delivery.Request, name string) error {
	m, err := d.Send(ctx, delivery.Draft{To: name, Label: "doctor", Body: "This is a test of delivery. It needs no answer and no action."})
	if err != nil {
		return err
	}
	waited, err := d.Wait(ctx, delivery.WaitOptions{ID: m.ID, State: mail.Read, Timeout: delivery.DefaultWait})
	if err != nil || waited.Early == "" {
		return err
	}
	return fault.Refuse("the note to %s is %s: %s", name, waited.Message.State, cmp.Or(waited.Message.Held, waited.Early)).WithHint("handoff focus %s", name)
}
