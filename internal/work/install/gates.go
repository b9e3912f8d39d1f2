package install

import (
	"time"

	"handoff/internal/core/lane"
	"handoff/internal/storage/home"
)

// Gates names a gate of the project at dir that may not run, and every gate or set-up command that is under way.
func Gates(h home.Home, dir string) (found []Finding) {
	if _, untrusted := lane.UntrustedCommand(h, dir); untrusted != "" {
		found = append(found, Finding{Check: "gate", Status: Warn, Text: untrusted, Fix: "handoff trust"})
	}
	now := time.Now()
	for _, r := range lane.AllRunning(h) {
		finding := Finding{Check: "gate", Status: OK, Text: r.Describe(now), Fix: "wait for it, or if it hangs: " + r.EndNow()}
		if r.Quiet(now) {
			finding.Status = Warn
		}
		found = append(found, finding)
	}
	return found
}
