package export

import (
	"context"
	"time"

	"handoff/internal/brief"
	"handoff/internal/storage/home"
)

// ValidateOptions is a HANDOFF.md to check.
type ValidateOptions struct {
	// Path only names the brief in the result.
	Path, Text string
	// Strict makes a brief with warnings invalid.
	Strict bool
}

// ValidateResult is what is wrong with a brief.
type ValidateResult struct {
	Path  string `json:"path"`
	Valid bool   `json:"valid"`
	brief.Report
	// Drift says how the project's history has moved since the brief was written. It makes no brief invalid.
	Drift []string `json:"drift,omitempty"`
}

// Validate checks a brief of the project that holds dir.
func Validate(ctx context.Context, h home.Home, dir string, options ValidateOptions, now time.Time) ValidateResult {
	report := brief.Validate(options.Text, now)
	failsOnWarning := options.Strict && len(report.Warnings) > 0
	return ValidateResult{
		Path:   options.Path,
		Valid:  len(report.Errors) == 0 && !failsOnWarning,
		Report: report,
		Drift:  drift(ctx, h, dir, options.Text),
	}
}

// drift is only advice, so a project that cannot be read has none.
func drift(ctx context.Context, h home.Home, dir, text string) []string {
	branch, commit := brief.RecordedPosition(text)
	if commit == "" {
		return nil
	}
	p, err := Open(ctx, h, dir)
	if err != nil {
		return nil
	}
	defer p.Close()
	moves, _ := p.Drift(ctx, branch, commit)
	return moves
}
