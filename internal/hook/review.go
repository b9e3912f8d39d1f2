package hook

import (
	"handoff/internal/delivery"
	"handoff/internal/review"
)

func reviewRiders() []delivery.Rider { return []delivery.Rider{review.Hold} }
