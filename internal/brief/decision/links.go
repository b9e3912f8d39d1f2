package decision

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// applyLinks marks each decision that another supersedes, and returns a problem for each link that leads nowhere.
// The link decides, since the older file may lie in another worktree, where we never write.
func applyLinks(all []Decision) []error {
	var problems []error
	for _, d := range all {
		for _, name := range namesIn(all, d.Supersedes) {
			at := indexNamed(all, name)
			if at < 0 {
				problems = append(problems, fmt.Errorf("the link in %s: it supersedes %q, and no decision has that id", d.path, name))
				continue
			}
			older := &all[at]
			if older.ID == d.ID {
				continue
			}
			older.SupersededBy = append(older.SupersededBy, d.ID)
			if older.IsActive() && d.Status != Deprecated {
				older.Status = Superseded
			}
		}
	}
	return problems
}

// namesIn splits a list of decisions. A title may itself hold a comma.
func namesIn(all []Decision, list string) []string {
	if list == "" {
		return nil
	}
	if indexNamed(all, list) >= 0 {
		return []string{list}
	}
	var names []string
	for name := range strings.SplitSeq(list, ",") {
		name = strings.Trim(name, " `[]#")
		if name != "" && !strings.EqualFold(name, "none") {
			names = append(names, name)
		}
	}
	return names
}

// indexNamed finds a decision by its id, else by its file or its title, else by the start of its id.
func indexNamed(all []Decision, name string) int {
	if at := slices.IndexFunc(all, func(d Decision) bool { return d.ID == name }); at >= 0 {
		return at
	}
	hasFileOrTitle := func(d Decision) bool {
		file := filepath.Base(d.path)
		return file == filepath.Base(name) || strings.TrimSuffix(file, filepath.Ext(file)) == name || strings.EqualFold(d.Title, name)
	}
	if at := slices.IndexFunc(all, hasFileOrTitle); at >= 0 {
		return at
	}
	const shortestStart = 4
	found, err := Find(all, name)
	if err != nil || len(name) < min(shortestStart, len(found.ID)) {
		return -1
	}
	return slices.IndexFunc(all, func(d Decision) bool { return d.ID == found.ID })
}
