package transcript

import (
	"slices"
	"strconv"
	"strings"
	"testing"
)

func ran(command string, outcome Outcome, output string) Entry {
	return Entry{}.Ended(Call{ID: command + string(outcome), Command: command}, outcome, output)
}

func stateAfter(entries ...Entry) State {
	var s State
	for _, e := range entries {
		s.Add(e)
	}
	return s
}

func TestAFailureKnowsWhatHasHappenedSince(t *testing.T) {
	for name, test := range map[string]struct {
		then Entry
		want Failure
	}{
		"a cancelled command": {ran("make", Cancelled, ""), Failure{InLastTurn: true}},
		"a refused command":   {ran("rm", Refused, ""), Failure{InLastTurn: true}},
		"handoff's refusal":   {ran("handoff next", Failed, ""), Failure{InLastTurn: true}},
		"another that passed": {ran("make all", Succeeded, ""), Failure{InLastTurn: true, PassedSince: true}},
		"the same one passed": {ran("make", Succeeded, ""), Failure{InLastTurn: true, PassedSince: true, Mended: true}},
		"a new prompt":        {Entry{}.Said(Person, Prompt, "next"), Failure{EndedTurn: true}},
	} {
		test.want.Command, test.want.Output = "make", "boom"
		if got := stateAfter(ran("make", Failed, "boom"), test.then).Failure; *got != test.want {
			t.Errorf("after %s it is %+v, want %+v", name, got, test.want)
		}
	}
}

func TestOnlyASuccessfulCallWritesAFile(t *testing.T) {
	write := func(path string, outcome Outcome) Entry {
		return Entry{}.Ended(Call{Writes: []string{path}}, outcome, "")
	}
	s := stateAfter(write("a", Succeeded), write("b", Succeeded), write("c", Failed), write("d", Refused), write("a", Succeeded),
		Entry{}.Began(Call{Writes: []string{"e"}}))
	if !slices.Equal(s.Files, []string{"b", "a"}) {
		t.Errorf("got %q", s.Files)
	}
}

func TestAQuestionStaysOpenUntilThePersonSpeaks(t *testing.T) {
	call := Call{ID: "q", Questions: []string{"Which?"}}
	for _, test := range []struct {
		then Entry
		open int
	}{
		{Entry{}.Ended(call, Cancelled, ""), 1},
		{Entry{}.Said(Handoff, Ring, "ring"), 1},
		{Entry{}.Ended(call, Succeeded, ""), 0},
		{Entry{}.Refused(call, "neither"), 0},
		{Entry{}.Said(Person, Prompt, "the second"), 0},
	} {
		if got := stateAfter(Entry{}.Began(call), test.then).Questions; len(got) != test.open {
			t.Errorf("after a %s the open questions are %v", test.then.Kind, got)
		}
	}
}

func TestPrintedSecretsAreNotedAndKeptOutOfAFailure(t *testing.T) {
	s := stateAfter(Entry{}.Ended(Call{Reads: "/shop/.env"}, Succeeded, "A=first"), Entry{}.Ended(Call{Reads: "a.go"}, Succeeded, "code"),
		ran("cat .env; false", Failed, "HOST=second"))
	if !slices.Equal(s.Exposed, []string{"A=first", "HOST=second"}) || strings.Contains(s.Failure.Output, "second") {
		t.Errorf("exposed %q, and the failure printed %q", s.Exposed, s.Failure.Output)
	}
}

func TestCommandsThatShowSecretsAreKnown(t *testing.T) {
	for command, want := range map[string]bool{
		"env": true, "make && printenv HOME": true, "grep KEY '.env.local' | wc": true, "sort <.env": true,
		"env A=1 make": false, "source .env": false, "cat main.go": false, "": false,
	} {
		if ShowsSecrets(command) != want {
			t.Errorf("%q shows secrets: %t", command, !want)
		}
	}
}

func TestAStateDoesNotGrowWithTheTranscript(t *testing.T) {
	var s State
	for i := range 2 * mostFiles {
		id := strconv.Itoa(i)
		s.Add(Entry{}.Ended(Call{ID: id, Command: "serve", Job: id}, Background, ""))
		s.Add(Entry{}.Ended(Call{Writes: []string{id}}, Succeeded, ""))
	}
	if len(s.Runs) != mostRuns || len(s.Jobs) != mostOpen || len(s.Files) != mostFiles {
		t.Errorf("it holds %d runs, %d jobs and %d files", len(s.Runs), len(s.Jobs), len(s.Files))
	}
}

func TestALongTextIsCutBetweenWords(t *testing.T) {
	got := Head(strings.Repeat("a ", longestText/2-2) + "sk-secret-token")
	if strings.Contains(got, "sk") || !strings.HasSuffix(got, "a …") {
		t.Errorf("it ends in %q", got[len(got)-20:])
	}
}
