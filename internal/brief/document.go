package brief

import (
	"cmp"
	"fmt"
	"sort"
	"strings"

	"handoff/internal/brief/tokens"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
)

// Document is the rendering of a brief from which a fresh session goes on.
type Document struct {
	*Brief
	Name, Summary string // They go into the front matter, which Claude Code's memory wants.
	// Opening begins the Starting Prompt, and is never cut.
	Opening  string
	Passages []Passage
	// Sentences is the largest number that is worth giving to a passage's Excerpt.
	Sentences int
	// Uncut is the path of the file that holds the passages whole.
	Uncut string
}

// Passage is prose under a heading of its own. Whoever fills it in passes the text through Clean.
type Passage struct {
	Part        Part
	Title, Text string
	// Lead stands before the text, and is not cut.
	Lead string
	// Excerpt, if set, takes the place of Text. It returns the passage's share of the best n sentences of the dialogue.
	Excerpt func(n int) string
	// Intent marks a passage that says what is to be done, and so is the last thing to be cut.
	Intent bool
	// Limit is how many bytes of the text are worth showing, if not all. KeepEnd keeps its end in place of its start.
	Limit   int
	KeepEnd bool
	// Verbatim marks a program's output, which is shown as a code block.
	Verbatim bool
}

// cut returns about n bytes of the passage's text. It cuts at the end of a line if one is near.
func (p Passage) cut(n int) string {
	n = min(n, cmp.Or(p.Limit, n))
	if n >= len(p.Text) {
		return p.Text
	}
	if p.KeepEnd {
		text := p.Text[len(prefix(p.Text, len(p.Text)-n)):]
		if at := strings.IndexByte(text, '\n'); at >= 0 && at < n*3/4 {
			text = text[at+1:]
		}
		return text
	}
	text := prefix(p.Text, n)
	if at := strings.LastIndexByte(text, '\n'); at > n/2 {
		return text[:at]
	}
	return text
}

// draft says how much of a document is shown.
type draft struct {
	*Document
	intentBytes, otherBytes int // Each passage of that sort may show this many bytes.
	sentences               int
	// changes holds the chapters of the project's brief, by title.
	changes map[string]string
	whole   bool // It lifts the limits on bytes.

	counter tokens.Counter
}

// show returns the body of a passage, and how many bytes of it are left out.
func (d *draft) show(p Passage) (body string, omitted int) {
	const leastWorthShowing = 40
	text := p.Text
	switch {
	case p.Excerpt != nil:
		if text = p.Excerpt(d.sentences); text == "" {
			return "", 0
		}
	case !d.whole:
		allowed := d.otherBytes
		if p.Intent {
			allowed = d.intentBytes
		}
		if allowed == 0 {
			return "", len(p.Text) + len(p.Lead)
		}
		if text = p.cut(allowed); len(text) < min(len(p.Text), leastWorthShowing) {
			return "", len(p.Text) + len(p.Lead)
		}
		if omitted = len(p.Text) - len(text); omitted > 0 {
			text = either(p.KeepEnd, "[…]\n"+text, text+"\n[…]")
		}
	}
	if p.Verbatim && text != "" {
		text = strings.TrimSpace(fenced("", text))
	}
	return Inert(strings.TrimSpace(nested(strings.TrimSpace(p.Lead) + after("\n\n", text)))), omitted
}

// write returns the text, its Starting Prompt, and how many bytes of the passages are left out.
func (d *draft) write() (text, prompt string, omitted int) {
	var parts [UserInstructions + 1]string
	parts[StartingPrompt], parts[TaskState] = d.Opening, d.changes["Session Info"]
	for _, p := range d.Passages {
		body, cut := d.show(p)
		omitted += cut
		if body != "" {
			parts[p.Part] += after("\n\n### ", p.Title) + "\n\n" + body
		}
	}
	parts[TaskState] += after("\n\n### Changes\n\n", d.changes["Changes This Session"])
	parts[KeyContext] += after("\n\n### Decisions\n\n", d.changes["Architectural Decisions"]) + after("\n\n", d.changes["Agent Memory"])
	if omitted > 0 {
		parts[KeyContext] += fmt.Sprintf("\n\nLeft out, partly at […]: %s of prose. All of it is in %s.",
			plain.Count(omitted, "byte"), code(d.Uncut))
	}
	text = fmt.Sprintf("---\nname: %s\ndescription: %q\ntype: project\n---\n# Session Handoff — %s\n",
		d.Name, "Session handoff — "+d.Summary, d.Time.Format("2006-01-02"))
	for i, body := range parts {
		ifEmpty := either(Part(i) == UserInstructions, noInstructions, "Nothing to add.")
		text += "\n## " + Part(i).titles()[0] + "\n\n" + cmp.Or(strings.TrimSpace(body), ifEmpty) + "\n"
	}
	return text, parts[StartingPrompt], omitted
}

