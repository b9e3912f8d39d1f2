package transcript

import (
	"cmp"
	"slices"
	"strings"

	"handoff/internal/platform/redact"
)

// State is where a session's work stands, apart from its dialogue. It is built by adding each entry, in bounded memory.
type State struct {
	Tasks     []Task
	Files     []string // Its tools wrote them, the latest last.
	Runs      []*Run   // They are the latest commands.
	Failure   *Failure // It is the last command that failed, if any did.
	Jobs      []Open   // They run in the background, and have not ended.
	Questions []Open   // The person has not answered them.
	Exposed   []string // It holds what tools printed of files that exist to hold secrets.
}

// Run is a shell command. It has no Outcome until it has ended.
type Run struct {
	ID, Command string
	Outcome     Outcome
}

// Failure is a command that failed, and what has happened since.
type Failure struct {
	Command     string
	Output      string // It is the end of what the command printed.
	Mended      bool   // The same command has passed since.
	PassedSince bool   // Some command has passed since.
	InLastTurn  bool   // The person has given no prompt since.
	EndedTurn   bool   // No command had passed when the person gave their next prompt.
}

// Open is something that has begun and not ended.
type Open struct{ ID, Text string }

// These are the limits of a State. Texts are cut far beyond what a brief shows, so that the redactor sees every secret whole.
const (
	mostFiles   = 300
	mostRuns    = 12
	mostOpen    = 50
	longestText = 32 << 10
)

// Add takes the next entry of a transcript into account.
func (s *State) Add(e Entry) {
	switch e.Kind {
	case Prompt:
		s.Questions = nil
		if s.Failure != nil && s.Failure.InLastTurn {
			s.Failure.InLastTurn, s.Failure.EndedTurn = false, !s.Failure.PassedSince
		}
	case Refusal:
		s.Questions = without(s.Questions, e.Call.ID)
	case TasksChanged:
		s.Tasks = e.Tasks
	case JobEnded:
		s.Jobs = without(s.Jobs, e.Call.Job)
	case CallBegan:
		s.begin(e.Call)
	case CallEnded:
		s.end(e.Call, e.Text)
	}
}

func (s *State) begin(call Call) {
	if call.Command != "" {
		s.run(call)
	}
	for _, question := range call.Questions {
		s.Questions = push(s.Questions, Open{call.ID, Head(question)}, mostOpen)
	}
}

// run returns the Run of a call, and adds one if it is not among the latest.
func (s *State) run(call Call) *Run {
	if at := slices.IndexFunc(s.Runs, func(r *Run) bool { return r.ID == call.ID }); at >= 0 {
		return s.Runs[at]
	}
	run := &Run{ID: strings.Clone(call.ID), Command: Head(call.Command)}
	s.Runs = push(s.Runs, run, mostRuns)
	return run
}

func (s *State) end(call Call, output string) {
	if call.Job != "" {
		s.Jobs = without(s.Jobs, call.Job)
	}
	if call.Command != "" {
		s.endCommand(call, output)
	}
	switch call.Outcome {
	case Background:
		if call.Job != "" {
			s.Jobs = push(s.Jobs, Open{strings.Clone(call.Job), Head(cmp.Or(call.Command, call.Description))}, mostOpen)
		}
	case Succeeded:
		s.Questions = without(s.Questions, call.ID)
		for _, path := range call.Writes {
			s.addFile(path)
		}
		if call.Reads != "" && redact.IsSecretFile(call.Reads) {
			s.Exposed = push(s.Exposed, Head(output), mostOpen)
		}
	}
}

func (s *State) addFile(path string) {
	if path == "" {
		return
	}
	others := slices.DeleteFunc(s.Files, func(known string) bool { return known == path })
	s.Files = push(others, strings.Clone(path), mostFiles)
}

func (s *State) endCommand(call Call, output string) {
	run := s.run(call)
	run.Outcome = call.Outcome
	if call.Outcome == Refused {
		return
	}
	output = tail(output)
	if ShowsSecrets(run.Command) {
		s.Exposed = push(s.Exposed, Head(output), mostOpen)
		output = redact.File(".env", output)
	}
	switch {
	case call.Outcome == Failed && !strings.HasPrefix(run.Command, "handoff next"): // Its refusal is no failure of the work.
		s.Failure = &Failure{Command: run.Command, Output: strings.Clone(output), InLastTurn: true}
	case call.Outcome == Succeeded && s.Failure != nil:
		s.Failure.PassedSince = true
		s.Failure.Mended = s.Failure.Mended || s.Failure.Command == run.Command
	}
}

// push appends an item, and drops the oldest if the list is full.
func push[T any](list []T, item T, most int) []T {
	if len(list) == most {
		list = slices.Delete(list, 0, 1)
	}
	return append(list, item)
}

func without(list []Open, id string) []Open {
	return slices.DeleteFunc(list, func(o Open) bool { return o.ID == id })
}

// Head returns a copy of the first 32 kB of a text. It keeps whole words, since half a secret would pass the redactor.
func Head(text string) string {
	if len(text) <= longestText {
		return strings.Clone(strings.TrimSpace(text))
	}
	return text[:max(0, strings.LastIndexAny(text[:longestText], " \n，。"))] + " …"
}

// tail returns the whole lines in the last 32 kB of a text.
func tail(text string) string {
	if len(text) <= longestText {
		return text
	}
	_, lines, _ := strings.Cut(text[len(text)-longestText:], "\n")
	return lines
}

// ShowsSecrets reports whether a command prints the environment, or a file that exists to hold secrets.
func ShowsSecrets(command string) bool {
	endsCommand := func(r rune) bool { return strings.ContainsRune(";|&\n", r) }
	endsWord := func(r rune) bool { return strings.ContainsRune(" \t'\"<", r) }
	for part := range strings.FieldsFuncSeq(command, endsCommand) {
		if words := strings.FieldsFunc(part, endsWord); len(words) > 0 && printsSecrets(words[0], words[1:]) {
			return true
		}
	}
	return false
}

func printsSecrets(program string, args []string) bool {
	switch program {
	case "printenv":
		return true
	case "env":
		return len(args) == 0
	case "cat", "head", "tail", "grep", "rg", "sed", "awk", "less", "more", "bat", "nl", "sort":
		return slices.ContainsFunc(args, redact.IsSecretFile)
	}
	return false
}
