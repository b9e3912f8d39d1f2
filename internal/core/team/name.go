// Package team holds the scopes, their agents and the other hosts that they know, and all SQL for those tables.
package team

import (
	"slices"
	"strings"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
)

// Names that no agent may take.
const (
	User    = "user"    // the person, who has an inbox in every scope
	System  = "handoff" // the sender of our own notices
	File    = "file"    // the sender of a dropped file
	Control = "control" // the label of the person's shell pane
)

const maxName = 64

func illegal(r rune) bool {
	return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-", r)
}

// CheckName refuses what cannot name a scope, an agent or a lane.
func CheckName(what, name string) error {
	if name == "" || len(name) > maxName || name[0] == '-' || strings.ContainsFunc(name, illegal) {
		return fault.Refuse("invalid %s %q", what, plain.Line(name, 80)).Coded("E802").
			WithHint("use 1 to %d of A-Z a-z 0-9 _ -, not starting with -", maxName)
	}
	return nil
}

// CheckAgentName also refuses the reserved names.
func CheckAgentName(name string) error {
	if slices.Contains([]string{User, System, File, Control}, strings.ToLower(name)) {
		return fault.Refuse("the name %q is reserved", name).WithHint("choose another, such as impl or audit")
	}
	return CheckName("agent name", name)
}

// SanitizeName turns a folder's name into a legal one, with room for a suffix.
func SanitizeName(name string) string {
	name = strings.Trim(strings.Join(strings.FieldsFunc(name, illegal), "-"), "-")
	if name == "" {
		return "project"
	}
	return name[:min(len(name), maxName-8)]
}

// Same compares names, which is always done without case.
func Same(a, b string) bool { return strings.EqualFold(a, b) }
