package workspace

import (
	"context"
	"fmt"

	"handoff/internal/core/delivery"
	"handoff/internal/platform/fault"
)

// Finding is one result of Examine.
type Finding struct {
	OK   bool   `json:"ok"`
	Text string `json:"text"`
}

// CheckBridge tries what the bridge needs: the terminal, the session, its panes, the caller's own, and reading one.
func CheckBridge(ctx context.Context, d *delivery.Request, name string) (found []Finding) {
	note := func(err error, format string, args ...any) {
		text := fmt.Sprintf(format, args...)
		if err != nil {
			if text = err.Error(); fault.Of(err).Hint != "" {
				text += "; " + fault.Of(err).Hint
			}
		}
		found = append(found, Finding{OK: err == nil, Text: text})
	}
	board, err := ListPanes(ctx, d, name)
	if err != nil {
		note(err, "")
		return found
	}
	note(nil, "%s is running", board.All[0].Terminal)
	if board.named {
		note(nil, "session %s is there", name)
	} else {
		_, err = existing(ctx, d, name)
		note(err, "scope %s has its session", d.Scope)
	}
	note(nil, "panes: %d", len(board.Near))
	// Most verbs need no pane of the caller's, so a plain terminal is no fault.
	own, err := OwnPane(ctx, d)
	if err == nil {
		note(nil, "this pane is %s", own)
	} else {
		own = board.All[0]
		note(nil, "this is not a pane, so `bridge id` and `name` have none to use")
	}
	_, err = own.term.Read(ctx, own.Pane, 0)
	note(err, "pane %s can be read", own.ID)
	return found
}
