package op

import (
	"context"
	"slices"
	"strings"

	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/platform/fault"
)

func mailRows() []Row {
	return []Row{Send, Wait, Done, Retry, Show, Inbox, Confirm, Log, Status}
}

// Send sends a message, or answers one.
var Send = Op[delivery.Draft, *mail.Message]{
	Name: "send", Who: Everyone, Needs: NeedsCourier, Spool: true,
	Check: checkDraft,
	Do: func(ctx context.Context, r *delivery.Request, in delivery.Draft) (*mail.Message, error) {
		return r.Send(ctx, in)
	},
}

// Wait waits until a message is in a state, or is answered.
var Wait = Op[delivery.WaitOptions, delivery.WaitResult]{
	Name: "wait", Who: Everyone, Needs: NeedsCourier, Spool: true,
	Do: func(ctx context.Context, r *delivery.Request, in delivery.WaitOptions) (delivery.WaitResult, error) {
		return r.Wait(ctx, in)
	},
}

// Done closes a message without an answer.
var Done = Op[string, *mail.Message]{
	Name: "done", Who: Everyone, Needs: NeedsCourier, Spool: true,
	Do: func(ctx context.Context, r *delivery.Request, in string) (*mail.Message, error) {
		return r.Close(ctx, in)
	},
}

// Retry queues a message again.
var Retry = Op[string, *mail.Message]{
	Name: "retry", Who: Everyone, Needs: NeedsCourier, Spool: true,
	Do: func(ctx context.Context, r *delivery.Request, in string) (*mail.Message, error) {
		return r.Retry(ctx, in)
	},
}

// Show returns a message whole.
var Show = Op[string, *mail.Message]{
	Name: "show", Who: Everyone, Needs: NeedsCourier, Spool: true,
	Do: func(ctx context.Context, r *delivery.Request, in string) (*mail.Message, error) {
		return r.Show(ctx, in)
	},
}

// Inbox fetches unread mail, which stays unread until Confirm.
var Inbox = Op[delivery.FetchOptions, delivery.FetchResult]{
	Name: "inbox", Who: Everyone, Needs: NeedsCourier, Spool: true,
	Do: func(ctx context.Context, r *delivery.Request, in delivery.FetchOptions) (delivery.FetchResult, error) {
		return r.Inbox(ctx, in)
	},
}

// Confirm records whether fetched mail was printed.
var Confirm = Op[delivery.Receipt, None]{
	Name: "confirm", Who: Everyone, Needs: NeedsCourier, Spool: true,
	Do: func(ctx context.Context, r *delivery.Request, in delivery.Receipt) (None, error) {
		return r.Confirm(ctx, in)
	},
}

// Log lists mail, or waits for its next change.
var Log = Op[delivery.LogOptions, delivery.LogResult]{
	Name: "log", Who: Everyone, Needs: NeedsCourier, Spool: true,
	Do: func(ctx context.Context, r *delivery.Request, in delivery.LogOptions) (delivery.LogResult, error) {
		return r.Log(ctx, in)
	},
}

// Status looks at every agent afresh.
var Status = Op[None, delivery.Status]{
	Name: "status", Who: Everyone, Needs: NeedsCourier, Spool: true,
	Do: func(ctx context.Context, r *delivery.Request, in None) (delivery.Status, error) {
		return r.Status(ctx, in)
	},
}

// CheckType refuses a type of mail that a sender may not choose.
func CheckType(mailType string) error {
	if !slices.Contains(mail.Types(), mailType) {
		return fault.Refuse("unknown type %q", mailType).WithHint("use one of %s", strings.Join(mail.Types(), ", "))
	}
	return nil
}

// checkDraft checks the body before it travels, since JSON would mend bad bytes in silence.
func checkDraft(draft delivery.Draft) error {
	if draft.Type != "" {
		if err := CheckType(draft.Type); err != nil {
			return err
		}
	}
	return mail.CheckBody(draft.Body)
}
