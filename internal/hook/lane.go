package hook

import (
	"handoff/internal/delivery"
	"handoff/internal/orchestrate"
)

func laneRiders() []delivery.Rider {
	return []delivery.Rider{orchestrate.ListSkills, orchestrate.LogNativeMail}
}
