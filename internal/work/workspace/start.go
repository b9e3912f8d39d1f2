package workspace

import (
	"context"
	"io"
	"slices"
	"strings"

	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
)

// StartOptions are what start, add and restore are asked for. With no members, they mean the scope's agents as they were last started.
type StartOptions struct {
	Members       []Member
	Dir           string
	Session       string
	Project       *lane.Project // of panes.conf, which then names the members, their lanes and the session
	Worktrees     bool          // each member gets the lane of its name
	Adding        bool          // the session must be there, and the members must not
	AcceptMail    bool
	NoConfig      bool // do not load the tmux settings that setup wrote
	DryRun        bool
	Attended      bool      // a person is about to see the panes
	Elsewhere     bool      // the caller is not in the scope, so commands for them must name it
	Width, Height int       // of the caller's terminal, or 0
	Output        io.Writer // for the lanes' set-up command
	// AskTrust, if set, asks a person about a gate or set-up command that may not run yet.
	AskTrust TrustPrompt

	restoring bool // each member goes on with its conversation, and one that cannot start stops no other
}

// StartResult is what Start did, or would do. Its JSON is a promise: fields are only ever added.
type StartResult struct {
	Scope    string              `json:"scope"`
	Terminal string              `json:"terminal"`
	Session  string              `json:"session"` // empty outside tmux
	Agents   []StartedAgent      `json:"agents"`
	Lanes    []lane.CreateResult `json:"lanes"`
	Notes    []string            `json:"notes"`

	RemarksShown bool `json:"-"` // a new control pane shows the remarks
	restored     bool
}

// StartedAgent is one agent of a StartResult.
type StartedAgent struct {
	Name    string   `json:"name"`
	Client  string   `json:"client"`
	Pane    string   `json:"pane"`
	Dir     string   `json:"dir"`
	Command string   `json:"command"`
	New     bool     `json:"new"`     // false if it was running already, or has failed
	Resumed string   `json:"resumed"` // the session that it goes on with
	Failure string   `json:"failure"` // why it is not running: restore had to leave it out, or its client exited at launch
	Notes   []string `json:"notes"`
}

// Remarks returns all that the person should be told, a sentence each.
func (s StartResult) Remarks() []string {
	var remarks []string
	for _, a := range s.Agents {
		for _, note := range append([]string{a.Failure}, a.Notes...) {
			if note != "" {
				remarks = append(remarks, a.Name+": "+note)
			}
		}
	}
	remarks = append(remarks, s.Notes...)
	for i, remark := range remarks {
		remarks[i] = plain.Text(remark) + "."
	}
	return remarks
}

// Failure returns a refusal that names the agents who are not running, or nil if all are.
func (s StartResult) Failure() error {
	var failed []string
	for _, a := range s.Agents {
		if a.Failure != "" {
			failed = append(failed, a.Name)
		}
	}
	if len(failed) == 0 {
		return nil
	}
	if s.restored {
		return fault.Refuse("not restored: %s", strings.Join(failed, ", ")).WithHint("mend that, and run `handoff restore` again")
	}
	return fault.Refuse("not started: %s", strings.Join(failed, ", ")).
		WithHint("mend that and run the command again, or forget the agent with `handoff remove %s`", failed[0])
}

// HasSession reports whether there is a tmux session to attach to. Restore opens none if all agents run in terminals of their own.
func (s StartResult) HasSession() bool {
	if s.restored && !slices.ContainsFunc(s.Agents, func(a StartedAgent) bool { return a.Pane != "" }) {
		return false
	}
	return s.Session != ""
}

// Start opens a pane for each member that is not running, and the control shell if it is missing.
// It checks everything first, and on a failure takes back what it has done.
func Start(ctx context.Context, r *delivery.Request, opts StartOptions) (StartResult, error) {
	trustNotes, err := offerTrust(r, opts)
	if err != nil {
		return StartResult{}, err
	}
	result, err := start(ctx, r, opts)
	result.Notes = append(result.Notes, trustNotes...)
	return result, err
}

func start(ctx context.Context, r *delivery.Request, opts StartOptions) (StartResult, error) {
	if !isDir(opts.Dir) {
		return StartResult{}, fault.Refuse("there is no directory %s", opts.Dir).WithHint("check --dir")
	}
	scope, err := EnsureScope(r, opts.Dir)
	if err != nil {
		return StartResult{}, err
	}
	lock, err := lockPanes(r.Home, scope.Name)
	if err != nil {
		return StartResult{}, err
	}
	defer lock.Close()
	s, err := findSession(ctx, r, scope, opts.Session)
	if err != nil {
		return StartResult{}, err
	}
	if err := s.checkCanOpen(opts.Adding); err != nil {
		return StartResult{}, err
	}
	p := newPlan(s, opts)
	if err := p.build(ctx); err != nil {
		return p.result, p.undo.rollBack(err)
	}
	nothingToRestore := opts.restoring && len(p.launches) == 0 && len(s.panes) == 0
	if opts.DryRun || nothingToRestore {
		return p.result, nil
	}
	if err := p.apply(ctx); err != nil {
		return p.result, p.undo.rollBack(err)
	}
	return p.result, nil
}
