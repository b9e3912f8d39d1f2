package brief

import (
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/platform/files"
)

// FirstUnknownPath returns the first of a Picker's arguments that is no pattern, and names neither a changed file nor one on disk.
// To answer that nothing has changed in it would pass for good news.
func (p *Project) FirstUnknownPath(dir string, args []string, changed []File) (arg string, found bool) {
	for _, arg := range args {
		if strings.ContainsAny(arg, "*?[") || files.Exists(filepath.Join(dir, arg)) || files.Exists(filepath.Join(p.Root, arg)) {
			continue
		}
		if filepath.IsAbs(arg) && files.Exists(arg) {
			continue
		}
		picks, err := p.PathFilter(dir, []string{arg})
		if err != nil || !slices.ContainsFunc(changed, func(f File) bool { return picks(f.pair.New.Path) || picks(f.pair.Old.Path) }) {
			return arg, true
		}
	}
	return "", false
}
