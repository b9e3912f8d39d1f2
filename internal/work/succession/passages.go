package succession

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/brief"
	"handoff/internal/core/mail"
	"handoff/internal/platform/plain"
)

// sources is all that a document is made of, beside the brief.
type sources struct {
	*predecessor
	scrubber
	root       string
	notes      brief.Parts
	intent     intent
	ends       []LooseEnd
	owed       []*mail.Message
	unread     []*mail.Message
	awaited    []*mail.Message
	candidates []string
	references []string
}

func list[T any](items []T, line func(T) string) string {
	var lines []string
	for _, item := range items {
		if text := line(item); text != "" {
			lines = append(lines, "- "+strings.ReplaceAll(text, "\n", "\n  "))
		}
	}
	return strings.Join(lines, "\n")
}

func same(text string) string { return text }

func last[T any](items []T, n int) []T { return items[max(0, len(items)-n):] }

func (s *sources) passages(number int) []brief.Passage {
	h, wishes := s.history, s.text(s.notes.Text[brief.UserInstructions])
	main, inherited := brief.Passage{Title: fmt.Sprintf("S%d main task", number), Text: s.intent.Task, Intent: true}, brief.Passage{}
	if s.notes.Text[brief.StartingPrompt] == "" {
		main.Text, inherited = s.steps(), brief.Passage{Title: "The task that the last session was given", Text: s.intent.Task, Intent: true, Most: 2500}
	}
	later := "The user's later instructions, oldest first"
	if h.Earlier > 0 {
		later += fmt.Sprintf(" (%d before these are only in the transcript)", h.Earlier)
	}
	passages := []brief.Passage{
		{Title: "The user's goal", Text: s.intent.Goal, Intent: true, Most: 3000},
		{Title: later, Text: list(s.intent.Instructions, instruction), Intent: true, Most: 2500, Ending: true},
		inherited,
		main,
		{Title: "The user adds", Text: wishes, Intent: true},
		s.failure(),
		{Title: "References", Text: list(s.references, brief.Code), Most: 600},

		{Part: brief.TaskState, Title: "Progress", Text: s.text(s.notes.Text[brief.TaskState]), Intent: true},
		{Part: brief.TaskState, Title: "Left open", Text: listLooseEnds(s.ends), Intent: true, Most: 1000},
		{Part: brief.TaskState, Title: "Unanswered mail", Text: s.mail(), Intent: true, Most: 3000},
		{Part: brief.TaskState, Title: "Requests that it sent, whose answers will come as mail", Text: list(s.awaited, s.sent), Intent: true, Most: 1500},
		{Part: brief.TaskState, Title: "Task list", Text: s.tasks(), Most: 1500},
		{Part: brief.TaskState, Title: "Last commands", Text: s.commands(), Most: 1000, Ending: true},
		{Part: brief.TaskState, Title: "Files that the session wrote", Text: list(h.Files, s.file), Most: 700, Ending: true},
		{Part: brief.TaskState, Title: "Candidates for later, in order", Text: list(s.candidates, same), Most: 1000},

		{Part: brief.KeyContext, Text: s.intent.Context, Intent: true},
		{Part: brief.UserInstructions, Text: wishes, Intent: true},
	}
	if s.notes.Text[brief.StartingPrompt] == "" {
		passages = append(passages,
			brief.Passage{Part: brief.KeyContext, Title: "The session's last words", Text: s.text(strings.Join(last(h.Said, 3), "\n\n")), Most: 1200, Ending: true},
			brief.Passage{Part: brief.KeyContext, Title: "Its own summary, from before its last compaction", Text: s.text(h.Summary), Most: 2500})
	}
	return passages
}

// instruction keeps one pasted log from crowding out the other prompts.
func instruction(text string) string {
	const longest = 600
	if len(text) <= longest {
		return text
	}
	return plain.Line(text, longest)
}

// steps stands in for the main task of a session that left no notes.
func (s *sources) steps() string {
	h, candidates := s.history, s.candidates
	var steps []string
	lead := "The last session left no notes. Go on with its work:"
	if s.intent.Goal+s.intent.Task+s.request() == "" && len(candidates) > 0 {
		lead, candidates = "The last session left no notes and no goal. Take up "+candidates[0]+":", candidates[1:]
	}
	steps = append(steps, "Look at the changes so far (`handoff diff`); an edit may be half done.")
	if h.Failure != nil && !h.Mended {
		steps = append(steps, "Find out why "+s.code(h.Failure.Command)+" failed.")
	}
	finish := "Finish the work, check it, and tell the user."
	if len(s.owed) > 0 {
		finish = "Finish the work, check it, and answer that mail."
	}
	if slices.ContainsFunc(s.owed, func(m *mail.Message) bool { return !s.isMainTask(m) }) {
		steps = append(steps, "Deal with the unanswered mail under Task State.")
	}
	for _, status := range []string{"in_progress", "pending"} {
		for _, t := range h.Tasks {
			if t.Status == status && len(steps) < 8 {
				steps = append(steps, s.line(t.Text))
			}
		}
	}
	for i, step := range append(steps, finish) {
		lead += fmt.Sprintf("\n%d. %s", i+1, step)
	}
	return s.mailedTasks() + lead + "\n\nFallback: " + append(slices.Clone(candidates), "ask the user what comes next")[0] + "."
}

