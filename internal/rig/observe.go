package rig

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Observe watches a running process for a while: the share of a core that it used
// meanwhile, and the most memory that it has ever held.
func (w *World) Observe(pid int, period time.Duration) (cpuPercent, peakMB float64) {
	w.T.Helper()
	dir := fmt.Sprintf("/proc/%d", pid)
	_, err := os.Stat("/proc/self/schedstat")
	Need(w.T, err == nil, "measuring a running process needs Linux's /proc")
	number := func(path, after string) (n float64) {
		text, err := os.ReadFile(path)
		if err == nil {
			_, rest, _ := strings.Cut(string(text), after)
			_, err = fmt.Sscan(rest, &n)
		}
		w.must(err)
		return n
	}
	cpu := func() (total float64) {
		threads, _ := filepath.Glob(dir + "/task/*/schedstat")
		for _, path := range threads {
			total += number(path, "")
		}
		return total
	}
	before, start := cpu(), time.Now()
	time.Sleep(period)
	return 100 * (cpu() - before) / float64(time.Since(start)), number(dir+"/status", "VmHWM:") * 1024 / 1e6
}
