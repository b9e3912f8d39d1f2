package hook

import "handoff/internal/delivery"

func reviewRiders() []delivery.Rider { return nil }
