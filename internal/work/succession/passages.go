package succession

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/brief"
	"handoff/internal/client/transcript"
	"handoff/internal/core/mail"
	"handoff/internal/platform/plain"
	"handoff/internal/storage/home"
	"handoff/internal/work/succession/recap"
)

// sources is all that a document is made of, beside the project's changes and decisions.
type sources struct {
	*predecessor
	scrubber
	home  home.Home
	root  string
	notes brief.Parts

	// task and context come from the notes of this session, or else from those of an earlier one.
	task, context string
	dialogue      []recap.Message // It is cleared of secrets, and starts with the user's inherited words.
	hasOwnRequest bool            // The user has asked this session itself for something.
	request       request
	rules         []string
	recap         *recap.Recap

	ends                  []LooseEnd
	owed, unread, awaited []*mail.Message
	candidates            []string
	references            []string
}

// searchHint tells the successor how to find what its document lacks.
const searchHint = "`handoff search WORDS` finds it, in the transcripts, mail, decisions and earlier documents."

// note returns one part of the session's notes, cleared of secrets.
func (s *sources) note(part brief.Part) string { return s.text(s.notes.Text[part]) }

func (s *sources) hasNotes() bool { return s.notes.Text[brief.StartingPrompt] != "" }

// rank finds the last request and the standing rules, and ranks the rest of the dialogue for a budget.
func (s *sources) rank(budget int) {
	s.request = lastRequest(s.dialogue)
	s.rules = recap.Rules(s.dialogue[:s.request.first], longestRules)
	s.recap = recap.Rank(s.dialogue, recap.Options{
		Quoted: s.request.quoted,
		Shown:  append([]string{s.request.main, s.request.others}, s.rules...),
		Tokens: budget,
	})
}

// passages returns the prose of the document for the session with a number, in the order in which it is shown.
func (s *sources) passages(number int) []brief.Passage {
	instructions := s.note(brief.UserInstructions)
	return append(s.taskPassages(number), []brief.Passage{
		{Title: "The user adds", Text: instructions, Intent: true},
		{Title: "Rules that the user gave earlier, oldest first", Text: bullets(s.rules), Intent: true},
		s.failure(),
		{Title: "References", Text: list(s.references, brief.Code), Limit: 600},
		{Title: "What this document leaves out", Text: searchHint, Intent: true},

		{Part: brief.TaskState, Title: "Progress", Text: s.note(brief.TaskState), Intent: true},
		{Part: brief.TaskState, Title: "The transcript was not understood", Text: s.unknownFormat(), Intent: true},
		{Part: brief.TaskState, Title: "Left open", Text: listLooseEnds(s.ends), Intent: true, Limit: 1000},
		{Part: brief.TaskState, Title: "Unanswered mail", Text: s.unansweredMail(), Intent: true, Limit: 3000},
		{Part: brief.TaskState, Title: "Requests that it sent, whose answers will come as mail",
			Text: list(s.awaited, s.sentRequest), Intent: true, Limit: 1500},
		s.plan(),
		{Part: brief.TaskState, Title: "Task list", Text: s.taskList(), Limit: 1500},
		{Part: brief.TaskState, Title: "Last commands", Text: s.commands(), Limit: 450, KeepEnd: true},
		{Part: brief.TaskState, Title: "Files that the session wrote", Text: s.writtenFiles(), Limit: 700, KeepEnd: true},
		{Part: brief.TaskState, Title: "Candidates for later, in order", Text: bullets(s.candidates), Limit: 1000},

		{Part: brief.KeyContext, Text: s.context, Intent: true},
		s.compaction(),
		{Part: brief.KeyContext, Title: "From the conversation, oldest first", Excerpt: s.recap.Conversation,
			Lead: "A selection: replies and items of lists may be missing."},

		{Part: brief.UserInstructions, Text: instructions, Intent: true},
	}...)
}

// taskPassages says what the successor is to do. The first passage is the main task. It is the first of these that exists:
// the session's notes, a mailed task that is newer than the user's last request, that request, and the task from earlier notes.
func (s *sources) taskPassages(number int) []brief.Passage {
	mainTask := fmt.Sprintf("S%d main task", number)
	asked := brief.Passage{Title: "What the user last asked for", Text: s.request.main, Intent: true}
	alsoSaid := brief.Passage{Title: "The user's other words in that turn, which may still be open", Text: s.request.others, Intent: true}
	if s.hasNotes() {
		return []brief.Passage{{Title: mainTask, Text: s.task, Intent: true}, asked, alsoSaid}
	}
	mailed := brief.Passage{Title: "Open tasks that came as mail", Text: s.mailedTasks(), Intent: true}
	given := brief.Passage{Title: "The task that the last session was given", Text: s.task, Intent: true, Limit: 2500}
	steps := brief.Passage{Title: "Steps", Text: s.steps(), Intent: true}
	switch {
	case s.mailLeads():
		mailed.Title = mainTask
		return []brief.Passage{mailed, asked, alsoSaid, given, steps}
	case s.requestLeads():
		asked.Title = mainTask + ": what the user last asked for"
		return []brief.Passage{asked, alsoSaid, mailed, given, steps}
	case s.task != "":
		given.Title = mainTask + ": what the last session was given"
		return []brief.Passage{given, asked, alsoSaid, steps}
	}
	steps.Title = mainTask
	return []brief.Passage{steps}
}

