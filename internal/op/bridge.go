package op

import (
	"context"
	"path/filepath"
	"time"

	"handoff/internal/brief"
	"handoff/internal/core/delivery"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/watch"
	"handoff/internal/storage/project"
	"handoff/internal/work/workspace"
)

// bridgeRows lists what `handoff bridge` asks for. No row that sends keys or shows a screen is open to the spool.
func bridgeRows() []Row {
	return []Row{Addressee, Mailbox, ResolvePane, OwnPane, ReadPane, TypeText, PressKeys, Spawn, CheckBridge, ReadContext}
}

// Addressee returns the address of the agent in a pane.
var Addressee = Op[workspace.Target, string]{
	Name: "addressee", Who: Everyone, Needs: NeedsCourier, Spool: true,
	Do: workspace.Addressee,
}

// Mailbox is Inbox for a name that need not be an agent's.
var Mailbox = Op[delivery.FetchOptions, delivery.FetchResult]{
	Name: "mailbox", Who: Everyone, Needs: NeedsCourier, Spool: true,
	Do: workspace.Mailbox,
}

// ResolvePane returns a pane's id.
var ResolvePane = Op[workspace.Target, string]{
	Name: "resolve pane", Who: Everyone, Needs: NeedsTeam,
	Do: func(ctx context.Context, r *delivery.Request, target workspace.Target) (string, error) {
		p, err := workspace.FindPane(ctx, r, target.Session, target.Name)
		return p.ID, err
	},
}

// OwnPane returns the id and the label of the caller's pane.
var OwnPane = Op[None, string]{
	Name: "own pane", Who: Everyone, Needs: NeedsTeam,
	Do: func(ctx context.Context, r *delivery.Request, _ None) (string, error) {
		p, err := workspace.OwnPane(ctx, r)
		return p.String(), err
	},
}

// ReadPaneOptions asks for a pane's last lines. Raw keeps the blanks at the ends of lines and of the screen.
type ReadPaneOptions struct {
	Pane  workspace.Target
	Lines int
	Raw   bool
}

// ReadPane returns what a pane shows, and notes that the caller has seen it.
var ReadPane = Op[ReadPaneOptions, string]{Name: "read pane", Who: Everyone, Needs: NeedsTeam, Do: readPane}

func readPane(ctx context.Context, r *delivery.Request, in ReadPaneOptions) (string, error) {
	p, err := workspace.FindPane(ctx, r, in.Pane.Session, in.Pane.Name)
	if err != nil {
		return "", err
	}
	return p.Read(ctx, in.Lines, in.Raw)
}

// RawInput is text or keys for a pane. With Guard, the caller must have read that pane within the last minute.
type RawInput struct {
	Pane  workspace.Target
	Guard bool
	Text  string   // for TypeText
	Keys  []string // for PressKeys
}

// TypeText types into a pane with no Enter, whatever the pane shows.
var TypeText = Op[RawInput, None]{
	Name: "type text", Who: Everyone, Needs: NeedsTeam,
	Do: func(ctx context.Context, r *delivery.Request, in RawInput) (None, error) {
		p, err := paneForInput(ctx, r, in)
		if err != nil {
			return None{}, err
		}
		return None{}, p.Type(ctx, in.Text)
	},
}

// PressKeys presses keys in a pane, whatever the pane shows.
var PressKeys = Op[RawInput, None]{
	Name: "press keys", Who: Everyone, Needs: NeedsTeam,
	Do: func(ctx context.Context, r *delivery.Request, in RawInput) (None, error) {
		p, err := paneForInput(ctx, r, in)
		if err != nil {
			return None{}, err
		}
		return None{}, p.Press(ctx, in.Keys)
	},
}

func paneForInput(ctx context.Context, r *delivery.Request, in RawInput) (workspace.Pane, error) {
	p, err := workspace.FindPane(ctx, r, in.Pane.Session, in.Pane.Name)
	if err != nil || !in.Guard {
		return p, err
	}
	return p, p.CheckRecentlyRead()
}

// SpawnOptions names one agent to start in the caller's directory.
type SpawnOptions struct {
	Member     string // [NAME=]CLIENT
	Session    string
	Below      bool // its pane opens below the caller's, and not to the right
	AcceptMail bool
}

// SpawnResult is the agent that was started.
type SpawnResult struct {
	Name, Pane string
	Notes      []string
}

// Spawn starts one agent beside the caller's pane.
var Spawn = Op[SpawnOptions, SpawnResult]{Name: "spawn", Who: Everyone, Needs: NeedsTeam, Do: spawn}

func spawn(ctx context.Context, r *delivery.Request, in SpawnOptions) (SpawnResult, error) {
	members, err := workspace.ParseMembers(r.Env, []string{in.Member}, r.Dir, in.AcceptMail)
	if err != nil {
		return SpawnResult{}, err
	}
	pane, notes, err := workspace.Spawn(ctx, r, members[0], in.Session, in.Below)
	return SpawnResult{Name: members[0].Name, Pane: pane.ID, Notes: notes}, err
}

// CheckBridge checks that the panes of a tmux session, by default the scope's, can be listed and read.
var CheckBridge = Op[string, []workspace.Finding]{
	Name: "check bridge", Who: Everyone, Needs: NeedsTeam,
	Do: func(ctx context.Context, r *delivery.Request, session string) ([]workspace.Finding, error) {
		return workspace.CheckBridge(ctx, r, session), nil
	},
}

// ContextResult is the project's HANDOFF.md.
type ContextResult struct {
	Path   string
	Exists bool
	Text   string
}

// ReadContext reads the project's HANDOFF.md. Given a time, it waits that long for the file to be written.
var ReadContext = Op[time.Duration, ContextResult]{Name: "read context", Who: Everyone, Do: readContext}

func readContext(ctx context.Context, r *delivery.Request, wait time.Duration) (ContextResult, error) {
	name, _ := brief.Markdown.FileName()
	path := filepath.Join(project.Root(r.Dir), name)
	if wait > 0 {
		if err := awaitFile(ctx, path, wait); err != nil {
			return ContextResult{}, err
		}
	}
	if !files.Exists(path) {
		return ContextResult{Path: path}, nil
	}
	text, err := files.ReadText(path)
	if err != nil {
		return ContextResult{}, fault.Refuse("cannot read the brief: %w", err).WithHint("write it again with `handoff export`")
	}
	return ContextResult{Path: path, Exists: true, Text: text}, nil
}

func awaitFile(ctx context.Context, path string, wait time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	changes := watch.On(ctx, filepath.Dir(path))
	for !files.Exists(path) {
		if changes.Sleep(ctx, time.Second) != nil {
			return fault.Refuse("no %s came within %s", path, wait).Exits(fault.WaitEnded).
				WithHint("have `handoff export` run there, and wait again")
		}
	}
	return nil
}
