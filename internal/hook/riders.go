package hook

import (
	"slices"

	"handoff/internal/delivery"
)

// riders lists what else an enrolled agent's hook does, in the order in which their words share its room.
func riders() []delivery.Rider {
	return slices.Concat(reviewRiders(), laneRiders(), successionRiders(), trackingRiders())
}
