package workspace

import (
	"context"
	"slices"
	"strings"

	"handoff/internal/core/delivery"
	"handoff/internal/platform/fault"
	"handoff/internal/storage/store"
)

// tiled is tmux's name for the default layout.
const tiled = "tiled"

// Layouts lists the styles that Arrange takes.
func Layouts() []string {
	return []string{"grid", tiled, "horizontal", "vertical", "main-horizontal", "main-vertical"}
}

// tmuxLayout returns tmux's name for a style.
func tmuxLayout(style string) string {
	switch style {
	case "grid":
		return tiled
	case "horizontal", "vertical":
		return "even-" + style
	}
	return style
}

// ArrangeOptions say which session gets which layout.
type ArrangeOptions struct{ Session, Style string }

// Arrange lays the scope's window out, now and whenever a pane is added or restored.
func Arrange(ctx context.Context, r *delivery.Request, opts ArrangeOptions) error {
	if !slices.Contains(Layouts(), opts.Style) {
		return fault.Refuse("unknown layout %q", opts.Style).Coded("E602").WithHint("use one of %s", strings.Join(Layouts(), ", "))
	}
	s, err := existingSession(ctx, r, opts.Session)
	if err != nil {
		return err
	}
	server, inTmux := s.tmuxServer()
	if !inTmux {
		return fault.Refuse("iTerm2 lets no script arrange its panes").WithHint("use its menu: Window > Arrange Split Panes Evenly")
	}
	layout := tmuxLayout(opts.Style)
	if err := server.Arrange(ctx, s.anchor(), layout); err != nil {
		return err
	}
	return r.DB.Write(func(tx store.Q) error { return layoutOf(s.scope.Name).set(tx, layout) })
}
