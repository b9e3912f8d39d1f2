//go:build bench

package bench

import (
	"fmt"
	"strings"
	"testing"

	"handoff/internal/rig"
)

// Eight lanes of 11,000 files, with 50 uncommitted edits in each. Every lane shares ten files with the next, and half of those conflict.
func TestConflicts(t *testing.T) {
	w := rig.New(t)
	name := func(i int) string { return fmt.Sprintf("pkg%d/file%d.txt", i%200, i) }
	body := strings.Repeat("a line of text\n", 40)
	for i := range 11_000 {
		w.Write(name(i), fmt.Sprintln(i)+body)
	}
	w.Git("add", "-A")
	w.Git("-c", "gc.auto=0", "commit", "-qm", "Add many files")
	w.Git("gc", "-q")
	var statuses []func() sample
	for n := range 8 {
		dir := fmt.Sprint("~/shop_l", n)
		w.Handoff("lane", "add", fmt.Sprint("l", n)).OK()
		for i := 40 * n; i < 40*n+50; i++ {
			if edit := fmt.Sprintln("lane", n); i%2 == 0 || n%2 == 0 {
				w.Write(dir+"/"+name(i), fmt.Sprintln(i)+body+edit)
			} else {
				w.Write(dir+"/"+name(i), edit+body)
			}
		}
		statuses = append(statuses, command(w, rig.Cmd{Args: []string{"git", "status", "--porcelain"}, Dir: dir}))
	}
	if found := w.Handoff("conflicts").OK(); strings.Count(found, "conflict ") != 7 || strings.Count(found, "overlap ") != 7 {
		t.Fatalf("want 7 conflicts and 7 overlaps:\n%s", found)
	}
	ours, status := interleave(9, command(w, rig.Cmd{Args: []string{"handoff", "conflicts"}}), func() (all sample) {
		for _, status := range statuses {
			all.wall += status().wall
		}
		return all
	})
	report(row{name: "conflicts on 8 lanes, against git status in each", unit: "ms", ours: ours.wall, baseline: status.wall, maxRatio: 4})
}

// conflictsOfOneLane returns a run of `conflicts LANE` among n lanes that all edit the same line.
func conflictsOfOneLane(t *testing.T, n int) func() sample {
	w := rig.New(t)
	w.Write("list.txt", "one\n")
	w.Git("add", "-A")
	w.Git("commit", "-qm", "Add a list")
	for i := range n {
		w.Handoff("lane", "add", fmt.Sprint("l", i)).OK()
		w.Write(fmt.Sprintf("~/shop_l%d/list.txt", i), fmt.Sprintln("lane", i))
	}
	if found := w.Handoff("conflicts", "l0").OK(); strings.Count(found, "conflict ") != n-1 {
		t.Fatalf("want %d conflicts:\n%s", n-1, found)
	}
	return command(w, rig.Cmd{Args: []string{"handoff", "conflicts", "l0"}})
}

func TestConflictsOfOneLane(t *testing.T) {
	many, few := interleave(5, conflictsOfOneLane(t, 50), conflictsOfOneLane(t, 5))
	report(row{name: "conflicts LANE among 50 lanes that edit one file, against 5", unit: "ms", ours: many.wall, baseline: few.wall, maxRatio: 12})
	report(row{name: "conflicts LANE among 50 lanes, CPU", unit: "ms", ours: many.cpu, baseline: few.cpu, maxRatio: 12})
}
