//go:build bench

package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"handoff/internal/rig"
)

func TestDroppedFileToModelRequest(t *testing.T) {
	w := rig.New(t, rig.With(rig.Claude))
	w.Handoff("start", "impl=claude").OK()
	idle(w, "impl")
	file, send := interleave(15, toModel(w, func(text string) { w.Write("~/.claude/handoff/to-impl.shop.txt", text) }), toModel(w, func(text string) { w.Handoff("send", "impl", text).OK() }))
	report(row{name: "dropped file to model request, against send", unit: "ms", ours: file.wall, baseline: send.wall, maxExtra: 100})
}

func TestDroppedFilesInQuickSuccession(t *testing.T) {
	const writes = 100
	for name, portable := range map[string]string{"close event": "", "waiting for quiet": "1"} {
		w := rig.New(t)
		w.Setenv("HANDOFF_PORTABLE", portable)
		w.Handoff("start", "audit=stand-in").OK()
		idle(w, "audit")
		for n := range writes {
			time.Sleep(50 * time.Millisecond)
			w.Write("~/.claude/handoff/to-audit.shop.txt", fmt.Sprintf("probe %d.", n))
		}
		var log string
		w.Eventually("the last write is mail", func() bool {
			log = w.Handoff("log", "--json").OK()
			return strings.Contains(log, fmt.Sprintf("probe %d.", writes-1))
		})
		report(row{name: "writes 50 ms apart that arrive, " + name, unit: "%", ours: 100 * float64(strings.Count(log, `"probe `)) / writes, min: 100})
	}
}