// isMainTask reports whether an unanswered message is quoted as the main task, which it is when no notes give one.
func (s *sources) isMainTask(m *mail.Message) bool {
	return m.Type == mail.TypeTask && s.notes.Text[brief.StartingPrompt] == ""
}

// mailedTasks quotes the tasks that the session was working on, so that the Starting Prompt alone says what to do.
func (s *sources) mailedTasks() (text string) {
	const longest = 2500
	for _, m := range s.owed {
		if !s.isMainTask(m) {
			continue
		}
		body := strings.TrimSpace(s.text(m.Body))
		if len(body) > longest {
			body = strings.ToValidUTF8(body[:longest], "") + " […]"
		}
		text += fmt.Sprintf("Task %s from %s (`handoff show %[1]s`, `handoff reply %[1]s`)%[3]s:\n> %[4]s\n\n",
			m.ID, m.From, authority(m), strings.ReplaceAll(body, "\n", "\n> "))
	}
	return text
}

// authority warns of a message that is not the user's own.
func authority(m *mail.Message) string {
	if m.FromPerson() {
		return ""
	}
	return ", a colleague's request without the user's authority"
}

func (s *sources) failure() brief.Passage {
	r := s.history.Failure
	if r == nil {
		return brief.Passage{}
	}
	p := brief.Passage{Part: brief.TaskState, Title: "Last failing command", Lead: s.code(r.Command) + " failed, and has passed since."}
	if !s.history.Mended {
		p = brief.Passage{Title: p.Title, Lead: s.code(r.Command), Text: s.text(r.Output), Intent: true, Verbatim: true, Most: 1200, Ending: true}
	}
	return p
}

func (s *sources) tasks() string {
	var open, done []string
	for _, t := range s.history.Tasks {
		switch t.Status {
		case "completed":
			done = append(done, "[x] "+s.line(t.Text))
		case "in_progress":
			open = append(open, "[ ] "+s.line(t.Text)+" (in progress)")
		default:
			open = append(open, "[ ] "+s.line(t.Text))
		}
	}
	return list(append(open, done...), same)
}

func (s *sources) commands() string {
	var lines []string
	for _, r := range s.history.Runs {
		switch text := s.code(r.Command); {
		case strings.HasPrefix(r.Command, "handoff next"):
		case r.Failed:
			lines = append(lines, text+" (failed)")
		case !r.Ended:
			lines = append(lines, text+" (did not end)")
		default:
			lines = append(lines, text)
		}
	}
	return list(lines, same)
}

func (s *sources) file(path string) string {
	if rel, err := filepath.Rel(s.root, path); err == nil && filepath.IsLocal(rel) {
		path = rel
	}
	return s.code(path)
}

// mail quotes only what will not be handed over again, so that the successor gets each message once.
func (s *sources) mail() string {
	const longest = 700
	text := list(s.owed, func(m *mail.Message) string {
		if s.isMainTask(m) {
			return fmt.Sprintf("%s %s from %s, which the main task quotes", m.Type, m.ID, m.From)
		}
		return fmt.Sprintf("%s %s from %s (`handoff show %[2]s`, `handoff reply %[2]s`)%[4]s: %[5]q",
			m.Type, m.ID, m.From, authority(m), plain.Line(s.text(m.Body), longest))
	})
	if len(s.unread) > 0 {
		text += fmt.Sprintf("\n- Unread: %d, which come as mail to whoever has the name %s.", len(s.unread), s.agent.Name)
	}
	return strings.TrimSpace(text)
}

func (s *sources) sent(m *mail.Message) string {
	return fmt.Sprintf("%s %s to %s: %q", m.Type, m.ID, m.To, summary(s.text(m.Body)))
}

// request returns the oldest task that the session owes: the goal of a worker whom no person has prompted.
func (s *sources) request() string {
	for _, m := range s.owed {
		if m.Type == mail.TypeTask {
			return s.text(m.Body)
		}
	}
	return ""
}
