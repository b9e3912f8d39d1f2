package hook

import (
	"slices"

	"handoff/internal/delivery"
	"handoff/internal/panemail"
)

// riders lists what else an enrolled agent's hook does, in the order in which their words share its room.
func riders() []delivery.Rider {
	return slices.Concat(reviewRiders(), laneRiders(), successionRiders(), trackingRiders(), []delivery.Rider{panemail.Forward, recallDecisions})
}
