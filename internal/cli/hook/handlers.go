package hook

import (
	"handoff/internal/core/delivery"
	"handoff/internal/work/orchestrate"
	"handoff/internal/work/panemail"
	"handoff/internal/work/review"
)

// handlers lists what else an enrolled agent's hook does, in the order in which their words share its room.
func handlers() []delivery.HookHandler {
	return []delivery.HookHandler{
		review.Hold,
		orchestrate.ListSkills,
		orchestrate.LogNativeMail,
		deliverDocument,
		noteSession,
		followUsage,
		panemail.Forward,
		recallDecisions,
	}
}
