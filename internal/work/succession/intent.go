package succession

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"handoff/internal/brief"
	"handoff/internal/core/lineage"
	"handoff/internal/platform/files"
	"handoff/internal/storage/store"
	"handoff/internal/work/succession/recap"
)

// inheritance is what a session was given by the one before it.
type inheritance struct {
	lineage.Intent
	// given is the text of its document and of the prompt that names it. It is empty if they are not known.
	given string
}

// inherit numbers the document, and returns what the session was given by the one before it.
func (h *Handoff) inherit(q store.Q, m memory) (inheritance, error) {
	origin, err := h.origin(q)
	if err != nil {
		return inheritance{}, fmt.Errorf("find the document that the session went on from: %w", err)
	}
	if origin != nil && origin.Number > 0 {
		h.Number = origin.Number + 1
		document, _ := files.ReadText(origin.Path) // If the file is gone, its stored intent still holds.
		return inheritance{origin.Intent, shortPrompt(origin.Record) + document}, nil
	}
	// The session's own earlier document has taken the place of any that an older tool wrote.
	own, err := lineage.LatestBy(q, h.Author)
	if err != nil {
		return inheritance{}, fmt.Errorf("find the session's last document: %w", err)
	}
	if own != nil && own.Number > 0 {
		h.Number = own.Number
		return inheritance{Intent: lineage.Intent{Task: own.Intent.Task, Context: own.Intent.Context}}, nil
	}
	h.Number = 2
	if old := m.latest(); old != nil && old.id == "" {
		h.Number = max(1, old.Number) + 1
		h.remark("Read the earlier document %s.", old.path)
		return inheritance{Intent: old.intent()}, nil
	}
	return inheritance{}, nil
}

// origin returns the document that the session went on from, or nil. A session without handoff's hooks joins its chain here.
func (h *Handoff) origin(q store.Q) (*lineage.Document, error) {
	origin, err := lineage.OriginOf(q, h.Author)
	if err != nil {
		return nil, err
	}
	id := documentIn(h.predecessor.history.firstPrompt)
	if origin != nil || id == "" {
		return origin, nil
	}
	named, err := lineage.Get(q, id)
	if err != nil {
		return nil, err
	}
	if named == nil || h.dryRun {
		return named, nil
	}
	return named, lineage.AddSuccessor(q, lineage.Successor{Session: h.Author, Client: h.Client, Document: id})
}

func (f *documentFile) intent() lineage.Intent {
	intent := lineage.Intent{Task: brief.Clean(f.Text[brief.StartingPrompt]), Context: brief.Clean(f.Text[brief.KeyContext])}
	if words := brief.Clean(f.Text[brief.UserInstructions]); words != "" {
		intent.Instructions = []string{words}
	}
	return intent
}

// joinInheritance makes one dialogue, cleared of secrets, of the user's inherited words and the session's own.
// It also settles the task and the context, for which the session's notes take the place of inherited ones.
func (s *sources) joinInheritance(inherited inheritance) {
	for _, words := range append([]string{inherited.Goal}, inherited.Instructions...) {
		if words != "" {
			s.dialogue = append(s.dialogue, recap.Message{Kind: recap.Prompt, Text: s.Replace(words)})
		}
	}
	knowsOrigin := len(s.dialogue) > 0 || inherited.Task != "" || inherited.given != ""
	for _, m := range s.history.kept.Dialogue() {
		// The prompt that started a successor quotes an agent and its mail, so it never counts as the user's word.
		if m.Kind == recap.Handover {
			if !knowsOrigin {
				_, pasted, _ := strings.Cut(m.Text, "\n")
				inherited.Task = s.text(pasted)
			}
			m = recap.Message{Kind: recap.Prompt, Text: linesAddedTo(inherited.given, m.Text)}
		}
		m.Text, m.Question = s.text(m.Text), s.text(m.Question)
		if !m.Kind.IsUser() {
			m.Text = strings.ReplaceAll(m.Text, s.root+"/", "")
		}
		if m.Text != "" {
			s.dialogue = append(s.dialogue, m)
			s.hasOwnRequest = s.hasOwnRequest || m.Kind == recap.Prompt
		}
	}
	s.task = cmp.Or(s.note(brief.StartingPrompt), inherited.Task)
	s.context = cmp.Or(s.note(brief.KeyContext), inherited.Context)
}

// linesAddedTo returns the lines that a person put beside a pasted Starting Prompt, given the text of its document.
// A copy from a chat has lost its marks and line ends, so only letters and digits are compared.
func linesAddedTo(document, prompt string) string {
	bare := func(text string) string {
		return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), "")
	}
	known := bare(document)
	// Without the document's Starting Prompt, its lines cannot be told from the person's.
	if !strings.Contains(document, "## Starting Prompt") && strings.Contains(prompt, continueMark+" This is S") {
		return ""
	}
	lines := slices.DeleteFunc(strings.Split(prompt, "\n"), func(line string) bool {
		return strings.Contains(line, continueMark) || strings.Contains(known, bare(line))
	})
	return strings.Join(lines, "\n")
}

// intentToPassOn returns what the successor's own document starts from. It holds the user's words that rank best,
// so a rule outlives any number of sessions, and the words that came with this handoff.
func (s *sources) intentToPassOn() lineage.Intent {
	intent := lineage.Intent{Task: s.task, Context: s.context}
	words := s.recap.UserWords()
	if len(words) > 0 {
		intent.Goal, intent.Instructions = words[0], words[1:]
	}
	if instructions := s.note(brief.UserInstructions); instructions != "" {
		intent.Instructions = append(intent.Instructions, instructions)
	}
	return intent
}