// mailLeads reports whether the session owes a mailed task that came after the user's last request.
func (s *sources) mailLeads() bool {
	return slices.ContainsFunc(s.owed, func(m *mail.Message) bool {
		return m.Type == mail.TypeTask && m.Created.After(s.history.lastRequestAt)
	})
}

// requestLeads reports whether the user's last request is newer than any task from notes.
func (s *sources) requestLeads() bool {
	if s.request.main == "" {
		return false
	}
	return s.hasOwnRequest || s.task == ""
}

// subject returns the words of the main task, or "".
func (s *sources) subject() string {
	switch {
	case s.hasNotes():
		return s.task
	case s.mailLeads():
		at := slices.IndexFunc(s.owed, s.isQuotedTask)
		return s.text(s.owed[at].Body)
	case s.requestLeads():
		return s.request.subject
	}
	return s.task
}

// steps tells the successor of a session that left no notes how to go on.
func (s *sources) steps() string {
	const mostSteps = 8
	candidates := s.candidates
	text := "The last session left no notes. Go on with its work:"
	if s.subject() == "" && len(candidates) > 0 {
		text, candidates = "The last session left no notes and no goal. Take up "+candidates[0]+":", candidates[1:]
	}
	steps := []string{"Look at the changes so far (`handoff diff`); an edit may be half done."}
	if slices.ContainsFunc(s.dialogue, func(m recap.Message) bool { return m.Kind == recap.Reply }) {
		steps = append(steps, "See how far it got, at the end of the conversation under Key Context.")
	}
	if s.awaitsUser() {
		steps = append(steps, "Its last words ask the user a question. There is no answer yet, so do not take one for given.")
	}
	if s.requestsSince(recap.Plan) == 0 {
		steps = append(steps, "Do what is left of the approved plan under Task State.")
	}
	if failure := s.history.Failure; isOpen(failure) {
		steps = append(steps, "Find out why "+s.command(failure.Command)+" failed.")
	}
	if slices.ContainsFunc(s.owed, func(m *mail.Message) bool { return !s.isQuotedTask(m) }) {
		steps = append(steps, "Deal with the unanswered mail under Task State.")
	}
	for _, status := range []string{"in_progress", "pending"} {
		for _, task := range s.history.Tasks {
			if task.Status == status && len(steps) < mostSteps {
				steps = append(steps, s.line(task.Text))
			}
		}
	}
	if len(s.owed) > 0 {
		steps = append(steps, "Finish the work, check it, and answer that mail.")
	} else {
		steps = append(steps, "Finish the work, check it, and tell the user.")
	}
	for i, step := range steps {
		text += fmt.Sprintf("\n%d. %s", i+1, step)
	}
	fallback := "ask the user what comes next"
	if len(candidates) > 0 {
		fallback = candidates[0]
	}
	return text + "\n\nFallback: " + fallback + "."
}

// awaitsUser reports whether the session ended its turn with a question.
func (s *sources) awaitsUser() bool {
	if len(s.dialogue) == 0 || s.history.isWorking {
		return false
	}
	last := s.dialogue[len(s.dialogue)-1]
	return last.Kind == recap.Reply && recap.EndsInQuestion(last.Text)
}

// isOpen reports whether a failure is still work to do: it is from the last turn, and no command has passed since.
func isOpen(failure *transcript.Failure) bool {
	return failure != nil && failure.InLastTurn && !failure.PassedSince
}

// failure shows the last command that failed. It is part of the Starting Prompt only while it is open.
func (s *sources) failure() brief.Passage {
	failure := s.history.Failure
	if failure == nil {
		return brief.Passage{}
	}
	command := s.command(failure.Command)
	p := brief.Passage{Part: brief.TaskState, Title: "Last failing command", Verbatim: true, KeepEnd: true, Limit: 400}
	switch {
	case isOpen(failure):
		p.Part, p.Intent, p.Limit = brief.StartingPrompt, true, 1200
		p.Lead, p.Text = s.code(failure.Command), s.text(failure.Output)
	case s.isOvertaken(failure):
		return brief.Passage{}
	case failure.Mended:
		p.Lead = command + " failed, and has passed since."
	case failure.PassedSince:
		p.Lead, p.Text = command+" failed. Other commands have passed since.", s.text(failure.Output)
	default:
		p.Lead, p.Text = command+" failed before the user's last request.", s.text(failure.Output)
	}
	return p
}

