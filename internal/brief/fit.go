package brief

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"strings"

	"handoff/internal/brief/tokens"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
)

// Layout says how to render a brief.
type Layout struct {
	Format Format
	// Budget bounds the whole text, in o200k tokens. At 0 there is no bound.
	Budget int
	// Threshold folds the tiers below it, under a budget.
	Threshold Tier
	// MaxDiffLines limits each file's diff, if it is above 0.
	MaxDiffLines int
}

// Rendering is a brief as text, and what went into it.
type Rendering struct {
	Text   string
	Tokens int // 0 without a budget
	// Files are those that are named, with the hunks that are shown.
	Files     []File
	Decisions []Decision
}

const (
	plainDiffLines = 50
	sectionFiles   = 15
	deepestFold    = 4
	fewSymbols     = 2
	// fewGenerated is how many generated files are still named one by one.
	fewGenerated = 3
)

// HunkBytes is how much hunk text the layout could make use of.
func (l Layout) HunkBytes() int {
	switch {
	case l.Format != Markdown:
		return 0
	case l.Budget == 0:
		return 64 << 20
	}
	return min(l.Budget, 1<<22) * 16
}

// Render writes the brief. It refuses a budget that cannot hold even the header.
func (b *Brief) Render(l Layout) (Rendering, error) {
	v := &view{Brief: b, Layout: l, hunks: map[int][]bool{}, decisions: make([]bool, len(b.Decisions)), memory: make([]bool, len(b.Memory))}
	generated := 0
	for _, f := range b.Files {
		if f.Generated {
			generated++
		}
	}
	for i, f := range b.Files {
		if l.Budget == 0 || f.Tier <= l.Threshold && (!f.Generated || generated <= fewGenerated || f.relevance > 0) {
			v.order = append(v.order, i)
		}
	}
	slices.SortStableFunc(v.order, func(i, j int) int { return byWorth(&b.Files[i], &b.Files[j]) })
	if l.Budget == 0 {
		v.showAll()
	} else if err := v.fit(); err != nil {
		return Rendering{}, err
	}
	return Rendering{v.render(), v.used, v.namedFiles(), picked(b.Decisions, v.decisions)}, nil
}

func (v *view) render() string {
	switch v.Format {
	case Markdown:
		return v.markdown()
	case JSON:
		return v.json()
	default:
		return v.section(v.Format)
	}
}

func (v *view) showAll() {
	all := func(n int) []bool { return slices.Repeat([]bool{true}, n) }
	v.message, v.notes, v.named, v.symbols = len(v.Message), len(v.Span.Notes), len(v.order), math.MaxInt
	v.decisions, v.memory = all(len(v.Decisions)), all(len(v.Memory))
	v.MaxDiffLines = cmp.Or(max(0, v.MaxDiffLines), plainDiffLines)
	if v.Git != nil {
		v.conflicts, v.commits = len(v.Git.Conflicts), len(v.Git.Commits)
	}
	for i, f := range v.Files {
		v.hunks[i] = all(len(f.Hunks))
	}
	if v.Format.IsSection() {
		v.named, v.symbols, v.commits = min(v.named, sectionFiles), 5, min(v.commits, 5)
	}
}

// fitter grows a draft. Every step is checked by counting the whole text, so no estimate can break the budget.
type fitter struct {
	*view
	counter tokens.Counter
}

func (f fitter) size() int { return f.counter.Count(f.render()) }

// grow sets knob to most, or else as high as it can go with the draft at limit tokens or fewer.
func (f fitter) grow(knob *int, most, limit int) {
	least := *knob
	fits := func(n int) bool {
		*knob = n
		return f.counter.Fits(f.render(), limit)
	}
	if most <= least || fits(most) {
		return
	}
	best := least
	sort.Search(most-least-1, func(i int) bool {
		ok := fits(least + 1 + i)
		if ok {
			best = max(best, least+1+i)
		}
		return !ok
	})
	*knob = best
}

// share is the limit that lets a step take one in so many of the tokens that are left.
func (f fitter) share(parts int) int {
	size := f.size()
	return size + (f.Budget-size)/parts
}

// item is a piece that is shown whole or not at all.
type item struct {
	shown *bool
	text  string
	// lines, for a hunk, counts what is shown of its file.
	lines *int
}

