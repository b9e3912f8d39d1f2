package hook

import "handoff/internal/delivery"

func laneRiders() []delivery.Rider { return nil }
