// Package compat answers to the command names of the tools that handoff replaces.
package compat

// Main runs the old command of this name. It reports false if there is none.
func Main(string, []string) (exit int, known bool) { return 0, false }
