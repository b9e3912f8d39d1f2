package succession

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/brief"
	"handoff/internal/platform/files"
)

func planFiles() []string {
	return []string{"PLAN.md", "TODO.md", "ROADMAP.md", "docs/PLAN.md", "docs/plan.md", "docs/TODO.md", "docs/ROADMAP.md"}
}

// projectDocs lists the pages that a newcomer would open, as paths from the root.
func projectDocs(root string) []string {
	names := append([]string{"README.md", "ARCHITECTURE.md", "CONTRIBUTING.md"}, planFiles()...)
	entries, _ := os.ReadDir(filepath.Join(root, "docs"))
	for _, entry := range entries {
		if name := "docs/" + entry.Name(); filepath.Ext(name) == ".md" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return !files.Exists(filepath.Join(root, name)) })
}

// nextInPlan returns the first box that is not ticked in the project's plan, or "".
func nextInPlan(root string) string {
	for _, name := range planFiles() {
		path := filepath.Join(root, name)
		if !files.Within(root, path) {
			continue
		}
		text, _ := files.ReadText(path)
		for line := range strings.Lines(text) {
			if item, ok := strings.CutPrefix(strings.TrimLeft(line, " \t-*+0123456789."), "[ ] "); ok {
				return brief.CleanLine(item) + " (next in " + name + ")"
			}
		}
	}
	return ""
}
