package hook

import (
	"handoff/internal/core/delivery"
	"handoff/internal/work/orchestrate"
	"handoff/internal/work/panemail"
	"handoff/internal/work/review"
)

// riders lists what else an enrolled agent's hook does, in the order in which their words share its room.
func riders() []delivery.HookHandler {
	return []delivery.HookHandler{review.Hold, orchestrate.ListSkills, orchestrate.LogNativeMail, greetSuccessor, noteSession, panemail.Forward, recallDecisions}
}
