package workspace

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/client/transcript"
	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/storage/store"
)

// RestoreOptions say which agents Restore brings back. Their Members are not used.
type RestoreOptions struct {
	StartOptions
	Names     []string // all the scope's agents, if empty
	MovedFrom string   // the absolute path that the project had, if its move was not noticed
}

// Restore is Start for agents that ran before, each in the conversation and the mode that it last had.
func Restore(ctx context.Context, r *delivery.Request, opts RestoreOptions) (StartResult, error) {
	trustNotes, err := offerTrust(r, opts.StartOptions)
	if err != nil {
		return StartResult{}, err
	}
	if opts.MovedFrom != "" {
		if opts.DryRun {
			return StartResult{}, fault.Refuse("--moved-from cannot be tried in a dry run").WithHint("leave one of the two out")
		}
		if err := adoptTeam(ctx, r, opts.MovedFrom, opts.Dir); err != nil {
			return StartResult{}, err
		}
	}
	scope, err := EnsureScope(r, opts.Dir)
	if err != nil {
		return StartResult{}, err
	}
	if scope.Root != "" && files.Exists(scope.Root) {
		opts.Dir = scope.Root
		if !opts.DryRun {
			if err := followMoves(ctx, r.Service, scope); err != nil {
				return StartResult{}, err
			}
		}
	}
	opts.restoring, opts.Members = true, nil
	for _, name := range opts.Names {
		opts.Members = append(opts.Members, Member{Name: name})
	}
	result, err := start(ctx, r, opts.StartOptions)
	result.Notes = append(result.Notes, trustNotes...)
	return result, err
}

// resuming returns the member set to go on with its agent's session. A first prompt among its arguments is not given again.
func resuming(ctx context.Context, m Member, a *team.Agent) Member {
	id, path := a.Session.StoredAs()
	if reader, ok := clients.Named(a.Client).(client.TranscriptReader); ok {
		m.Args = withoutFirstPrompt(reader.FreshArgs(m.Args), reader.TranscriptFormat(), path)
	}
	m.Mode = delivery.ModeOf(ctx, a)
	// A client refuses to resume a session that it has not yet written to disk.
	if path == "" || files.Exists(path) {
		m.Resume = id
	}
	return m
}

// withoutFirstPrompt drops a last argument that was the session's first prompt. After a flag that we do not know,
// only the transcript tells a prompt from that flag's value.
func withoutFirstPrompt(args []string, format transcript.Format, path string) []string {
	last := len(args) - 1
	if last < 0 || strings.HasPrefix(args[last], "-") {
		return args
	}
	if prompt := format.FirstPrompt(path); prompt == "" || prompt != strings.TrimSpace(args[last]) {
		return args
	}
	return args[:last]
}

// restoreNotes says how a restored agent differs from one that simply goes on.
func restoreNotes(m Member, a *team.Agent) []string {
	var notes []string
	if m.Resume == "" {
		notes = append(notes, "it starts afresh, since "+whyNotResumed(a))
	}
	if m.Mode.ReadOnly {
		notes = append(notes, "it may change nothing, since it was left in a planning or read-only mode")
	}
	return notes
}

func whyNotResumed(a *team.Agent) string {
	switch {
	case clients.Named(a.Client).Traits().Hookless:
		return "its client tells of no session; `handoff next " + a.Name + "` writes a brief for it"
	case a.CutOff || a.Turn.Running:
		return "it was cut off before its conversation was on disk; give it its prompt again"
	}
	return "it has no conversation on disk"
}

// promptInterrupted tells each restored agent that was in the middle of something to go on with it. Nothing else would prompt it.
func (p *plan) promptInterrupted(tx store.Q) error {
	for _, l := range p.launches {
		cutOff, err := takeCutOff(tx, l.Key)
		if err != nil {
			return fmt.Errorf("look up how %s ended: %w", l.Name, err)
		}
		if !p.opts.restoring {
			continue
		}
		resumed := slices.ContainsFunc(p.result.Agents, func(a StartedAgent) bool { return a.Name == l.Name && a.Resumed != "" })
		if err := tellToGoOn(tx, mail.Box(l.Key), cutOff && resumed); err != nil {
			return fmt.Errorf("tell %s to go on: %w", l.Name, err)
		}
	}
	return nil
}

// takeCutOff reports whether the agent's last session was cut off, and clears that mark.
func takeCutOff(tx store.Q, key team.Key) (bool, error) {
	a, err := team.Get(tx, key.Scope, key.Name)
	if err != nil {
		return false, err
	}
	if a == nil || !a.CutOff {
		return false, nil
	}
	a.CutOff = false
	return true, team.Save(tx, a)
}

// tellToGoOn queues a notice about the first request that the agent has read and not answered, else about a turn that was cut off.
func tellToGoOn(tx store.Q, box mail.Box, cutOff bool) error {
	const restored = "Your terminal ended, and you have been restored. Whatever you were running then has stopped. "
	unanswered, err := box.Owed(tx)
	if err != nil {
		return err
	}
	for _, m := range unanswered {
		if m.State == mail.Read {
			next := "Check how far you got with " + m.ID + " (`handoff show " + m.ID + "`) and any other open request, then finish and answer."
			return delivery.QueueNotice(tx, box, m, restored+next)
		}
	}
	if cutOff {
		return delivery.QueueNotice(tx, box, nil, restored+"Your last turn was cut off: check how far you got, and go on with it.")
	}
	return nil
}
