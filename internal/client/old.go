package client

import (
	"bufio"
	"errors"
	"io"
	"slices"
	"strings"

	"handoff/internal/platform/redact"
)

// Historian is the old name of TranscriptReader.
type Historian = TranscriptReader

// History is what a successor needs of a transcript, in bounded memory. It is not yet cleared of secrets.
type History struct {
	Dir          string   // where the session began
	Goal         string   // the person's first prompt
	Instructions []string // the latest of their other prompts
	Earlier      int      // how many prompts came between the two
	Summary      string   // the client's own, from its last compaction
	Said         []string // the model's latest words
	Tasks        []Task
	Files        []string // those that its tools wrote, the latest last
	Runs         []*Run   // the latest commands
	Failure      *Run     // the last one that failed
	Mended       bool     // the same command has passed since
	Jobs         []Open   // work in the background that has not ended
	Questions    []Open   // to the person, not answered
	// Exposed holds what tools printed of files that exist to hold secrets.
	Exposed []string
}

// Task is an item of the model's own list.
type Task struct{ ID, Text, Status string }

// Run is a shell command.
type Run struct {
	ID, Command   string
	Output        string // its end, kept for a failure
	Ended, Failed bool
}

// Open is something begun and not ended.
type Open struct{ ID, Text string }

// What a History keeps. Texts are cut far beyond what a document shows, so that the redactor sees every secret whole.
const (
	mostPrompts = 30
	mostSaid    = 200
	mostFiles   = 300
	mostRuns    = 12
	mostOpen    = 50
	longestText = 32 << 10
	longestLine = 8 << 20
)

func push[T any](list []T, item T, most int) []T {
	if len(list) == most {
		list = slices.Delete(list, 0, 1)
	}
	return append(list, item)
}

// start keeps whole words, since half a secret would pass the redactor.
func start(text string) string {
	if len(text) <= longestText {
		return strings.TrimSpace(text)
	}
	return text[:max(0, strings.LastIndexAny(text[:longestText], " \n，。"))] + " …"
}

// Prompted adds a person's prompt. A ring is none.
func (h *History) Prompted(text string) {
	switch text = start(text); {
	case text == "" || RingKindOf(text) != "":
	case h.Goal == "":
		h.Goal = text
	default:
		h.Earlier += len(h.Instructions) / mostPrompts
		h.Instructions = push(h.Instructions, text, mostPrompts)
	}
}

// Say adds the model's words.
func (h *History) Say(text string) {
	if text = start(text); text != "" {
		h.Said = push(h.Said, text, mostSaid)
	}
}

// Summarise sets the summary.
func (h *History) Summarise(text string) { h.Summary = start(text) }

// Wrote adds a file.
func (h *History) Wrote(path string) {
	if path != "" {
		h.Files = push(slices.DeleteFunc(h.Files, func(known string) bool { return known == path }), path, mostFiles)
	}
}

// Run returns the command with this id, if it is among the latest.
func (h *History) Run(id string) *Run {
	if at := slices.IndexFunc(h.Runs, func(r *Run) bool { return r.ID == id }); at >= 0 {
		return h.Runs[at]
	}
	return nil
}

// Began adds a command, unless it is known, and returns it.
func (h *History) Began(id, command string) *Run {
	if h.Run(id) == nil {
		h.Runs = push(h.Runs, &Run{ID: id, Command: start(command)}, mostRuns)
	}
	return h.Run(id)
}

// Ended records how a command ended. A refusal of handoff's own is no failure of the work.
func (h *History) Ended(r *Run, failed bool, output string) {
	r.Ended, r.Failed = true, failed
	if len(output) > longestText {
		_, output, _ = strings.Cut(output[len(output)-longestText:], "\n")
	}
	if ShowsSecrets(r.Command) {
		h.Expose(output)
		output = redact.File(".env", output)
	}
	switch {
	case failed && !strings.HasPrefix(r.Command, "handoff next"):
		r.Output, h.Failure, h.Mended = strings.Clone(output), r, false
	case h.Failure != nil && h.Failure.Command == r.Command:
		h.Mended = true
	}
}

// Expose adds the content of a file of secrets.
func (h *History) Expose(text string) { h.Exposed = push(h.Exposed, start(text), mostOpen) }

// ShowsSecrets reports whether a command prints the environment, or names a file of secrets.
func ShowsSecrets(command string) bool {
	for part := range strings.FieldsFuncSeq(command, func(r rune) bool { return strings.ContainsRune(";|&\n", r) }) {
		words := strings.FieldsFunc(part, func(r rune) bool { return strings.ContainsRune(" \t'\"<", r) })
		if len(words) == 0 || words[0] == "source" || words[0] == "." {
			continue
		}
		if words[0] == "printenv" || words[0] == "env" && len(words) == 1 ||
			slices.Contains([]string{"cat", "head", "tail", "grep", "rg", "sed", "awk", "less", "more", "bat", "nl", "sort"}, words[0]) &&
				slices.ContainsFunc(words[1:], redact.IsSecretFile) {
			return true
		}
	}
	return false
}

// Opened returns list with one more thing begun.
func Opened(list []Open, id, text string) []Open {
	return push(Closed(list, id), Open{id, start(text)}, mostOpen)
}

// Closed returns list without the thing of that id.
func Closed(list []Open, id string) []Open {
	return slices.DeleteFunc(list, func(o Open) bool { return o.ID == id })
}

// Lines calls each for every line that is not too long to hold. The line is valid only during the call.
func Lines(r io.Reader, each func(line []byte)) error {
	in := bufio.NewReaderSize(r, longestLine)
	for skipping := false; ; {
		line, err := in.ReadSlice('\n')
		full := errors.Is(err, bufio.ErrBufferFull)
		if !full && !skipping {
			each(line)
		}
		if skipping = full; errors.Is(err, io.EOF) {
			return nil
		} else if err != nil && !full {
			return err
		}
	}
}