// size counts the tokens of the whole draft.
func (d *draft) size() int {
	text, _, _ := d.write()
	return d.counter.Count(text)
}

// grow raises one of the draft's amounts towards most, as far as the draft stays within limit tokens. It never lowers it.
func (d *draft) grow(amount *int, most, limit int) {
	least := *amount
	if *amount = most; d.size() <= limit {
		return
	}
	best := least
	sort.Search(most-least, func(step int) bool {
		*amount = least + step
		if d.size() > limit {
			return true
		}
		best = max(best, *amount)
		return false
	})
	*amount = best
}

// growChanges shows as much of the project's brief as keeps the draft within limit tokens. If none fits, the draft stays as it is.
func (d *draft) growChanges(limit int) {
	// The brief's own header is dropped, so its budget may be somewhat more than the room that is left.
	const header, step = 200, 10
	before := d.changes
	d.changes = nil
	for room := limit - d.size() + header; room > 0; {
		rendering, err := d.Render(Layout{Format: Markdown, Budget: room, Threshold: Low})
		if err != nil { // The room is too small for any brief.
			break
		}
		d.changes = borrow(rendering.Text)
		over := d.size() - limit
		if over <= 0 {
			return
		}
		room -= over + step
	}
	d.changes = before
}

// Written is a document as text.
type Written struct {
	Text, Prompt string
	Tokens       int
	// Uncut is empty unless prose was left out.
	Uncut string
}

// DocumentHunkBytes is how much hunk text a document of that budget could make use of.
func DocumentHunkBytes(budget int) int { return Layout{Format: Markdown, Budget: budget}.HunkBytes() }

// Write fits the document to a budget. The intent comes first, but always leaves a fifth for the project's changes.
// The other passages get a small share, and the dialogue all the rest. What the dialogue does not need goes to the others again.
func (doc *Document) Write(budget int) (Written, error) {
	counts := Count(doc.Files).String() + " (`handoff diff`); " + plain.Count(len(doc.Decisions), "decision") + " (`handoff decisions`)."
	d := &draft{Document: doc, changes: map[string]string{"Changes This Session": counts}, counter: tokens.Counter{}}
	if least := d.size(); least > budget {
		return Written{}, fault.Refuse("a budget of %s cannot hold even the document's header", plain.Count(budget, "token")).
			WithHint("use --token-budget %d or more", max(500, least+100))
	}
	mostBytes, changesShare := 16*min(budget, 1<<20), budget/5
	share := func(parts int) int { return d.size() + (budget-d.size())/parts }

	d.grow(&d.intentBytes, mostBytes, max(d.size(), budget-changesShare))
	if doc.Sentences > 0 {
		d.growChanges(min(budget, d.size()+changesShare))
		d.grow(&d.otherBytes, mostBytes, share(8))
		d.grow(&d.sentences, doc.Sentences, budget)
	}
	if d.sentences == doc.Sentences {
		d.grow(&d.otherBytes, mostBytes, share(2))
		d.growChanges(budget)
	}

	text, prompt, omitted := d.write()
	written := Written{Text: text, Prompt: prompt, Tokens: d.counter.Count(text)}
	if omitted > 0 {
		d.whole, d.sentences = true, doc.Sentences
		written.Uncut, _, _ = d.write()
	}
	return written, nil
}

// Code returns a name or a command as a code span on one line, cleared of secrets.
func Code(text string) string { return code(CleanLine(text)) }
