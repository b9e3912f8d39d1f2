package install

import (
	"handoff/internal/core/task"
	"handoff/internal/storage/store"
)

// checkRuns names each run that is held, stalled or cut off.
func checkRuns(q store.Q) (found []Finding) {
	runs, err := task.OpenRuns(q)
	if err != nil {
		return []Finding{fromError("tasks", Fail, err)}
	}
	for _, run := range runs {
		if trouble := run.Trouble(); trouble.Text != "" {
			found = append(found, warning("tasks", "in "+run.Scope+", "+trouble.Text, "in "+run.Root+", run `"+trouble.Command+"`"))
		} else {
			found = append(found, passed("tasks", "the run of "+run.Scope+" is going"))
		}
	}
	return found
}
