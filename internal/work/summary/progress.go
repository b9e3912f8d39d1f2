package summary

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"handoff/internal/core/task"
	"handoff/internal/core/team"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
)

// runProgress is how far one open run has come. The courier keeps all of them in one small file, so that a status line
// counts no tasks, and pays for one missing file while no run is open.
type runProgress struct {
	Scope      string `json:"scope"`
	Repository string `json:"repository"` // This is git's common directory.
	task.Progress
	Held bool `json:"held"`
}

func progressFile(h home.Home) string { return h.Path("progress.json") }

// SaveProgress brings the file of the open runs up to date.
func SaveProgress(h home.Home, q store.Q) error {
	runs, err := task.OpenRuns(q)
	if err != nil {
		return fmt.Errorf("list the open runs: %w", err)
	}
	if len(runs) == 0 {
		if err := os.Remove(progressFile(h)); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	var all []runProgress
	for _, run := range runs {
		progress, err := task.ProgressOf(q, run)
		if err != nil {
			return fmt.Errorf("count the tasks of %s: %w", run.Scope, err)
		}
		entry := runProgress{Scope: run.Scope, Progress: progress, Held: run.Held.Text != ""}
		if w, ok := git.Find(run.Root); ok && run.Root != "" {
			entry.Repository = w.CommonDir
		}
		all = append(all, entry)
	}
	data, err := json.Marshal(all)
	if err != nil {
		return err
	}
	if old, _ := os.ReadFile(progressFile(h)); bytes.Equal(old, data) {
		return nil
	}
	return files.Write(progressFile(h), data, 0o600)
}

// AddProgress adds the open run of the agent's scope or, for a session that is no agent's, of its repository.
func (f *Facts) AddProgress(h home.Home) {
	data, err := os.ReadFile(progressFile(h))
	if err != nil {
		return
	}
	var all []runProgress
	if json.Unmarshal(data, &all) != nil {
		return
	}
	i := slices.IndexFunc(all, func(run runProgress) bool {
		if f.Scope != "" {
			return team.Same(run.Scope, f.Scope)
		}
		return run.Repository != "" && run.Repository == f.Own.CommonDir
	})
	if i >= 0 {
		f.Tasks, f.RunHeld = all[i].Progress, all[i].Held
	}
}

func (f Facts) tasksSegment() Line {
	if f.Tasks.Total == 0 {
		return nil
	}
	return slices.Concat(
		Line{{Green, fmt.Sprintf("tasks:%d/%d", f.Tasks.Done, f.Tasks.Total)}},
		spanIf(f.Tasks.NeedPerson > 0, Red, fmt.Sprint("need-you:", f.Tasks.NeedPerson)),
		spanIf(f.RunHeld, Red, "(held)"),
	)
}
