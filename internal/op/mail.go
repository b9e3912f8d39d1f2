package op

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/storage/project"
	"handoff/internal/work/overview"
)

func mailRows() []Row {
	return []Row{Send, Wait, Done, Retry, Show, Inbox, Confirm, Log, OpenThread, Status, CheckBodyFile}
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
	Check: func(in delivery.WaitOptions) error { return CheckWaitState(in.State) },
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

// Log lists mail and the events of tasks, or waits for more of them.
var Log = Op[overview.LogOptions, overview.LogResult]{
	Name: "log", Who: Everyone, Needs: NeedsCourier, Spool: true, Check: overview.CheckLog, Do: overview.Log,
}

// OpenThread returns a message's thread. If the caller is the person, what it holds for them is then read.
var OpenThread = Op[mail.Message, []*mail.Message]{
	Name: "open thread", Who: Everyone, Needs: NeedsTeam,
	Do: func(_ context.Context, r *delivery.Request, m mail.Message) ([]*mail.Message, error) {
		return r.OpenThread(&m)
	},
}

// Status looks at every agent afresh.
var Status = Op[None, delivery.Status]{
	Name: "status", Who: Everyone, Needs: NeedsCourier, Spool: true,
	Do: func(ctx context.Context, r *delivery.Request, in None) (delivery.Status, error) {
		return r.Status(ctx, in)
	},
}

// CheckBodyFile refuses a model a file outside its lane, since its client runs our commands without asking.
var CheckBodyFile = Op[string, None]{Name: "check body file", Who: Everyone, Needs: NeedsCourier, Do: checkBodyFile}

func checkBodyFile(_ context.Context, r *delivery.Request, path string) (None, error) {
	if r.IsPerson() {
		return None{}, nil
	}
	laneDir := project.Root(r.Dir)
	if r.Agent != nil {
		laneDir = delivery.LaneDir(r.Agent)
	}
	if !files.Within(laneDir, fileAt(r.Dir, path)) {
		return None{}, fault.Refuse("%s is outside your lane %s", path, laneDir).WithHint("give the text on standard input instead")
	}
	return None{}, nil
}

// ReadBodyFile reads the text of a message from a file, if the caller may. Inside a sandbox, the sandbox decides that.
func ReadBodyFile(ctx context.Context, e *Entry, path string) (string, error) {
	if e.Spool() == "" {
		if _, err := Run(ctx, e, CheckBodyFile, path); err != nil {
			return "", err
		}
	}
	f, err := os.Open(path)
	if err != nil {
		return "", fault.Refuse("cannot read --file: %w", err).WithHint("check the path")
	}
	defer f.Close()
	return mail.ReadBody(f)
}

// fileAt returns the file that opening path from dir would reach. The path is not cleaned first, since the system
// takes ".." after a link to mean the parent of that link's target.
func fileAt(dir, path string) string {
	if !filepath.IsAbs(path) {
		path = dir + string(filepath.Separator) + path
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// CheckWaitState refuses a state that a message never reaches on its way to done.
func CheckWaitState(state mail.State) error {
	if !mail.Done.Reached(state) {
		return fault.Refuse("cannot wait for the state %q", state).WithHint("use sent, delivered, read or done")
	}
	return nil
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