// take shows each item in turn if there is room for it.
func (f fitter) take(items []item) {
	const frame = 6 // about what a code fence or a separator costs
	var taken []item
	// The estimates err on the high side, so a second round uses up what the first left.
	for range 2 {
		room := f.Budget - f.size()
		for _, it := range items {
			lines := strings.Count(it.text, "\n")
			if *it.shown || room <= frame+lines || len(it.text) > 8*room ||
				it.lines != nil && f.MaxDiffLines > 0 && *it.lines+lines > f.MaxDiffLines || !f.counter.Fits(it.text, room-frame) {
				continue
			}
			if it.lines != nil {
				*it.lines += lines
			}
			*it.shown, room, taken = true, room-frame-f.counter.Count(it.text), append(taken, it)
		}
		for len(taken) > 0 && f.size() > f.Budget {
			*taken[len(taken)-1].shown, taken = false, taken[:len(taken)-1]
		}
	}
}

// fit spends the budget in this order: intent, git state, files, symbols, decisions, memory, hunks.
func (v *view) fit() error {
	f := fitter{v, tokens.Counter{}}
	v.used = v.Budget // no smaller number takes more tokens to write
	if least := f.size(); least > v.Budget {
		return fault.Refuse("a budget of %s cannot hold even the brief's header", plain.Count(v.Budget, "token")).
			WithHint("use --token-budget %d or more", max(500, least+20))
	}
	f.grow(&v.message, len(v.Message), v.Budget)
	f.grow(&v.notes, len(v.Span.Notes), f.share(2))
	if v.Git != nil {
		f.grow(&v.conflicts, len(v.Git.Conflicts), f.share(4))
		f.grow(&v.commits, len(v.Git.Commits), f.share(6))
	}
	if f.grow(&v.named, len(v.order), v.Budget); v.named < len(v.order) {
		// Where some must be folded anyway, a name with a few symbols says more than two bare ones.
		v.named, v.symbols = 0, fewSymbols
		f.grow(&v.depth, deepestFold, f.share(3))
		f.grow(&v.named, len(v.order), v.Budget)
	} else if v.named < len(v.Files) {
		f.grow(&v.depth, 2, f.share(10))
	}
	most := 0
	for _, file := range v.Files {
		most = max(most, len(file.Symbols))
	}
	f.grow(&v.symbols, most, v.Budget)
	f.take(v.prose())
	f.take(v.hunkItems())
	// The count is part of the text that it counts. It only falls from round to round, so this ends.
	for size := f.size(); size < v.used; size = f.size() {
		v.used = size
	}
	return nil
}

// prose lists the decisions, newest first, and then the memory files.
func (v *view) prose() (items []item) {
	for i, d := range slices.Backward(v.Decisions) {
		text := d.Markdown
		if v.Format == JSON {
			text = encodeJSON(d.JSON)
		} else if v.Format.IsSection() {
			text = d.ID + " " + d.Title
		}
		items = append(items, item{shown: &v.decisions[i], text: text})
	}
	for i, m := range v.Memory {
		items = append(items, item{shown: &v.memory[i], text: m.Path + "\n" + m.Text})
	}
	return items
}

// hunkItems goes tier by tier, and within one gives every file its first hunk before any gets its second. Imports come last of all.
func (v *view) hunkItems() (items []item) {
	type place struct {
		file, hunk, turn int
		imports          bool
	}
	var places []place
	for _, file := range v.order[:v.named] {
		v.hunks[file] = make([]bool, len(v.Files[file].Hunks))
		turn := 0
		for hunk, text := range v.Files[file].Hunks {
			at := place{file, hunk, turn, onlyImports(text)}
			if places = append(places, at); !at.imports {
				turn++
			}
		}
	}
	slices.SortStableFunc(places, func(a, b place) int {
		return cmp.Or(lastIf(a.imports, b.imports), byHunkPriority(&v.Files[a.file], &v.Files[b.file]), cmp.Compare(a.turn, b.turn))
	})
	lines := make([]int, len(v.Files))
	for _, at := range places {
		items = append(items, item{&v.hunks[at.file][at.hunk], v.Files[at.file].Hunks[at.hunk], &lines[at.file]})
	}
	return items
}
