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
	// plainDiffLines is the default of MaxDiffLines without a budget.
	plainDiffLines = 50
	// These bound a section without a budget, since an agent loads it at every start.
	sectionFiles, sectionSymbols, sectionCommits = 15, 5, 5
	// deepestFold is how many levels of directories the files that are not named may be folded into.
	deepestFold = 4
	// fewSymbols is how many symbols each named file gets first, where not all files can be named.
	fewSymbols = 2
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
	const bytesPerToken = 16 // This is generous, so that the fitting has hunks to choose from.
	return min(l.Budget, 1<<22) * bytesPerToken
}

// Render writes the brief. It refuses a budget that cannot hold even the header.
func (b *Brief) Render(layout Layout) (Rendering, error) {
	v := &view{
		Brief:     b,
		Layout:    layout,
		order:     namingOrder(b.Files, layout),
		hunks:     map[int][]bool{},
		decisions: make([]bool, len(b.Decisions)),
		memory:    make([]bool, len(b.Memory)),
	}
	if layout.Budget == 0 {
		v.showAll()
	} else if err := v.fit(); err != nil {
		return Rendering{}, err
	}
	return Rendering{Text: v.render(), Tokens: v.used, Files: v.namedFiles(), Decisions: picked(b.Decisions, v.decisions)}, nil
}

// namingOrder returns the indexes of the files that may be named, the most worth naming first.
// Under a budget it leaves out the tiers below the threshold, and generated files if there are many.
func namingOrder(files []File, layout Layout) []int {
	generated := 0
	for _, f := range files {
		if f.Generated {
			generated++
		}
	}
	var order []int
	for i, f := range files {
		isNoise := f.Generated && generated > fewGenerated && f.relevance == 0
		worthNaming := f.Tier <= layout.Threshold && !isNoise
		if worthNaming || layout.Budget == 0 {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(i, j int) int { return byWorth(&files[i], &files[j]) })
	return order
}

func (v *view) render() string {
	switch v.Format {
	case Markdown:
		return v.markdown()
	case JSON:
		return v.json()
	default:
		return v.section()
	}
}

// showAll is the view without a budget.
func (v *view) showAll() {
	all := func(n int) []bool { return slices.Repeat([]bool{true}, n) }
	v.message = len(v.Message)
	v.notes = len(v.Span.Notes)
	v.named = len(v.order)
	v.symbols = math.MaxInt
	v.decisions = all(len(v.Decisions))
	v.memory = all(len(v.Memory))
	if v.MaxDiffLines <= 0 {
		v.MaxDiffLines = plainDiffLines
	}
	if v.Git != nil {
		v.conflicts, v.commits = len(v.Git.Conflicts), len(v.Git.Commits)
	}
	for i, f := range v.Files {
		v.hunks[i] = all(len(f.Hunks))
	}
	if v.Format.IsSection() {
		v.named = min(v.named, sectionFiles)
		v.symbols = sectionSymbols
		v.commits = min(v.commits, sectionCommits)
	}
}

// fitter grows a draft. Every step is checked by counting the whole text, so no estimate can break the budget.
type fitter struct {
	*view
	counter tokens.Counter
}

func (f fitter) size() int { return f.counter.Count(f.render()) }

// grow raises one of the view's amounts to most, or else as high as it can go with the draft at limit tokens or fewer.
func (f fitter) grow(amount *int, most, limit int) {
	least := *amount
	fits := func(n int) bool {
		*amount = n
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
	*amount = best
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
	// fileLines counts the lines that are shown of a hunk's file. It is nil for other items.
	fileLines *int
}

// itemOverhead is about how many tokens a code fence or a separator costs.
const itemOverhead = 6

func (it item) lineCount() int { return strings.Count(it.text, "\n") }

// take shows each item in turn if there is room for it.
func (f fitter) take(items []item) {
	var taken []item
	// The estimates err on the high side, so a second round uses up what the first left.
	for range 2 {
		room := f.Budget - f.size()
		for _, it := range items {
			if *it.shown || !f.hasRoomFor(it, room) {
				continue
			}
			if it.fileLines != nil {
				*it.fileLines += it.lineCount()
			}
			*it.shown = true
			room -= itemOverhead + f.counter.Count(it.text)
			taken = append(taken, it)
		}
		for len(taken) > 0 && f.size() > f.Budget {
			*taken[len(taken)-1].shown = false
			taken = taken[:len(taken)-1]
		}
	}
}

// hasRoomFor reports whether an item fits into room tokens and, if it is a hunk, into its file's limit of lines.
func (f fitter) hasRoomFor(it item, room int) bool {
	lines := it.lineCount()
	// Counting tokens is slow, so an item that is plainly too long is not counted.
	if room <= itemOverhead+lines || len(it.text) > 8*room {
		return false
	}
	hasLineLimit := it.fileLines != nil && f.MaxDiffLines > 0
	if hasLineLimit && *it.fileLines+lines > f.MaxDiffLines {
		return false
	}
	return f.counter.Fits(it.text, room-itemOverhead)
}

// fit spends the budget in this order: intent, git state, files, symbols, decisions, memory, hunks.
func (v *view) fit() error {
	f := fitter{v, tokens.Counter{}}
	v.used = v.Budget // The count is part of the text, and no smaller number takes more tokens to write.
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
	f.growFiles()
	f.take(v.proseItems())
	f.take(v.hunkItems())
	// The count is part of the text that it counts. It only falls from round to round, so this ends.
	for size := f.size(); size < v.used; size = f.size() {
		v.used = size
	}
	return nil
}

// growFiles names as many files as fit, folds the rest by directory, and then adds symbols.
func (f fitter) growFiles() {
	f.grow(&f.named, len(f.order), f.Budget)
	if f.named < len(f.order) {
		// Where some must be folded anyway, a name with a few symbols says more than two bare ones.
		f.named, f.symbols = 0, fewSymbols
		f.grow(&f.depth, deepestFold, f.share(3))
		f.grow(&f.named, len(f.order), f.Budget)
	} else if f.named < len(f.Files) {
		f.grow(&f.depth, 2, f.share(10))
	}
	mostSymbols := 0
	for _, file := range f.Files {
		mostSymbols = max(mostSymbols, len(file.Symbols))
	}
	f.grow(&f.symbols, mostSymbols, f.Budget)
}

// proseItems lists the decisions, newest first, and then the memory files.
func (v *view) proseItems() []item {
	var items []item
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

// hunkItems goes tier by tier, and within one gives every file its first hunk before any gets its second.
// Hunks that change only imports come last of all.
func (v *view) hunkItems() []item {
	type place struct {
		file, hunk, turn int
		imports          bool
	}
	var places []place
	for _, file := range v.order[:v.named] {
		v.hunks[file] = make([]bool, len(v.Files[file].Hunks))
		turn := 0
		for hunk, text := range v.Files[file].Hunks {
			at := place{file: file, hunk: hunk, turn: turn, imports: changesOnlyImports(text)}
			places = append(places, at)
			if !at.imports {
				turn++
			}
		}
	}
	slices.SortStableFunc(places, func(a, b place) int {
		return cmp.Or(lastIf(a.imports, b.imports), byHunkPriority(&v.Files[a.file], &v.Files[b.file]), cmp.Compare(a.turn, b.turn))
	})
	var items []item
	lines := make([]int, len(v.Files))
	for _, at := range places {
		items = append(items, item{shown: &v.hunks[at.file][at.hunk], text: v.Files[at.file].Hunks[at.hunk], fileLines: &lines[at.file]})
	}
	return items
}
