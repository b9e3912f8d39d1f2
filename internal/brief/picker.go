package brief

import (
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
)

// PathFilter returns a Detail.Only for files, folders or patterns. Each counts from the folder dir and,
// unless it starts with a dot part, from the root too, since that is how a brief prints it.
func (p *Project) PathFilter(dir string, args []string) (func(string) bool, error) {
	var wanted []string
	for _, arg := range args {
		if unquoted, err := strconv.Unquote(arg); err == nil && arg[0] == '"' {
			wanted = append(wanted, unquoted)
		}
		full := arg
		if !filepath.IsAbs(arg) {
			full = filepath.Join(files.Real(dir), arg)
			if first, _, _ := strings.Cut(filepath.ToSlash(arg), "/"); first != "." && first != ".." {
				wanted = append(wanted, path.Clean(filepath.ToSlash(arg)))
			}
		}
		// The last part stays as it is, for it may be a link that has changed.
		rel, err := filepath.Rel(p.Root, filepath.Join(files.Real(filepath.Dir(full)), filepath.Base(full)))
		if err != nil || !filepath.IsLocal(rel) {
			return nil, fault.Refuse("%s is outside the project %s", arg, p.Root).WithHint("name its project with --dir")
		}
		wanted = append(wanted, filepath.ToSlash(rel))
	}
	return func(file string) bool {
		return slices.ContainsFunc(wanted, func(w string) bool {
			matched, _ := path.Match(w, file)
			byName, _ := path.Match(w, path.Base(file))
			return w == "." || matched || byName && strings.Contains(w, "*") || strings.HasPrefix(file+"/", w+"/")
		})
	}, nil
}
