package workspace

import (
	"context"

	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/platform/plain"
)

// ListOptions say which panes DescribePanes lists.
type ListOptions struct {
	Session string
	Near    bool // list only the panes of the session or the scope, if there are any
}

// PaneTable is the result of DescribePanes.
type PaneTable struct {
	Scope string // the caller's
	Rows  []PaneRow
}

// PaneRow is a pane as the lists print it. Its JSON is a promise: fields are only ever added.
type PaneRow struct {
	Pane    string     `json:"pane"`
	Address string     `json:"address"`
	Label   string     `json:"label"`
	Process string     `json:"process"`
	Scope   string     `json:"scope"`
	Agent   string     `json:"agent"`
	State   team.State `json:"state"`
	Width   int        `json:"width"`
	Height  int        `json:"height"`
	Active  bool       `json:"active"`
}

// DescribePanes lists the panes, each with the present state of its agent.
func DescribePanes(ctx context.Context, r *delivery.Request, opts ListOptions) (PaneTable, error) {
	list, err := ListPanes(ctx, r, opts.Session)
	if err != nil {
		return PaneTable{}, err
	}
	panes := list.All
	if opts.Near && len(list.Near) > 0 {
		panes = list.Near
	}
	table := PaneTable{Scope: r.Scope, Rows: []PaneRow{}}
	for _, p := range panes {
		row := PaneRow{
			Pane: p.ID, Address: plain.Text(p.Address), Label: plain.Text(p.Label), Process: plain.Text(p.Process()),
			Scope: p.Scope, Width: p.Width, Height: p.Height, Active: p.Active,
		}
		if p.Agent != nil {
			a, err := r.Observe(ctx, p.Agent)
			if err != nil {
				return PaneTable{}, err
			}
			row.Scope, row.Agent, row.State = a.Scope, a.Name, a.State
		}
		table.Rows = append(table.Rows, row)
	}
	return table, nil
}
