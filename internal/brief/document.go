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
	Name, Summary string // for the front matter, which Claude Code's memory wants
	// Opening begins the Starting Prompt, and is never cut.
	Opening  string
	Passages []Passage
	// Uncut is the path of the file that holds the passages whole.
	Uncut string
}

// Passage is prose under a heading of its own. Whoever fills it in passes the text through Clean.
type Passage struct {
	Part        Part
	Title, Text string
	// Intent says what is to be done, and so is the last thing to be cut.
	Intent bool
	// Most is how many bytes of it are worth showing, if not all. Ending keeps its end in place of its start.
	Most   int
	Ending bool
	// Verbatim is a program's output, shown as a code block after Lead.
	Verbatim bool
	Lead     string
}

// cut returns about n bytes of the passage, ending at a line or a word if one is near.
func (p Passage) cut(n int) string {
	if n = min(n, cmp.Or(p.Most, n)); n >= len(p.Text) {
		return p.Text
	}
	if p.Ending {
		text := p.Text[len(prefix(p.Text, len(p.Text)-n)):]
		if at := strings.IndexByte(text, '\n'); at >= 0 && at < n/2 {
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

// draft is how much of a document is shown.
type draft struct {
	*Document
	intent, rest int // bytes of each passage
	changes      map[string]string
	whole        bool
}

// write returns the text, its Starting Prompt, and how many bytes of the passages are left out.
func (d draft) write() (text, prompt string, omitted int) {
	const leastWorthShowing = 40
	var parts [UserInstructions + 1]string
	parts[StartingPrompt], parts[TaskState] = d.Opening, d.changes["Session Info"]
	for _, p := range d.Passages {
		n := d.rest
		if p.Intent {
			n = d.intent
		}
		shown := p.Text
		if !d.whole {
			shown = p.cut(n)
		}
		if len(shown) < min(len(p.Text), leastWorthShowing) || n == 0 && !d.whole {
			omitted += len(p.Text) + len(p.Lead)
			continue
		}
		if len(shown) < len(p.Text) {
			omitted += len(p.Text) - len(shown)
			shown = either(p.Ending, "[…]\n"+shown, shown+"\n[…]")
		}
		if p.Verbatim && shown != "" {
			shown = strings.TrimSpace(fenced("", shown))
		}
		if shown = strings.TrimSpace(nested(p.Lead + after("\n\n", shown))); shown != "" {
			parts[p.Part] += after("\n\n### ", p.Title) + "\n\n" + Inert(shown)
		}
	}
	parts[TaskState] += after("\n\n### Changes\n\n", d.changes["Changes This Session"])
	parts[KeyContext] += after("\n\n### Decisions\n\n", d.changes["Architectural Decisions"]) + after("\n\n", d.changes["Agent Memory"])
	if omitted > 0 {
		parts[KeyContext] += fmt.Sprintf("\n\nLeft out, partly at […]: %s of prose. All of it is in %s.", plain.Count(omitted, "byte"), code(d.Uncut))
	}
	text = fmt.Sprintf("---\nname: %s\ndescription: %q\ntype: project\n---\n# Session Handoff — %s\n",
		d.Name, "Session handoff — "+d.Summary, d.Time.Format("2006-01-02"))
	for p, body := range parts {
		text += "\n## " + Part(p).titles()[0] + "\n\n" + cmp.Or(strings.TrimSpace(body), either(Part(p) == UserInstructions, noInstructions, "Nothing to add.")) + "\n"
	}
	return text, parts[StartingPrompt], omitted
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

// Write spends the budget on the intent first. The other prose may take half of what is left, and the brief has the rest.
func (doc *Document) Write(budget int) (Written, error) {
	counter := tokens.Counter{}
	d := draft{Document: doc, changes: map[string]string{
		"Changes This Session": Count(doc.Files).String() + " (`handoff diff`); " + plain.Count(len(doc.Decisions), "decision") + " (`handoff decisions`)."}}
	size := func() int {
		text, _, _ := d.write()
		return counter.Count(text)
	}
	grow := func(knob *int, limit int) {
		best := 0
		sort.Search(16*min(budget, 1<<20), func(n int) bool {
			if *knob = n; size() > limit {
				return true
			}
			best = max(best, n)
			return false
		})
		*knob = best
	}
	if least := size(); least > budget {
		return Written{}, fault.Refuse("a budget of %s cannot hold even the document's header", plain.Count(budget, "token")).
			WithHint("use --token-budget %d or more", max(500, least+100))
	}
	// However long the notes are, a fifth is kept for naming the changes.
	grow(&d.intent, max(size(), budget*4/5))
	grow(&d.rest, (size()+budget)/2)
	// The brief's own header is dropped, so its budget may be somewhat more than the room that is left.
	const header = 200
	for least, room := d.changes, budget-size()+header; room > 0; {
		r, err := doc.Render(Layout{Format: Markdown, Budget: room, Threshold: Low})
		if err != nil {
			break // the counts stand alone
		}
		d.changes = borrow(r.Text)
		over := size() - budget
		if over <= 0 {
			break
		}
		d.changes, room = least, room-over-10
	}
	var w Written
	var omitted int
	if w.Text, w.Prompt, omitted = d.write(); omitted > 0 {
		d.whole = true
		w.Uncut, _, _ = d.write()
	}
	w.Tokens = counter.Count(w.Text)
	return w, nil
}

// Code returns a name or a command as a code span on one line, cleared of secrets.
func Code(text string) string { return code(CleanLine(text)) }
