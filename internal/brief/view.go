package brief

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"handoff/internal/platform/plain"
)

// view is how much of a brief one draft shows.
type view struct {
	*Brief
	Layout
	order []int // the files that may be named, as indexes, the most worth naming first

	message   int // how many bytes of the message are shown
	notes     int // how many notes are shown
	conflicts int // how many files in conflict are listed
	commits   int // how many commits are listed
	named     int // how many files of order are named; the rest are folded
	depth     int // how many levels of directories the folds have
	symbols   int // how many symbols each file shows
	decisions []bool
	memory    []bool
	hunks     map[int][]bool // which hunks are shown, by the index of their file

	used int // the size of the draft in tokens
}

// picked returns the items whose pick is set.
func picked[T any](items []T, picks []bool) []T {
	var out []T
	for i, pick := range picks {
		if pick {
			out = append(out, items[i])
		}
	}
	return out
}

func (v *view) namedIndexes() []int { return slices.Sorted(slices.Values(v.order[:v.named])) }

// namedFiles returns the files that the draft names, in the order of Files and each with the hunks that it shows.
func (v *view) namedFiles() []File {
	named := make([]File, v.named)
	for i, file := range v.namedIndexes() {
		named[i] = v.Files[file]
		named[i].Hunks = picked(named[i].Hunks, v.hunks[file])
	}
	return named
}

// summary returns as much of the message as the draft shows.
func (v *view) summary() string {
	if v.message >= len(v.Message) {
		return v.Message
	}
	start := prefix(v.Message, v.message)
	return start + " [cut: " + plain.Count(len(v.Message)-len(start), "more byte") + "]"
}

// fold stands for the files of a directory that are not named.
type fold struct {
	Dir       string `json:"dir"`
	Files     int    `json:"files"`
	Generated int    `json:"generated,omitempty"`
	Added     int    `json:"lines_added"`
	Removed   int    `json:"lines_removed"`
}

func (v *view) folds() []fold {
	dirs, named := map[string]fold{}, v.namedIndexes()
	for i, f := range v.Files {
		if len(named) > 0 && named[0] == i {
			named = named[1:]
			continue
		}
		dir := leadingDirs(f.Path, v.depth)
		sum := dirs[dir]
		sum.Dir = dir
		sum.Files++
		sum.Added += f.Added
		sum.Removed += f.Removed
		if f.Generated {
			sum.Generated++
		}
		dirs[dir] = sum
	}
	return slices.SortedFunc(maps.Values(dirs), func(a, b fold) int { return cmp.Compare(a.Dir, b.Dir) })
}

// leadingDirs returns the first directories of a path, at most depth of them, with a final slash.
func leadingDirs(path string, depth int) string {
	end := 0
	for range depth {
		end += strings.IndexByte(path[end:], '/') + 1
	}
	return cmp.Or(path[:end], "./")
}

// omissions counts what the draft leaves out.
type omissions struct {
	Files     int    `json:"files,omitempty"`
	Symbols   int    `json:"symbols,omitempty"`
	Hunks     int    `json:"hunks,omitempty"`
	Decisions int    `json:"decisions,omitempty"`
	Memory    int    `json:"memory_files,omitempty"`
	Notes     int    `json:"notes,omitempty"`
	Command   string `json:"command,omitempty"`
}

func (v *view) omissions() omissions {
	o := omissions{
		Files:     len(v.Files) - v.named,
		Decisions: len(v.Decisions) - len(picked(v.Decisions, v.decisions)),
		Memory:    len(v.Memory) - len(picked(v.Memory, v.memory)),
		Notes:     len(v.Span.Notes) - v.notes,
	}
	for _, f := range v.Files {
		o.Symbols += len(f.Symbols)
		o.Hunks += f.HunkCount
	}
	for _, f := range v.namedFiles() {
		o.Symbols -= min(len(f.Symbols), v.symbols)
		o.Hunks -= len(f.Hunks)
	}
	if o.Files+o.Symbols+o.Hunks+o.Notes > 0 {
		o.Command = v.diffCommand()
	}
	return o
}

func (v *view) diffCommand() string { return "handoff diff" + after(" --since ", v.Span.Rev) }

func (v *view) logCommand() string {
	return "git log" + either(v.Span.Commit == "", "", " "+short(v.Span.Commit)+"..")
}
