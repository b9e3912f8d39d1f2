package succession

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"handoff/internal/brief"
	"handoff/internal/core/lineage"
	"handoff/internal/platform/files"
	"handoff/internal/storage/store"
)

type intent struct {
	lineage.Intent
	given string
}

// inherit numbers the document, and returns what the session was given by the one before it.
func (h *Handoff) inherit(db *store.DB, m memory) (intent, error) {
	parent, err := lineage.OriginOf(db, h.Author)
	// A session without our hooks joins its chain now.
	if id := documentIn(h.predecessor.history.Goal); parent == nil && err == nil && id != "" {
		if parent, err = lineage.Get(db, id); parent != nil && !h.dryRun {
			err = lineage.AddSuccessor(db, lineage.Successor{Session: h.Author, Client: h.Client, Document: id})
		}
	}
	if err != nil {
		return intent{}, err
	}
	if parent != nil && parent.Number > 0 {
		h.Number = parent.Number + 1
		document, _ := files.ReadText(parent.Path) // without it, all of a pasted prompt passes for the user's
		return intent{parent.Intent, shortPrompt(parent.Record) + document}, nil
	}
	// Its own earlier document has taken the place of any old one.
	own, err := lineage.LatestBy(db, h.Author)
	if own != nil && own.Number > 0 {
		h.Number = own.Number
		return intent{Intent: lineage.Intent{Task: own.Intent.Task, Context: own.Intent.Context}}, nil
	}
	h.Number = 2
	if old := m.latest(); old != nil && old.id == "" {
		h.Number = max(1, old.Number) + 1
		h.remark("Read the earlier document %s.", old.path)
		return intent{Intent: old.intent()}, err
	}
	return intent{}, err
}

func (e *documentFile) intent() lineage.Intent {
	in := lineage.Intent{Task: brief.Clean(e.Text[brief.StartingPrompt]), Context: brief.Clean(e.Text[brief.KeyContext])}
	if words := brief.Clean(e.Text[brief.UserInstructions]); words != "" {
		in.Instructions = []string{words}
	}
	return in
}

// gatherIntent joins the session's prompts and notes to what it inherited.
// The prompt that launched it is no goal, unless nothing else is known of the session before.
func (s *sources) gatherIntent(inherited intent, number int) {
	const mostInstructions = 30
	follows := number > 2 || inherited.Goal+inherited.Task != ""
	s.intent = inherited
	for _, prompt := range append([]string{s.history.Goal}, s.history.Instructions...) {
		if strings.Contains(prompt, continueMark) && follows {
			prompt = inherited.added(prompt)
		}
		switch {
		case prompt == "":
		case s.intent.Goal == "":
			s.intent.Goal = s.text(prompt)
		default:
			s.intent.Instructions = append(s.intent.Instructions, s.text(prompt))
		}
	}
	s.intent.Instructions = last(s.intent.Instructions, mostInstructions)
	s.intent.Task = cmp.Or(s.text(s.notes.Text[brief.StartingPrompt]), inherited.Task)
	s.intent.Context = cmp.Or(s.text(s.notes.Text[brief.KeyContext]), inherited.Context)
}

// added returns the lines that a person put beside a pasted Starting Prompt. A copy from a chat has lost its marks and
// line ends, so only letters and digits are compared.
func (in intent) added(prompt string) string {
	bare := func(text string) string {
		return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), "")
	}
	known := bare(in.given)
	lines := slices.DeleteFunc(strings.Split(prompt, "\n"), func(line string) bool {
		return known == "" || strings.Contains(line, continueMark) || strings.Contains(known, bare(line))
	})
	return strings.Join(lines, "\n")
}

// bequest is what the successor's own document starts from: the words that came with this handoff bind it too.
func (s *sources) bequest() lineage.Intent {
	in := s.intent.Intent
	if wishes := s.text(s.notes.Text[brief.UserInstructions]); wishes != "" {
		in.Instructions = append(slices.Clone(in.Instructions), wishes)
	}
	return in
}
