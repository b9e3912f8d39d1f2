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
	before, start := w.CPU(pid), time.Now()
	time.Sleep(period)
	cpuPercent = 100 * float64(w.CPU(pid)-before) / float64(time.Since(start))
	return cpuPercent, w.numberIn(fmt.Sprintf("/proc/%d/status", pid), "VmHWM:") * 1024 / 1e6
}

// CPU returns the processor time that a running process has used so far, without its children.
func (w *World) CPU(pid int) time.Duration {
	w.T.Helper()
	_, err := os.Stat("/proc/self/schedstat")
	Need(w.T, err == nil, "measuring a running process needs Linux's /proc")
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	var total time.Duration
	for _, path := range threads {
		total += time.Duration(w.numberIn(path, ""))
	}
	return total
}

// numberIn returns the number that follows a text in a file.
func (w *World) numberIn(path, after string) (n float64) {
	text, err := os.ReadFile(path)
	if err == nil {
		_, rest, _ := strings.Cut(string(text), after)
		_, err = fmt.Sscan(rest, &n)
	}
	w.must(err)
	return n
}