// isOvertaken reports whether a failure of an earlier turn can be left out. One with which its turn ended stays while it is
// among the last commands, unless the same command has passed.
func (s *sources) isOvertaken(failure *transcript.Failure) bool {
	if failure.InLastTurn || !failure.PassedSince {
		return false
	}
	isRecent := slices.ContainsFunc(s.history.Runs, func(run *transcript.Run) bool { return run.Command == failure.Command })
	return !failure.EndedTurn || failure.Mended || !isRecent
}

// requestsSince counts the user's requests after the plan or the summary. It is -1 if there is none of that kind.
func (s *sources) requestsSince(kind recap.Kind) int {
	count := 0
	for _, m := range slices.Backward(s.dialogue) {
		switch m.Kind {
		case kind:
			return count
		case recap.Prompt:
			count++
		}
	}
	return -1
}

func (s *sources) compaction() brief.Passage {
	p := brief.Passage{Part: brief.KeyContext, Title: "From the agent's own summary at its last compaction"}
	p.Excerpt = func(n int) string { return s.recap.Sections(recap.Summary, n) }
	if s.requestsSince(recap.Summary) >= 0 && s.dialogue[len(s.dialogue)-1].Kind != recap.Summary {
		p.Lead = "The work went on after it, so what it calls open may be done."
	}
	return p
}

func (s *sources) plan() brief.Passage {
	p := brief.Passage{Part: brief.TaskState, Title: "From the plan that the user approved"}
	p.Excerpt = func(n int) string { return s.recap.Sections(recap.Plan, n) }
	if since := s.requestsSince(recap.Plan); since > 0 {
		p.Lead = fmt.Sprintf("The user has made %s since, so it may be done. ", plain.Count(since, "request"))
	}
	if s.history.planFile != "" {
		p.Lead += "All of it is in " + s.code(s.history.planFile) + "."
	}
	return p
}

// taskList lists the agent's open tasks, and then the last few that it has done.
func (s *sources) taskList() string {
	const mostDone = 4
	var open, done []string
	for _, task := range s.history.Tasks {
		switch task.Status {
		case "completed":
			done = append(done, "[x] "+s.line(task.Text))
		case "in_progress":
			open = append(open, "[ ] "+s.line(task.Text)+" (in progress)")
		default:
			open = append(open, "[ ] "+s.line(task.Text))
		}
	}
	return bullets(append(open, lastOf(done, mostDone)...))
}

// command returns the start of a command as a code span.
func (s *sources) command(text string) string {
	const longest = 110
	return brief.Code(plain.Line(strings.ReplaceAll(s.text(text), s.root+"/", ""), longest))
}

func (s *sources) commands() string {
	endings := map[transcript.Outcome]string{
		"":                    " (did not end)",
		transcript.Background: " (in the background)",
		transcript.Failed:     " (failed)",
		transcript.Refused:    " (refused)",
		transcript.Cancelled:  " (cancelled)",
	}
	return list(s.history.Runs, func(run *transcript.Run) string {
		if strings.HasPrefix(run.Command, "handoff next") {
			return ""
		}
		return s.command(run.Command) + endings[run.Outcome]
	})
}

// writtenFiles lists the files that the session wrote, with those of one folder on one line. The latest come last.
func (s *sources) writtenFiles() string {
	var folders []string
	names := map[string][]string{}
	for _, path := range s.history.Files {
		if relative, err := filepath.Rel(s.root, path); err == nil && filepath.IsLocal(relative) {
			path = relative
		}
		folder, name := filepath.Split(path)
		folders = append(slices.DeleteFunc(folders, func(known string) bool { return known == folder }), folder)
		names[folder] = append(names[folder], name)
	}
	const mostInFolder = 6
	return list(folders, func(folder string) string {
		if len(names[folder]) == 1 {
			return s.code(folder + names[folder][0])
		}
		var shown []string
		for _, name := range lastOf(names[folder], mostInFolder) {
			shown = append(shown, s.code(name))
		}
		if more := len(names[folder]) - mostInFolder; more > 0 {
			shown = append(shown, fmt.Sprintf("and %d more", more))
		}
		return "In " + s.code(cmp.Or(folder, "./")) + ": " + strings.Join(shown, ", ")
	})
}

// list returns a Markdown list with one item for each element, less those whose text is empty.
func list[T any](elements []T, item func(T) string) string {
	var lines []string
	for _, element := range elements {
		if text := item(element); text != "" {
			lines = append(lines, "- "+strings.ReplaceAll(text, "\n", "\n  "))
		}
	}
	return strings.Join(lines, "\n")
}

func bullets(items []string) string { return list(items, func(item string) string { return item }) }

func lastOf[T any](elements []T, n int) []T { return elements[max(0, len(elements)-n):] }
