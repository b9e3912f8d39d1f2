package e2e

import "testing"

func TestBriefInputPastALimitIsRefusedUnderAMemoryCap(t *testing.T) {
	c := newCrew(t)
	c.bloat("~/rules.md", "# Rules\n", 8<<30)
	for script, says := range map[string]string{
		"yes | handoff export -m -":                    "limit of 1 MiB",
		"yes | handoff validate -":                     "limit of 32 MiB",
		"handoff export --format claude -o ~/rules.md": "limit of 32 MiB",
	} {
		c.mentions(c.Do(underCap(t, "524288", script)).Exits(1).Stderr, says)
	}
}
