package lane

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"handoff/internal/fault"
	"handoff/internal/github"
)

const labelPrefix = "lane:"

// Claiming says how to claim an issue.
type Claiming struct{ DryRun, NoAssignee bool }

// Claim labels an issue on GitHub as the lane's and marks it on the lane. GitHub has no lock, so it reads the labels back:
// if two lanes claimed at once, both are refused and the issue gets a comment.
func (s *Set) Claim(ctx context.Context, name, issue string, how Claiming) (label string, err error) {
	l, err := s.Find(name)
	if listed, ok := s.Register.lane(name); err != nil && ok {
		l, err = Lane{Name: listed.Name, Missing: true}, nil
	}
	if label = labelPrefix + l.Name; err != nil || how.DryRun {
		return label, err
	}
	labels, err := s.laneLabels(ctx, issue)
	if err != nil {
		return label, err
	}
	if len(labels) > 0 && !slices.Contains(labels, label) {
		return label, fault.Refuse("issue #%s is already claimed: %s", issue, Some(labels)).Try("choose another, or run `gh issue edit %s --remove-label %s` first", issue, labels[0])
	}
	_, _ = github.Run(ctx, s.Root, "label", "create", label) // it fails if the label exists
	edit := []string{"issue", "edit", issue, "--add-label", label}
	if !how.NoAssignee {
		edit = append(edit, "--add-assignee", "@me")
	}
	if _, err = github.Run(ctx, s.Root, edit...); err == nil {
		labels, err = s.laneLabels(ctx, issue)
	}
	switch {
	case err != nil:
		return label, err
	case !slices.Contains(labels, label):
		return label, fault.Refuse("GitHub did not keep the label %s on issue #%s", label, issue).Try("check that you may label issues there")
	case len(labels) > 1:
		_, _ = github.Run(ctx, s.Root, "issue", "comment", issue, "--body", "More than one lane has claimed this issue: "+Some(labels)+". Remove all labels but one.")
		return label, fault.Refuse("issue #%s is claimed more than once: %s", issue, Some(labels)).Try("give it up with `gh issue edit %s --remove-label %s`", issue, label)
	case l.Missing:
		return label, nil
	}
	return label, SetIssue(l.Dir, issue)
}

func (s *Set) laneLabels(ctx context.Context, issue string) (labels []string, err error) {
	ticket, err := github.Issue(ctx, s.Root, issue)
	for _, label := range ticket.Labels {
		if strings.HasPrefix(label.Name, labelPrefix) {
			labels = append(labels, label.Name)
		}
	}
	return labels, err
}

// Unmade returns the lanes that LANES.md calls active although they have no worktree.
func (s *Set) Unmade() (lanes []Lane) {
	for _, listed := range s.Register.Lanes {
		if _, made := s.named(listed.Name); !made && listed.Status == "active" {
			l := Lane{Name: listed.Name, Missing: true}
			if len(listed.Paths) > 0 {
				l.Dir = listed.Paths[0]
			}
			lanes = append(lanes, l)
		}
	}
	return lanes
}

// Swept is how lately a lane was used.
type Swept struct {
	Lane    string    `json:"lane"`
	Verdict string    `json:"verdict"` // fresh or stale
	Last    time.Time `json:"last,omitzero"`
}

// Sweep calls a lane stale if its commits, files, handoff document and, with issues, its labelled issues are all older than limit.
// It changes nothing. The warning says why GitHub was left out.
func (s *Set) Sweep(ctx context.Context, limit time.Duration, issues bool) (swept []Swept, warning error) {
	swept = []Swept{}
	for _, l := range slices.Concat(s.Lanes, s.Unmade()) {
		if l.Name == Main {
			continue
		}
		row := Swept{Lane: l.Name, Verdict: "fresh"}
		note := func(t time.Time) {
			if t.After(row.Last) {
				row.Last = t.UTC().Truncate(time.Second)
			}
		}
		if !l.Missing {
			note(LastChange(ctx, l.Dir))
		}
		if listed, ok := s.Register.lane(l.Name); ok {
			if info, err := os.Stat(filepath.Join(filepath.Dir(s.Register.Path), "session-handoff-"+l.Name+".md")); err == nil {
				note(info.ModTime())
			}
			date, _ := s.git(s.Root).run(ctx, "for-each-ref", "--count=1", "--sort=-committerdate", "--format=%(committerdate:iso-strict)",
				"refs/heads/lane/"+listed.Short, "refs/heads/feature/lane-"+listed.Name)
			committed, _ := time.Parse(time.RFC3339, date) // it may have no branch
			note(committed)
		}
		if issues && warning == nil && time.Since(row.Last) > limit {
			var labelled []struct{ UpdatedAt time.Time }
			warning = github.JSON(ctx, s.Root, &labelled, "issue", "list", "--label", labelPrefix+l.Name, "--state", "all", "--json", "updatedAt")
			for _, issue := range labelled {
				note(issue.UpdatedAt)
			}
		}
		if time.Since(row.Last) > limit {
			row.Verdict = "stale"
		}
		swept = append(swept, row)
	}
	return swept, warning
}
