package lane

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/client/claude"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
)

const lanesFileName = "LANES.md"

// LanesFile is a LANES.md. Path is empty if the repository has none.
type LanesFile struct {
	Path     string
	Lanes    []ListedLane // with their paths made absolute
	Problems []string
}

// FindLanesFile reads the given file, else the LANES.md of the given memory folder, of MERCURY_MEMORY_DIR, of
// Claude Code's memory for the repository at root, or of root itself.
func FindLanesFile(root, file, memoryDir string) (r LanesFile, err error) {
	if file == "" && memoryDir != "" {
		file = filepath.Join(memoryDir, lanesFileName)
	}
	if r.Path = cmp.Or(expand(file, ""), defaultLanesFile(root)); r.Path == "" {
		return r, nil
	}
	text, err := files.ReadText(r.Path)
	if err != nil {
		return LanesFile{}, fault.Refuse("cannot read the lanes file: %w", err).WithHint("check its path and mode")
	}
	lanes, problems := parseLanesFile(text)
	for _, l := range lanes {
		for i, path := range l.Paths {
			l.Paths[i] = files.Real(expand(path, root))
		}
	}
	for _, p := range problems {
		r.Problems = append(r.Problems, fmt.Sprintf("%s: line %d: %s", r.Path, p.Line, p.Cause))
	}
	r.Lanes = lanes
	return r, nil
}

func defaultLanesFile(root string) string {
	env := os.Environ()
	// Mercury's scripts name a project's folder in another way than Claude Code does.
	encoded := strings.TrimLeft(strings.NewReplacer(":", "-", `\`, "-", "/", "-").Replace(root), "-")
	mercury := filepath.Join(claude.ConfigDir(env), "projects", encoded, "memory")
	for _, dir := range []string{os.Getenv("MERCURY_MEMORY_DIR"), claude.MemoryDir(env, root), mercury, root} {
		if info, err := os.Stat(filepath.Join(dir, lanesFileName)); dir != "" && err == nil && info.Mode().IsRegular() {
			return filepath.Join(dir, lanesFileName)
		}
	}
	return ""
}

// expand reads a path as people write it: from their home, or else relative to base.
func expand(path, base string) string {
	for _, prefix := range []string{"~", "$HOME", "${HOME}"} {
		if rest, ok := strings.CutPrefix(path, prefix); ok && (rest == "" || rest[0] == '/') {
			home, _ := os.UserHomeDir()
			return filepath.Join(home, rest)
		}
	}
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(base, path)
}

func (r LanesFile) lane(name string) (ListedLane, bool) {
	if at := slices.IndexFunc(r.Lanes, func(l ListedLane) bool { return strings.EqualFold(l.Name, name) }); at >= 0 {
		return r.Lanes[at], true
	}
	return ListedLane{}, false
}

// nameOf names the lane at dir, an open one first: a closed lane's folder may have been used again.
func (r LanesFile) nameOf(dir string) (name string) {
	for _, l := range r.Lanes {
		if len(l.Paths) == 1 && l.Paths[0] == dir && l.Name != Main {
			if name = l.Name; l.Status != "closed" {
				break
			}
		}
	}
	return name
}

// WithoutWorktree returns the lanes that LANES.md calls active although they have no worktree.
func (r *Repo) WithoutWorktree() (lanes []Lane) {
	for _, listed := range r.LanesFile.Lanes {
		if _, made := r.named(listed.Name); !made && listed.Status == "active" {
			l := Lane{Name: listed.Name, Missing: true}
			if len(listed.Paths) > 0 {
				l.Dir = listed.Paths[0]
			}
			lanes = append(lanes, l)
		}
	}
	return lanes
}
