// Package plan reads a plan: a Markdown checklist as people write one, with prose around it.
package plan

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
)

// The limits of a plan.
const (
	MaxBytes = 1 << 20
	MaxItems = 1000 // Ticked items do not count.
	// MaxProse bounds the text around the items, since every worker is given it.
	MaxProse = 64 << 10
	MaxText  = 64 << 10 // This bounds the text of one item.
	maxLines = 50_000
)

// Plan is the items of a checklist, in their order, and all the text around them.
type Plan struct {
	Prose string
	Items []Item
}

// Item is one task of a plan.
type Item struct {
	Line   int
	Title  string
	Body   string
	Ticked bool

	ID     string
	After  []Reference
	Check  string
	Client string
}

// Reference is the name of an earlier task, with the line that names it.
type Reference struct {
	Name string
	Line int
}

// ReadFile returns the text of a plan's file, in whichever encoding an editor has saved it.
func ReadFile(path string) (string, error) {
	data, err := files.Read(path, MaxBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fault.Refuse("there is no plan %s", path).WithHint("check the path, or have one drafted with `handoff plan GOAL`")
	}
	if err != nil {
		return "", fault.Refuse("cannot read the plan %s: %w", path, err).WithHint("name a Markdown file of at most 1 MiB")
	}
	return string(files.Decode(data)), nil
}

// Parse reads a plan. It refuses one that could not be worked to its end, and names the line.
// A name in After that no item has may be that of an earlier task, so CheckNames comes next.
func Parse(text string) (Plan, error) {
	lines, err := splitLines(text)
	if err != nil {
		return Plan{}, err
	}
	groups, prose, err := groupLines(lines)
	if err != nil {
		return Plan{}, err
	}
	if len(groups) == 0 {
		return Plan{}, fault.Refuse("it has no task").WithHint("write each as an item of a checklist, outside code fences: - [ ] Add the table")
	}
	if p := joinLines(prose, 0); len(p) > MaxProse {
		return Plan{}, refuseAt(firstLinePast(prose, MaxProse), "the prose is longer than the limit of 64 KiB").
			WithHint("every worker is given all of it; move the details to a file that the plan names")
	}
	p := Plan{Prose: joinLines(prose, 0)}
	open := 0
	for _, g := range groups {
		item, err := readItem(g)
		if err != nil {
			return Plan{}, err
		}
		if !item.Ticked {
			open++
		}
		if open > MaxItems {
			return Plan{}, refuseAt(item.Line, "the plan has more than the limit of %d open tasks", MaxItems).WithHint("split it into several plans")
		}
		p.Items = append(p.Items, item)
	}
	return p, p.checkOrder()
}

// ParseTask reads the text of a single task. Its first line is the title, and the rest is as beneath an item of a plan.
func ParseTask(text string) (Item, error) {
	lines, err := splitLines(text)
	if err != nil {
		return Item{}, err
	}
	for len(lines) > 0 && lines[0].isBlank() {
		lines = lines[1:]
	}
	if len(lines) == 0 {
		return Item{}, fault.Refuse("the task has no text").WithHint("say what is to be done")
	}
	first := lines[0]
	if first.isCode {
		return readItem(group{first: first, title: "Do as the text says", rest: lines})
	}
	title := strings.TrimSpace(first.text)
	if m := first.marker(); m.isBox {
		title = m.rest
	} else if heading, isHeading := strings.CutPrefix(strings.TrimLeft(title, "#"), " "); isHeading {
		title = heading
	}
	return readItem(group{first: first, title: title, rest: lines[1:]})
}

func refuseAt(line int, format string, args ...any) *fault.Error {
	return fault.Refuse("line %d: %s", line, fmt.Sprintf(format, args...))
}

func firstLinePast(lines []line, limit int) int {
	size := 0
	for _, l := range lines {
		if size += len(l.text) + 1; size > limit {
			return l.number
		}
	}
	return lines[len(lines)-1].number
}
