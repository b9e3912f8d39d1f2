package workspace

import (
	"context"
	"slices"

	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
	"handoff/internal/storage/store"
)

// LabelOptions say which pane gets which label.
type LabelOptions struct {
	Target Target // the pane, unless Own is set
	Own    bool   // label the caller's own pane
	Label  string
}

// LabelPane labels a pane, and returns its id.
func LabelPane(ctx context.Context, r *delivery.Request, opts LabelOptions) (string, error) {
	var p Pane
	var err error
	if opts.Own {
		p, err = OwnPane(ctx, r)
	} else {
		p, err = FindPane(ctx, r, opts.Target.Session, opts.Target.Name)
	}
	if err != nil {
		return "", err
	}
	return p.ID, p.SetLabel(ctx, opts.Label)
}

// SetLabel labels the pane. The label of an agent's pane is kept for its next one.
func (p Pane) SetLabel(ctx context.Context, label string) error {
	if label == "" || label[0] == '%' || label != plain.Line(label, 64) {
		return fault.Refuse("invalid label %q", plain.Line(label, 80)).WithHint("use one line of 1 to 64 characters, not starting with %%")
	}
	if p.Agent == nil {
		return p.term.Label(ctx, p.Pane, label)
	}
	if err := checkLabelFree(p.request.DB, p.Agent, label); err != nil {
		return err
	}
	if err := p.term.Label(ctx, p.Pane, label); err != nil {
		return err
	}
	return labelOf(p.Agent.Key()).set(p.request.DB, label)
}

// checkLabelFree refuses an agent the label of the control shell or of a teammate, since Start finds their panes by those.
func checkLabelFree(q store.Q, a *team.Agent, label string) error {
	agents, err := team.List(q, a.Scope)
	if err != nil {
		return err
	}
	taken := []string{team.Control}
	for _, other := range agents {
		if other.Name != a.Name {
			taken = append(taken, other.Name, labelOf(other.Key()).get(q, ""))
		}
	}
	if slices.ContainsFunc(taken, func(other string) bool { return team.Same(other, label) }) {
		return fault.Refuse("the label %q stands for another pane of the team", label).WithHint("choose another")
	}
	return nil
}

// Relabel gives each of the session's panes its label again, and returns how many have one.
func Relabel(ctx context.Context, r *delivery.Request, sessionName string) (int, error) {
	s, err := existingSession(ctx, r, sessionName)
	if err != nil {
		return 0, err
	}
	server, inTmux := s.tmuxServer()
	count := 0
	for _, p := range s.panes {
		label := p.Label
		if a := AgentIn(p, s.agents); a != nil && label != team.Control {
			label = labelOf(a.Key()).get(r.DB, a.Name)
		}
		if label == "" {
			continue
		}
		if err := s.term.Label(ctx, p.Pane, label); err != nil {
			return 0, err
		}
		if inTmux {
			if err := server.ShowLabels(ctx, p.Pane); err != nil {
				return 0, err
			}
		}
		count++
	}
	return count, nil
}
