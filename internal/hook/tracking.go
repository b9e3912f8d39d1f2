package hook

import "handoff/internal/delivery"

func trackingRiders() []delivery.Rider { return nil }
