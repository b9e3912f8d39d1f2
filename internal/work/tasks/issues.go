package tasks

import (
	"context"

	"handoff/internal/work/taskpull"
)

// issueDrafts returns a draft for each issue that is named, or has one of the labels.
func issueDrafts(ctx context.Context, root string, issues, labels []string) ([]Draft, error) {
	found, err := taskpull.FromIssues(ctx, root, issues, labels)
	if err != nil {
		return nil, err
	}
	drafts := make([]Draft, len(found))
	for i, t := range found {
		drafts[i] = Draft{Key: t.Key, Title: t.Title, Body: t.Body, Origin: t.Origin, Issue: t.Issue}
	}
	return drafts, nil
}
