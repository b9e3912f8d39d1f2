package tasks

import (
	"context"
	"errors"

	"handoff/internal/core/delivery"
)

// issueDrafts returns a draft for each issue that is named, or has one of the labels.
func issueDrafts(_ context.Context, _ *delivery.Request, _ string, _, _ []string) ([]Draft, error) {
	return nil, errors.ErrUnsupported
}
