package workspace

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/files"
	"handoff/internal/storage/store"
)

// Restore is Start for the named agents, or all, each in the conversation and the mode that it last had.
func Restore(ctx context.Context, d *delivery.Request, names []string, t StartOptions) (StartResult, error) {
	scope, err := EnsureScope(d, t.Dir)
	if err != nil {
		return StartResult{}, err
	}
	if t.Restoring = true; scope.Root != "" && files.Exists(scope.Root) {
		t.Dir = scope.Root
		if !t.DryRun {
			if err := catchUpWithMoves(ctx, d.Service, scope); err != nil {
				return StartResult{}, err
			}
		}
	}
	for _, name := range names {
		t.Members = append(t.Members, Member{Name: name})
	}
	return Start(ctx, d, t)
}

// resume has a member go on with its agent's session. A first prompt among its arguments is not given again.
func resume(ctx context.Context, m *Member, a *team.Agent) {
	id, transcript := a.Session.StoredAs()
	if h, ok := clients.Named(a.Client).(client.TranscriptReader); ok {
		m.Args = withoutGoal(h.FreshArgs(m.Args), h, transcript)
	}
	m.Mode = delivery.ModeOf(ctx, a)
	// A client refuses to resume a session that it has not yet written down.
	written := transcript == "" || files.Exists(transcript)
	if id != "" && written {
		m.Resume = id
	}
}

// withoutGoal drops a last argument that was the session's first prompt. After a flag that we do not know,
// only the transcript tells a prompt from that flag's value.
func withoutGoal(args []string, reader client.TranscriptReader, path string) []string {
	last := len(args) - 1
	if last < 0 || strings.HasPrefix(args[last], "-") {
		return args
	}
	first := reader.TranscriptFormat().FirstPrompt(path)
	if first == "" || first != strings.TrimSpace(args[last]) {
		return args
	}
	return args[:last]
}

// restoreNotes says in what a restored agent differs from one that simply goes on.
func restoreNotes(m Member, a *team.Agent) (notes []string) {
	switch {
	case m.Resume != "":
	case clients.Named(a.Client).Traits().Hookless:
		notes = append(notes, "it starts afresh, since its client tells of no session; `handoff next "+a.Name+"` writes a brief for it")
	case a.CutOff || a.Turn.Running:
		notes = append(notes, "it starts afresh, since it was cut off before its conversation was on disk; give it its prompt again")
	default:
		notes = append(notes, "it starts afresh, since it has no conversation on disk")
	}
	if m.Mode.ReadOnly {
		notes = append(notes, "it may change nothing, since it was left in a planning or read-only mode")
	}
	return notes
}

// urge has the restored agents who were in the middle of something go on with it, which nothing else would prompt.
func (p *plan) urge(tx store.Q) error {
	for _, l := range p.launches {
		cutOff, err := takeCutOff(tx, l.Key)
		if err != nil {
			return fmt.Errorf("look up how %s ended: %w", l.Name, err)
		}
		if !p.Restoring {
			continue
		}
		resumed := slices.ContainsFunc(p.out.Agents, func(a StartedAgent) bool { return a.Name == l.Name && a.Resumed != "" })
		if err := tellToGoOn(tx, mail.Box(l.Key), cutOff && resumed); err != nil {
			return fmt.Errorf("tell %s to go on: %w", l.Name, err)
		}
	}
	return nil
}

// takeCutOff reports whether the agent's last session was cut off, once.
func takeCutOff(tx store.Q, key team.Key) (bool, error) {
	a, err := team.Get(tx, key.Scope, key.Name)
	if err != nil || a == nil || !a.CutOff {
		return false, err
	}
	a.CutOff = false
	return true, team.Save(tx, a)
}

func tellToGoOn(tx store.Q, box mail.Box, cutOff bool) error {
	const restored = "Your terminal ended, and you have been restored. Whatever you were running then has stopped. "
	owed, err := box.Owed(tx)
	if err != nil {
		return err
	}
	if at := slices.IndexFunc(owed, func(m *mail.Message) bool { return m.State == mail.Read }); at >= 0 {
		id := owed[at].ID
		return delivery.QueueNotice(tx, box, owed[at], restored+"Check how far you got with "+id+" (`handoff show "+id+"`) and any other open request, then finish and answer.")
	}
	if cutOff {
		return delivery.QueueNotice(tx, box, nil, restored+"Your last turn was cut off: check how far you got, and go on with it.")
	}
	return nil
}
