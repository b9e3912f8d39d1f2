package hook

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"handoff/internal/brief/export"
	"handoff/internal/client"
	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/platform/git"
	"handoff/internal/platform/plain"
)

// recallDecisions names the decisions that stand, the latest first, to a session that begins or was compacted.
func recallDecisions(_ context.Context, _ *delivery.Service, a *team.Agent, e client.Event, room int) (string, error) {
	const mostBytes, lastLineBytes = 2000, 60
	if e.Kind != client.Started {
		return "", nil
	}
	dir := cmp.Or(e.Dir, a.Session.Dir)
	worktree, _ := git.Find(dir)
	active, _ := export.Decisions(cmp.Or(worktree.Root, dir))
	if len(active) == 0 {
		return "", nil
	}
	text := "These decisions of the project stand (handoff decisions show ID prints one whole):"
	for i, d := range slices.Backward(active) {
		line := fmt.Sprintf("\n- %s: %q", plain.Line(d.ID, 40), plain.Line(d.Title, 200))
		if len(text)+len(line)+lastLineBytes > min(room, mostBytes) {
			return text + fmt.Sprintf("\n- and %d more: see handoff decisions", i+1), nil
		}
		text += line
	}
	return text, nil
}
