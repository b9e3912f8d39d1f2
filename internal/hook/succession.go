package hook

import "handoff/internal/delivery"

func successionRiders() []delivery.Rider { return nil }
