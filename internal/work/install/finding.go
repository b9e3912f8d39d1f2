package install

import (
	"slices"
	"strings"

	"handoff/internal/platform/fault"
)

// Status is how a check came out.
type Status string

// Only Fail means that mail cannot flow.
const (
	OK   Status = "ok"
	Warn Status = "warn"
	Fail Status = "fail"
)

// Finding is the result of a check. Its JSON is a promise: fields are only ever added.
type Finding struct {
	Check    string   `json:"check"`
	Status   Status   `json:"status"`
	Text     string   `json:"text"`
	Fix      string   `json:"fix"`
	Messages []string `json:"messages,omitempty"` // the ids of the mail that it is about
}

// IsHealthy reports whether no check has failed.
func IsHealthy(findings []Finding) bool {
	return !slices.ContainsFunc(findings, func(f Finding) bool { return f.Status == Fail })
}

func passed(check, text string) Finding { return Finding{Check: check, Status: OK, Text: text} }

func warning(check, text, fix string) Finding {
	return Finding{Check: check, Status: Warn, Text: text, Fix: fix}
}

// fromError makes a finding of an error, whose hint becomes the fix.
func fromError(check string, status Status, err error) Finding {
	return Finding{Check: check, Status: status, Text: strings.TrimSpace(err.Error()), Fix: fault.Of(err).Hint}
}
