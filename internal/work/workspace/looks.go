package workspace

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
	"handoff/internal/storage/store"
)

// A look is a choice about panes that outlives them.
type look struct{ scope, subject, kind string }

func layoutOf(scope string) look { return look{scope, "", "layout"} }
func windowOf(scope string) look { return look{scope, "", "window"} }
func labelOf(k team.Key) look    { return look{k.Scope, k.Name, "label"} }

// or returns the choice, or the default. A choice that cannot be read is not worth a failure.
func (l look) or(q store.Q, fallback string) string {
	value, _ := store.First(q, store.Column[string], "SELECT value FROM looks WHERE scope = ? AND subject = ? AND kind = ?", l.scope, l.subject, l.kind)
	return cmp.Or(value, fallback)
}

func (l look) set(q store.Q, value string) error {
	_, err := q.Exec("REPLACE INTO looks (scope, subject, kind, value) VALUES (?, ?, ?, ?)", l.scope, l.subject, l.kind, value)
	return err
}

// SetLabel labels the pane. The label of an agent's pane is kept for its next one.
func (p Pane) SetLabel(ctx context.Context, label string) error {
	if label == "" || label[0] == '%' || label != plain.Line(label, 64) {
		return fault.Refuse("invalid label %q", plain.Line(label, 80)).WithHint("use one line of 1 to 64 characters, not starting with %%")
	}
	if err := p.mayBe(label); err != nil {
		return err
	}
	if err := p.term.Label(ctx, p.Pane, label); err != nil || p.Agent == nil {
		return err
	}
	return labelOf(p.Agent.Key()).set(p.desk.DB, label)
}

// mayBe refuses an agent's pane the label of the control shell or of a teammate, since start finds their panes by those.
func (p Pane) mayBe(label string) error {
	if p.Agent == nil {
		return nil
	}
	agents, err := team.List(p.desk.DB, p.Agent.Scope)
	if team.Same(label, team.Control) || slices.ContainsFunc(agents, func(a *team.Agent) bool {
		return a.Name != p.Agent.Name && (team.Same(label, a.Name) || team.Same(label, labelOf(a.Key()).or(p.desk.DB, "")))
	}) {
		return fault.Refuse("the label %q stands for another pane of the team", label).WithHint("choose another")
	}
	return err
}

// Relabel gives every agent's pane its label again, and returns how many there are.
func Relabel(ctx context.Context, d *delivery.Request, name string) (count int, err error) {
	s, err := existing(ctx, d, name)
	if err != nil {
		return 0, err
	}
	server, inTmux := s.server()
	for _, p := range s.panes {
		if a := AgentIn(p, s.agents); a != nil && p.Label != team.Control {
			p.Label = labelOf(a.Key()).or(d.DB, a.Name)
		}
		if p.Label == "" {
			continue
		}
		if err = s.term.Label(ctx, p.Pane, p.Label); err == nil && inTmux {
			err = server.ShowLabels(ctx, p.Pane)
		}
		if count++; err != nil {
			return 0, err
		}
	}
	return count, nil
}

// Layouts lists the styles that Arrange takes.
func Layouts() []string {
	return []string{"grid", tiled, "horizontal", "vertical", "main-horizontal", "main-vertical"}
}

// Arrange lays the scope's window out, now and whenever a pane is added or restored.
func Arrange(ctx context.Context, d *delivery.Request, name, style string) error {
	if !slices.Contains(Layouts(), style) {
		return fault.Refuse("unknown layout %q", style).Coded("E602").WithHint("use one of %s", strings.Join(Layouts(), ", "))
	}
	s, err := existing(ctx, d, name)
	if err != nil {
		return err
	}
	server, inTmux := s.server()
	if !inTmux {
		return fault.Refuse("iTerm2 lets no script arrange its panes").WithHint("use its menu: Window > Arrange Split Panes Evenly")
	}
	layout := cmp.Or(map[string]string{"grid": tiled, "horizontal": "even-horizontal", "vertical": "even-vertical"}[style], style)
	if err := server.Arrange(ctx, s.home(), layout); err != nil {
		return err
	}
	return d.DB.Write(func(tx store.Q) error { return layoutOf(s.scope.Name).set(tx, layout) })
}
