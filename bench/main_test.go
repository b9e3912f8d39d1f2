//go:build bench

// Package bench measures handoff against baselines taken in the same run.
// A benchmark is a test, in a file of its own, that calls report.
package bench

import (
	"fmt"
	"os"
	"testing"
	"text/tabwriter"

	"handoff/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(withTable{m}) }

type withTable struct{ m *testing.M }

var table []string

func (w withTable) Run() int {
	code := w.m.Run()
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(out, "\nBENCHMARK\tOURS\tBASELINE\tRESULT\tTARGET\t")
	for _, line := range table {
		fmt.Fprintln(out, line)
	}
	_ = out.Flush()
	return code
}

// A row is one line of the table. Set at most one target; with none, it shows the ratio.
type row struct {
	name           string
	unit           string // of ours and baseline: "ms", "MB", "%"
	ours, baseline float64

	maxRatio float64 // ours is at most this many times the baseline
	maxExtra float64 // ours is at most this much more than the baseline
	max      float64 // ours is at most this
	min      float64 // ours is at least this
}

// report adds a row. A missed target is shown, and fails nothing.
func report(r row) {
	amount := func(v float64) string {
		if v >= 1000 {
			return fmt.Sprintf("%.0f %s", v, r.unit)
		}
		return fmt.Sprintf("%.4g %s", v, r.unit)
	}
	baseline, result := "-", "-"
	if r.baseline != 0 {
		baseline, result = amount(r.baseline), fmt.Sprintf("%.2fx", r.ours/r.baseline)
	}
	verdict := map[bool]string{true: "\tmet", false: "\tMISSED"}
	target := "-\t"
	switch {
	case r.maxRatio != 0:
		target = fmt.Sprintf("<= %gx", r.maxRatio) + verdict[r.ours <= r.maxRatio*r.baseline]
	case r.maxExtra != 0:
		result = fmt.Sprintf("%+.1f %s", r.ours-r.baseline, r.unit)
		target = "<= +" + amount(r.maxExtra) + verdict[r.ours-r.baseline <= r.maxExtra]
	case r.max != 0:
		target = "<= " + amount(r.max) + verdict[r.ours <= r.max]
	case r.min != 0:
		target = ">= " + amount(r.min) + verdict[r.ours >= r.min]
	}
	table = append(table, fmt.Sprintf("%s\t%s\t%s\t%s\t%s", r.name, amount(r.ours), baseline, result, target))
}
