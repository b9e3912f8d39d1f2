// Package statusline is the door that a client's status line calls.
package statusline

// Main runs `handoff statusline`.
func Main([]string) int { return 0 }
