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

// PathFilter returns a ChangeOptions.Only for files, folders or patterns. Each counts from the folder dir and,
// unless it starts with . or .., from the root too, since that is how a brief prints it.
func (p *Project) PathFilter(dir string, args []string) (func(string) bool, error) {
	var patterns []string
	for _, arg := range args {
		readings, err := p.pathsFromRoot(dir, arg)
		if err != nil {
			return nil, err
		}
		patterns = append(patterns, readings...)
	}
	return func(file string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool { return matchesPath(pattern, file) })
	}, nil
}

// pathsFromRoot returns each path from the project's root that an argument may mean.
func (p *Project) pathsFromRoot(dir, arg string) ([]string, error) {
	var paths []string
	// A brief puts a name in quotes if it has characters that do not print.
	if unquoted, err := strconv.Unquote(arg); err == nil && arg[0] == '"' {
		paths = append(paths, unquoted)
	}
	full := arg
	if !filepath.IsAbs(arg) {
		full = filepath.Join(files.Real(dir), arg)
		if first, _, _ := strings.Cut(filepath.ToSlash(arg), "/"); first != "." && first != ".." {
			paths = append(paths, path.Clean(filepath.ToSlash(arg)))
		}
	}
	// The last part is not resolved, since it may be a link that has changed.
	rel, err := filepath.Rel(p.Root, filepath.Join(files.Real(filepath.Dir(full)), filepath.Base(full)))
	if err != nil || !filepath.IsLocal(rel) {
		return nil, fault.Refuse("%s is outside the project %s", arg, p.Root).WithHint("name its project with --dir")
	}
	return append(paths, filepath.ToSlash(rel)), nil
}

// matchesPath reports whether a pattern names a file or a folder above it. One with a star also matches the file's name alone.
func matchesPath(pattern, file string) bool {
	if pattern == "." || strings.HasPrefix(file+"/", pattern+"/") {
		return true
	}
	if matched, _ := path.Match(pattern, file); matched {
		return true
	}
	matchesName, _ := path.Match(pattern, path.Base(file))
	return matchesName && strings.Contains(pattern, "*")
}

// FirstUnknownPath returns the first argument of PathFilter that is no pattern, and names neither a changed file nor one on disk.
// Such an argument is probably mistyped, and it would mislead to answer that nothing has changed in it.
func (p *Project) FirstUnknownPath(dir string, args []string, changed []File) (string, bool) {
	for _, arg := range args {
		if strings.ContainsAny(arg, "*?[") || p.existsOnDisk(dir, arg) {
			continue
		}
		picks, err := p.PathFilter(dir, []string{arg})
		if err != nil {
			return arg, true
		}
		if !slices.ContainsFunc(changed, func(f File) bool { return picks(f.pair.New.Path) || picks(f.pair.Old.Path) }) {
			return arg, true
		}
	}
	return "", false
}

func (p *Project) existsOnDisk(dir, arg string) bool {
	if filepath.IsAbs(arg) && files.Exists(arg) {
		return true
	}
	return files.Exists(filepath.Join(dir, arg)) || files.Exists(filepath.Join(p.Root, arg))
}
