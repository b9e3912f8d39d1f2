package lane

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"handoff/internal/client/claude"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/proc"
)

const lanesFileName = "LANES.md"

// The statuses in LANES.md that have an effect.
const (
	statusActive = "active"
	statusClosed = "closed"
)

// LanesFile is Mercury's LANES.md, which names worktrees and says where they go.
type LanesFile struct {
	// Path is empty if the repository has no such file.
	Path string
	// Lanes have their paths made absolute.
	Lanes    []ListedLane
	Problems []string
}

// FindLanesFile reads the given file, else the LANES.md of the given memory folder, of MERCURY_MEMORY_DIR, of
// Claude Code's memory for the repository at root, or of root itself.
func FindLanesFile(env proc.Env, root, file, memoryDir string) (LanesFile, error) {
	if file == "" && memoryDir != "" {
		file = filepath.Join(memoryDir, lanesFileName)
	}
	f := LanesFile{Path: ExpandPath(env, file, "")}
	if f.Path == "" {
		f.Path = defaultLanesFile(env, root)
	}
	if f.Path == "" {
		return f, nil
	}
	text, err := files.ReadText(f.Path)
	if err != nil {
		return LanesFile{}, fault.Refuse("cannot read the lanes file: %w", err).WithHint("check its path and mode")
	}
	lanes, problems := parseLanesFile(text)
	for _, l := range lanes {
		for i, dir := range l.Paths {
			l.Paths[i] = files.Real(ExpandPath(env, dir, root))
		}
	}
	for _, p := range problems {
		f.Problems = append(f.Problems, fmt.Sprintf("%s: line %d: %s", f.Path, p.Line, p.Cause))
	}
	f.Lanes = lanes
	return f, nil
}

func defaultLanesFile(env proc.Env, root string) string {
	// Mercury's scripts name a project's folder in another way than Claude Code does.
	encoded := strings.TrimLeft(strings.NewReplacer(":", "-", `\`, "-", "/", "-").Replace(root), "-")
	mercury := filepath.Join(claude.ConfigDir(env), "projects", encoded, "memory")
	for _, dir := range []string{env.Get("MERCURY_MEMORY_DIR"), claude.MemoryDir(env, root), mercury, root} {
		file := filepath.Join(dir, lanesFileName)
		if info, err := os.Stat(file); dir != "" && err == nil && info.Mode().IsRegular() {
			return file
		}
	}
	return ""
}

// ExpandPath reads a path as people write it: from their home, or else relative to base.
func ExpandPath(env proc.Env, name, base string) string {
	for _, prefix := range []string{"~", "$HOME", "${HOME}"} {
		if name == prefix || strings.HasPrefix(name, prefix+"/") {
			return filepath.Join(homeDir(env), name[len(prefix):])
		}
	}
	if name == "" || filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(base, name)
}

func homeDir(env proc.Env) string {
	if runtime.GOOS == "windows" {
		return env.Get("USERPROFILE")
	}
	return env.Get("HOME")
}

func (f LanesFile) lane(name string) (ListedLane, bool) {
	if at := slices.IndexFunc(f.Lanes, func(l ListedLane) bool { return strings.EqualFold(l.Name, name) }); at >= 0 {
		return f.Lanes[at], true
	}
	return ListedLane{}, false
}

// nameOf names the lane at dir, or returns "". An open lane wins, because a closed lane's folder may have been used again.
func (f LanesFile) nameOf(dir string) string {
	closedName := ""
	for _, l := range f.Lanes {
		if len(l.Paths) != 1 || l.Paths[0] != dir || l.Name == Main {
			continue
		}
		if l.Status != statusClosed {
			return l.Name
		}
		closedName = l.Name
	}
	return closedName
}

// setClosed changes the lane's status in the file, and reports whether it could.
func (f LanesFile) setClosed(l ListedLane) bool {
	data, err := files.Read(f.Path, files.MaxText)
	if err != nil {
		return false
	}
	changed, ok := withStatusClosed(data, l)
	return ok && files.Write(f.Path, changed, 0o644) == nil
}

// WithoutWorktree returns the lanes that LANES.md calls active although they have no worktree.
func (r *Repo) WithoutWorktree() []Lane {
	var lanes []Lane
	for _, listed := range r.LanesFile.Lanes {
		if _, exists := r.named(listed.Name); exists || listed.Status != statusActive {
			continue
		}
		l := Lane{Name: listed.Name, Missing: true}
		if len(listed.Paths) > 0 {
			l.Dir = listed.Paths[0]
		}
		lanes = append(lanes, l)
	}
	return lanes
}
