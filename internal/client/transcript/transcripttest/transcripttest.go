// Package transcripttest helps to test a client's transcript reader.
package transcripttest

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"handoff/internal/client/transcript"
)

// Write puts a transcript in a temporary file, and returns its path.
func Write(t testing.TB, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "session.jsonl")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// Session is all that a read gave.
type Session struct {
	transcript.Info
	transcript.State
	Entries []transcript.Entry

	t testing.TB
}

// Read reads a transcript that is given as its lines.
func Read(t testing.TB, format transcript.Format, lines ...string) *Session {
	t.Helper()
	return ReadFile(t, format, Write(t, strings.Join(lines, "\n")+"\n"), transcript.Options{})
}

// ReadFile reads the transcript at path.
func ReadFile(t testing.TB, format transcript.Format, path string, options transcript.Options) *Session {
	t.Helper()
	s := &Session{t: t}
	info, err := format.Read(path, options, func(e transcript.Entry) bool {
		s.Entries = append(s.Entries, e)
		s.Add(e)
		return true
	})
	if err != nil {
		t.Fatal(err)
	}
	s.Info = info
	return s
}

// Containing returns options that keep only the lines which hold a word.
func Containing(word string) transcript.Options {
	return transcript.Options{Filter: func(line []byte) bool { return bytes.Contains(line, []byte(word)) }}
}

// Said returns the dialogue, an entry a string: "SPEAKER KIND: TEXT", with "QUESTION -> " before an answer's text.
func (s *Session) Said() []string {
	var said []string
	for _, e := range s.Entries {
		if e.Kind == transcript.Answer {
			e.Text = e.Question + " -> " + e.Text
		}
		if e.Kind.IsDialogue() {
			said = append(said, fmt.Sprintf("%s %s: %s", e.Speaker, e.Kind, e.Text))
		}
	}
	return said
}

// WantDialogue fails the test unless Said gives exactly these strings.
func (s *Session) WantDialogue(want ...string) {
	s.t.Helper()
	s.compare("the dialogue is", s.Said(), want)
}

// WantOutcomes fails the test unless exactly these calls ended. Each is given as "COMMAND: OUTCOME", or with the name of its tool.
func (s *Session) WantOutcomes(want ...string) {
	s.t.Helper()
	var got []string
	for _, e := range s.Entries {
		if e.Kind == transcript.CallEnded {
			got = append(got, fmt.Sprintf("%s: %s", cmp.Or(e.Call.Command, e.Call.Tool), e.Call.Outcome))
		}
	}
	s.compare("the calls ended as", got, want)
}

// WantFiles fails the test unless the session's tools wrote exactly these files.
func (s *Session) WantFiles(want ...string) {
	s.t.Helper()
	s.compare("the files written are", s.Files, want)
}

// WantUsage fails the test unless the session made so many requests, whose counts add up to total.
// As a reader of usage must, it takes the last entry for each id.
func (s *Session) WantUsage(requests int, total transcript.Usage) {
	s.t.Helper()
	byID := map[string]transcript.Usage{}
	for _, e := range s.Entries {
		if e.Kind == transcript.TokensUsed {
			byID[e.Usage.ID] = e.Usage
		}
	}
	var sum transcript.Usage
	for _, u := range byID {
		sum.Model = u.Model
		sum.Input += u.Input
		sum.CacheRead += u.CacheRead
		sum.CacheWrite += u.CacheWrite
		sum.Output += u.Output
	}
	if len(byID) != requests || sum != total {
		s.t.Errorf("%d requests used %+v, want %d that used %+v", len(byID), sum, requests, total)
	}
}

func (s *Session) compare(what string, got, want []string) {
	s.t.Helper()
	if !slices.Equal(got, want) {
		s.t.Errorf("%s\n\t%s\nwant\n\t%s", what, quoteEach(got), quoteEach(want))
	}
}

func quoteEach(list []string) string {
	var quoted []string
	for _, text := range list {
		quoted = append(quoted, fmt.Sprintf("%.300q", text))
	}
	return strings.Join(quoted, "\n\t")
}

// Fuzz checks what holds of any file: it can be read, only prompts, refusals and answers are the person's, and a prompt
// that follows it is the last word. last is the record of that prompt, whose text must be "the last prompt".
// The seeds are the files in testdata, a few lines at a time.
func Fuzz(f *testing.F, format transcript.Format, last string) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, text string) {
		s := Read(t, format, text, last)
		for _, e := range s.Entries {
			canBePersons := e.Kind == transcript.Prompt || e.Kind == transcript.Refusal || e.Kind == transcript.Answer
			if e.Speaker == transcript.Person && !canBePersons {
				t.Errorf("the person is given %+v", e)
			}
			if e.Start > e.End || e.End > s.End {
				t.Errorf("%+v lies outside the %d bytes that were read", e, s.End)
			}
		}
		// Some clients put the words of /handoff in the next prompt, which is then left out.
		isLost := !slices.Contains(s.Said(), "person prompt: the last prompt")
		if isLost && !strings.Contains(text, "handoff") {
			t.Errorf("the last prompt is lost: %q", s.Said())
		}
	})
}

func addSeeds(f *testing.F) {
	const linesInASeed = 24
	f.Add("null\n[]\n\xff\n" + strings.Repeat(`{"a":`, 20_000))
	paths, err := filepath.Glob("testdata/*.jsonl")
	if err != nil || len(paths) == 0 {
		f.Fatalf("there are no recorded transcripts: %v", err)
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		for lines := range slices.Chunk(strings.Split(string(data), "\n"), linesInASeed) {
			f.Add(strings.Join(lines, "\n"))
		}
	}
}
