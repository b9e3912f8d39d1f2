package tasks

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"handoff/internal/core/delivery"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/markdown"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/redact"
	"handoff/internal/storage/home"
	"handoff/internal/work/review"
	"handoff/internal/work/taskagent"
)

// HandBack takes a plan from the agent that drafts one. For any other caller it is taskagent.HandBack.
// A plan that does not parse is refused, so that the agent mends it in the same turn.
func HandBack(ctx context.Context, r *delivery.Request, report review.Report) (review.Result, error) {
	if r.Agent == nil || r.Agent.Session.Duty.Task != taskagent.Planning {
		return taskagent.HandBack(ctx, r, report)
	}
	text := strings.TrimSpace(withoutFence(redact.Text(plain.Text(report.Text)))) + "\n"
	dir := plansDir(r.Home, r.Agent.Scope, r.Agent.Name)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return review.Result{}, fmt.Errorf("make a folder for the plan: %w", err)
	}
	earlier, err := os.ReadDir(dir)
	if err != nil {
		return review.Result{}, fmt.Errorf("count the earlier plans: %w", err)
	}
	_, problem := checkDrafted(r, text)
	name := fmt.Sprintf("refused-%d.md", len(earlier))
	if problem == nil || len(earlier)+1 >= mostPlans {
		name = lastPlan
	}
	if err := files.Write(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
		return review.Result{}, fmt.Errorf("keep the plan: %w", err)
	}
	r.Home.Announce()
	if problem != nil {
		return review.Result{}, fault.Refuse("the plan cannot be read: %w", problem).
			WithHint("%s; then hand the whole plan back again", fault.Of(problem).Hint)
	}
	return review.Result{Task: "plan", Next: "The user has the plan. End your turn."}, nil
}

// checkDrafted counts a plan's open tasks. It is stricter than `do`, which would take any list in a model's report for a plan.
func checkDrafted(r *delivery.Request, text string) (open int, err error) {
	p, err := parsePlan(r.DB, r.Scope, text)
	if err != nil {
		return 0, err
	}
	for _, item := range p.Items {
		if !item.Ticked {
			open++
		}
	}
	if open == 0 || !strings.Contains(text, "[ ]") {
		return 0, fault.Refuse("it has no open task").WithHint("write each as an item of a checklist: - [ ] Add the table")
	}
	return open, nil
}

// withoutFence unwraps a text that is all in one code fence, as models like to write Markdown.
func withoutFence(text string) string {
	if blocks := markdown.Parse(text).Blocks; len(blocks) == 1 && blocks[0].Kind == markdown.FencedCode {
		return blocks[0].Text
	}
	return text
}

// lastPlan is the file with which an agent's work ends: a plan that parses, or the last of too many that do not.
const lastPlan = "plan.md"

func plansDir(h home.Home, scope, agent string) string {
	return filepath.Join(h.AgentFiles(scope, agent), "plans")
}

func readLastPlan(h home.Home, scope, agent string) (text string, found bool, err error) {
	text, err = files.ReadText(filepath.Join(plansDir(h, scope, agent), lastPlan))
	if errors.Is(err, fs.ErrNotExist) {
		return "", false, nil
	}
	return text, err == nil, err
}

func forgetPlans(h home.Home, scope, agent string) error {
	return os.RemoveAll(plansDir(h, scope, agent))
}
