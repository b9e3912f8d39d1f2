package tasklane

import (
	"cmp"
	"context"
	"strings"

	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/core/task"
)

// Close closes the task's lane, once its agents have ended. The outcome's text says where any unlanded work is.
func Close(ctx context.Context, r *delivery.Request, job task.Job) (task.Outcome, error) {
	t := &job.Task
	if t.Borrowed {
		return task.Outcome{}, nil
	}
	w, err := openJob(ctx, r, job)
	if err != nil {
		return task.Outcome{}, err
	}
	ending := lane.CloseOwnedOptions{Owner: t.ID, Name: cmp.Or(t.Lane.Name, t.Key)}
	if t.State == task.Done {
		ending.Finished = t.Checked.Commit
		cameTooLate := w.options.Land == task.LandPR && t.Published != t.Checked.Tree // Its pull request was merged without it.
		ending.Landed = w.options.Land != task.LandNone && !cameTooLate
		ending.Merged = w.options.Land == task.LandMerge
	}
	ended, err := w.repo.CloseOwned(ctx, ending)
	if err != nil {
		return task.Outcome{}, err
	}
	var remarks []string
	switch {
	case ended.Branch != "" && ending.Landed:
		remarks = append(remarks, "the branch "+ended.Branch+" is kept, since it has moved on or is checked out")
	case ended.Branch != "":
		remarks = append(remarks, "its work is on the branch "+ended.Branch)
	}
	if notice := ended.Notice(); notice != "" {
		remarks = append(remarks, notice)
	}
	return task.Outcome{Text: w.withNotices(strings.Join(remarks, ". "))}, nil
}
