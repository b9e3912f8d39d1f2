package github

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
)

// FailedCheck is a check run or a commit status that has failed.
type FailedCheck struct {
	ID      string // It is unique among both kinds.
	Name    string
	URL     string
	Summary string

	job int64 // It is set for a job of GitHub Actions, which has a log.
}

// FailedChecks lists the checks of a commit whose latest run has failed. A kind that the user's token may not read has none.
func (r Repository) FailedChecks(ctx context.Context, commit string) ([]FailedCheck, error) {
	runs, err := r.failedRuns(ctx, commit)
	if err != nil && TroubleOf(err) != Forbidden {
		return nil, err
	}
	statuses, err := r.failedStatuses(ctx, commit)
	if err != nil && TroubleOf(err) != Forbidden {
		return nil, err
	}
	return slices.Concat(runs, statuses), nil
}

func (r Repository) failedRuns(ctx context.Context, commit string) ([]FailedCheck, error) {
	type page struct {
		Runs []struct {
			ID               int64
			Name, Conclusion string
			URL              string `json:"html_url"`
			App              struct{ Slug string }
			Output           struct{ Title, Summary, Text string }
		} `json:"check_runs"`
	}
	all, err := pages[page](ctx, r, "commits/"+commit+"/check-runs?filter=latest&per_page=100")
	var failed []FailedCheck
	for _, p := range all {
		for _, run := range p.Runs {
			if !slices.Contains([]string{"failure", "timed_out", "startup_failure"}, run.Conclusion) {
				continue
			}
			summary := strings.TrimSpace(run.Output.Title + "\n" + run.Output.Summary + "\n" + run.Output.Text)
			check := FailedCheck{ID: fmt.Sprint("check ", run.ID), Name: run.Name, URL: run.URL, Summary: summary}
			if run.App.Slug == "github-actions" {
				check.job = run.ID
			}
			failed = append(failed, check)
		}
	}
	return failed, err
}

func (r Repository) failedStatuses(ctx context.Context, commit string) ([]FailedCheck, error) {
	type page struct {
		Statuses []struct {
			ID                          int64
			Context, State, Description string
			URL                         string `json:"target_url"`
		}
	}
	all, err := pages[page](ctx, r, "commits/"+commit+"/status?per_page=100")
	var failed []FailedCheck
	for _, p := range all {
		for _, s := range p.Statuses {
			if s.State == "failure" || s.State == "error" {
				failed = append(failed, FailedCheck{ID: fmt.Sprint("status ", s.ID), Name: s.Context, URL: s.URL, Summary: s.Description})
			}
		}
	}
	return failed, err
}

// Log returns a failed check's log up to its last error, or "" if it has none that can be had.
func (r Repository) Log(ctx context.Context, check FailedCheck) string {
	if check.job == 0 {
		return ""
	}
	path := fmt.Sprintf("actions/jobs/%d/logs", check.job)
	out, err := r.api(ctx, nil, path)
	// A newer gh prints colours only with this flag, which an older one does not know.
	if flag := "--allow-escape-sequences"; err != nil && strings.Contains(err.Error(), flag) {
		out, err = r.api(ctx, nil, path, flag)
	}
	if err != nil {
		return ""
	}
	return cleanLog(string(out))
}

// cleanLog drops a log's colours, the time on each line, and the tidying up that follows the last error.
func cleanLog(log string) string {
	var lines []string
	end := 0
	for line := range strings.Lines(strings.TrimPrefix(log, "\ufeff")) {
		stamp, rest, _ := strings.Cut(line, " ")
		if _, err := time.Parse(time.RFC3339Nano, stamp); err == nil {
			line = rest
		}
		lines = append(lines, ansi.Strip(strings.TrimRight(line, "\r\n")))
		if strings.HasPrefix(line, "##[error]") {
			end = len(lines)
		}
	}
	if end > 0 {
		lines = lines[:end]
	}
	return strings.Join(lines, "\n")
}
