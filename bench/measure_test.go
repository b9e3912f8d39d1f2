//go:build bench

package bench

import (
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"handoff/internal/rig"
)

// A sample is what one run cost: CPU and wall time in ms, peak memory in MB.
type sample struct{ cpu, wall, rss float64 }

func ms(d time.Duration) float64 { return d.Seconds() * 1000 }

// command returns a run of a program, which must succeed. On Linux its peak
// memory reads no lower than this process's own, which it starts as a copy of.
func command(w *rig.World, c rig.Cmd) func() sample {
	return func() sample {
		var stderr strings.Builder
		cmd := w.Command(c)
		cmd.Stderr = &stderr
		start := time.Now()
		if err := cmd.Run(); err != nil {
			w.T.Fatalf("%q: %v\n%s", c.Args, err, &stderr)
		}
		wall, state := time.Since(start), cmd.ProcessState
		return sample{cpu: ms(state.UserTime() + state.SystemTime()), wall: ms(wall), rss: float64(rig.PeakRSS(state)) / 1e6}
	}
}

// emptyProgram returns a run of a Go program that does nothing.
func emptyProgram(w *rig.World) func() sample {
	return command(w, rig.Cmd{Args: []string{rig.Build(w.T, "./bench/empty")}})
}

// courierPID returns the process id of a world's running courier.
func courierPID(w *rig.World) int {
	var courier struct{ PID int }
	w.Handoff("courier", "status", "--json").JSON(&courier)
	return courier.PID
}

// againstEmpty returns the CPU of a run, with its share of all that the courier used meanwhile, and that of an empty Go program.
func againstEmpty(w *rig.World, n int, run func() sample) (ours, empty float64) {
	baseline, courier := emptyProgram(w), courierPID(w)
	before := w.CPU(courier)
	own, other := interleave(n, run, baseline)
	return own.cpu + ms(w.CPU(courier)-before)/float64(n), other.cpu
}

// interleave runs both n times, taking turns at going first so that the
// machine's load falls on both alike, and returns their medians.
func interleave(n int, ours, baseline func() sample) (sample, sample) {
	// Or the peak of an earlier benchmark in this process would be read as that of every later child.
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)
	runs := [2]func() sample{ours, baseline}
	var samples [2][]sample
	for i := range n {
		for _, side := range []int{i % 2, 1 - i%2} {
			samples[side] = append(samples[side], runs[side]())
		}
	}
	return medians(samples[0]), medians(samples[1])
}

func medians(samples []sample) sample {
	var cpu, wall, rss []float64
	for _, s := range samples {
		cpu, wall, rss = append(cpu, s.cpu), append(wall, s.wall), append(rss, s.rss)
	}
	return sample{cpu: median(cpu), wall: median(wall), rss: median(rss)}
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
