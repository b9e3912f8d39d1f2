package workspace

import (
	"context"
	"fmt"

	"handoff/internal/core/delivery"
	"handoff/internal/platform/fault"
)

// Finding is one result of CheckBridge.
type Finding struct {
	OK   bool   `json:"ok"`
	Text string `json:"text"`
}

// newFinding describes the error and its hint or, without an error, the good outcome.
func newFinding(err error, format string, args ...any) Finding {
	if err == nil {
		return Finding{OK: true, Text: fmt.Sprintf(format, args...)}
	}
	if hint := fault.Of(err).Hint; hint != "" {
		return Finding{Text: err.Error() + "; " + hint}
	}
	return Finding{Text: err.Error()}
}

// CheckBridge tries what the bridge needs: the terminal, the session, its panes, the caller's own pane, and reading one.
func CheckBridge(ctx context.Context, r *delivery.Request, sessionName string) []Finding {
	list, err := ListPanes(ctx, r, sessionName)
	if err != nil {
		return []Finding{newFinding(err, "")}
	}
	found := []Finding{newFinding(nil, "%s is running", list.All[0].Terminal)}
	if list.sessionFound {
		found = append(found, newFinding(nil, "session %s is there", sessionName))
	} else {
		_, err := existingSession(ctx, r, sessionName)
		found = append(found, newFinding(err, "team %s has its session", r.Scope))
	}
	found = append(found, newFinding(nil, "panes: %d", len(list.Near)))

	// Most verbs need no pane of the caller's, so a plain terminal is no fault.
	sample, err := OwnPane(ctx, r)
	if err != nil {
		sample = list.All[0]
		found = append(found, newFinding(nil, "this is not a pane, so `bridge id` and `name` have none to use"))
	} else {
		found = append(found, newFinding(nil, "this pane is %s", sample))
	}
	_, err = sample.term.Read(ctx, sample.Pane, 0)
	return append(found, newFinding(err, "pane %s can be read", sample.ID))
}
