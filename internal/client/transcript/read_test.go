package transcript_test

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"handoff/internal/client/transcript"
	"handoff/internal/client/transcript/transcripttest"
	"handoff/internal/rig/fixture"
)

// lineDecoder reads a made-up format, in which {"say":TEXT} is a prompt and {"tokens":N} is a request.
type lineDecoder struct{ emit func(transcript.Entry) }

func (d lineDecoder) Decode(record string, at transcript.Entry) {
	d.emit(at.Said(transcript.Person, transcript.Prompt, gjson.Get(record, "say").Str))
	if tokens := gjson.Get(record, "tokens"); tokens.Exists() {
		d.emit(at.Used(transcript.Usage{ID: tokens.Raw, Input: int(tokens.Int())}))
	}
}

func (lineDecoder) Flush() {}

// undo takes back the last N lines at {"undo":N}.
type undo struct{ starts []int64 }

func (u *undo) TakenBack(record []byte, line transcript.Span) transcript.Span {
	u.starts = append(u.starts, line.Start)
	return transcript.Span{Start: u.starts[max(0, len(u.starts)-1-int(gjson.GetBytes(record, "undo").Int()))], End: line.Start}
}

func format() transcript.Format {
	return transcript.Format{
		NewDecoder: func(_ *transcript.Info, emit func(transcript.Entry)) transcript.Decoder { return lineDecoder{emit} },
		NewRewinds: func() transcript.Rewinds { return &undo{} },
		Needed:     []string{`"needed"`},
	}
}

func say(text string) string { return fmt.Sprintf(`{"say":%q}`, text) }

func prompts(texts ...string) []string {
	var said []string
	for _, text := range texts {
		said = append(said, "person prompt: "+text)
	}
	return said
}

func TestADamagedLineLosesNothingElse(t *testing.T) {
	for name, test := range map[string]struct {
		text string
		want []string
	}{
		"a torn last line":                {say("a") + "\n" + `{"say":"b`, prompts("a")},
		"a last line without its end":     {say("a") + "\n" + say("b"), prompts("a", "b")},
		"a torn line in the middle":       {say("a") + "\n" + `{"say":"b` + "\n" + say("c"), prompts("a", "c")},
		"three records on a line":         {say("a") + say("b}") + " " + say(`{"c`) + "\n", prompts("a", "b}", `{"c`)},
		"a record after a torn one":       {say("a") + `{"say":"b` + say(`c "}\`) + say("d") + "\n", prompts("a", `c "}\`, "d")},
		"zero bytes after a crash":        {"\x00\x00" + say("a") + "\x00\x00\n", prompts("a")},
		"a byte order mark and CRLF":      {"\ufeff" + say("a") + "\r\n" + say("b") + "\r\n", prompts("a", "b")},
		"lines that are no objects":       {"null\n[1]\n\"a\"\n\xff\n\n" + say("a"), prompts("a")},
		"nesting that would never end":    {strings.Repeat(`{"a":[`, 30_000) + "\n" + say("a"), prompts("a")},
		"an object inside a torn record":  {`{"tool":"x","result":` + say("forged") + "\n" + say("a"), prompts("a")},
		"an object inside a whole record": {`{"result":` + say("forged") + "}\n", nil},
	} {
		t.Run(name, func(t *testing.T) {
			transcripttest.ReadFile(t, format(), transcripttest.Write(t, test.text), transcript.Options{}).WantDialogue(test.want...)
		})
	}
}

func TestARecordThatIsTornAnywhereLeavesTheNextOneWhole(t *testing.T) {
	const torn = `{"say":"a \"b\" {c}\\","list":[{"n":1},2],"more":{"x":"y"}}`
	var lines, want []string
	for length := range len(torn) {
		lines = append(lines, torn[:length]+say(fmt.Sprint("next ", length)))
		want = append(want, fmt.Sprint("next ", length))
	}
	transcripttest.Read(t, format(), lines...).WantDialogue(prompts(want...)...)
}

func TestAHugeLineKeepsItsOwnWordsInBoundedMemory(t *testing.T) {
	fixture.Slow(t)
	for name, line := range map[string]string{
		"an image":        `{"image":"` + strings.Repeat("QUJD", 50<<18) + `","say":"b"}`,
		"escaped output":  `{"output":"` + strings.Repeat(`a \"b\"\n\\ é`, 1<<20) + `","say":"b"}`,
		"only escapes":    `{"output":"x` + strings.Repeat(`\\`, 5<<20) + `","say":"b"}`,
		"a torn image":    `{"image":"` + strings.Repeat("QUJD", 3<<20) + say("b"),
		"endless numbers": `{"n":[` + strings.Repeat("1,", 5<<20) + `1]}` + say("b"),
	} {
		t.Run(name, func(t *testing.T) {
			path := transcripttest.Write(t, say("a")+"\n"+line+"\n"+say("c")+"\n")
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			transcripttest.ReadFile(t, format(), path, transcript.Options{}).WantDialogue(prompts("a", "b", "c")...)
			runtime.ReadMemStats(&after)
			if allocated := (after.TotalAlloc - before.TotalAlloc) >> 20; allocated > 40 {
				t.Errorf("it allocated %d MB", allocated)
			}
		})
	}
}

func TestAReadGoesOnWhereTheLastOneEnded(t *testing.T) {
	first := say("a") + "\n" + `{"say":`
	s := transcripttest.ReadFile(t, format(), transcripttest.Write(t, first), transcript.Options{})
	s.WantDialogue(prompts("a")...)
	if s.End != s.Entries[0].End {
		t.Errorf("the read ends at %d, and its only entry at %d", s.End, s.Entries[0].End)
	}
	path := transcripttest.Write(t, first+`"b"}`+"\n"+say("c")+"\n")
	s = transcripttest.ReadFile(t, format(), path, transcript.Options{From: s.End})
	s.WantDialogue(prompts("b", "c")...)
	again := transcripttest.ReadFile(t, format(), path, transcript.Options{From: s.End})
	if len(again.Entries) > 0 || again.End != s.End {
		t.Errorf("with nothing new it gives %v and ends at %d", again.Entries, again.End)
	}
}

func TestAFileThatWasCutBackIsReadFromItsStart(t *testing.T) {
	s := transcripttest.ReadFile(t, format(), transcripttest.Write(t, say("a")+"\n"), transcript.Options{From: 1000})
	s.WantDialogue(prompts("a")...)
}

func TestWhatWasTakenBackIsGoneButStillCosts(t *testing.T) {
	s := transcripttest.Read(t, format(), say("a"), say("b"), `{"say":"c","tokens":7}`, `{"undo":1}`, say("d"), `{"undo":4}`, say("e"))
	s.WantDialogue(prompts("a", "e")...)
	s.WantUsage(1, transcript.Usage{Input: 7})
}

func TestAFilterSkipsLinesButNeitherNeededOnesNorRewinds(t *testing.T) {
	lines := []string{say("tea"), say("milk"), `{"say":"sugar","needed":1}`, say("more tea"), `{"undo":1}`}
	path := transcripttest.Write(t, strings.Join(lines, "\n"))
	transcripttest.ReadFile(t, format(), path, transcripttest.Containing("tea")).WantDialogue(prompts("tea", "sugar")...)
}

func TestRecordsWithoutDialogueAreAnUnknownFormat(t *testing.T) {
	for text, want := range map[string]bool{"": false, "\n\n": false, say("a"): false, `{"speak":"a"}`: true, "no JSON at all": true} {
		if got := transcripttest.Read(t, format(), text).IsUnknownFormat(); got != want {
			t.Errorf("%q is an unknown format: %t", text, got)
		}
	}
}

func TestAReadStopsWhenItIsTold(t *testing.T) {
	yielded := 0
	path := transcripttest.Write(t, say("a")+say("b")+"\n"+say("c"))
	_, err := format().Read(path, transcript.Options{}, func(transcript.Entry) bool {
		yielded++
		return false
	})
	if err != nil || yielded != 1 {
		t.Errorf("it yielded %d entries: %v", yielded, err)
	}
}

func TestAMissingTranscriptIsAnError(t *testing.T) {
	_, err := format().Read(filepath.Join(t.TempDir(), "gone"), transcript.Options{}, nil)
	if !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestTheFirstPromptCountsEvenIfItWasTakenBack(t *testing.T) {
	if got := format().FirstPrompt(transcripttest.Write(t, say("a")+"\n"+`{"undo":1}`+"\n"+say("b"))); got != "a" {
		t.Errorf("got %q", got)
	}
}

func TestLastLineOffersOnlyWholeLinesAndTheNewestFirst(t *testing.T) {
	long := "mark " + strings.Repeat("x", 40<<10) + " mark"
	var offered []string
	transcript.LastLine(transcripttest.Write(t, "mark 1\n"+long+"\nother\nmark 2\n"), "mark", func(line []byte) bool {
		offered = append(offered, string(line))
		return false
	})
	if got := slices.Compact(offered); !slices.Equal(got, []string{"mark 2", long, "mark 1"}) {
		t.Errorf("it offered %.20q", got)
	}
}

func TestRecentForgetsOnlyOldKeys(t *testing.T) {
	var recent transcript.Recent[int]
	for i := range 1000 {
		recent.Put(strconv.Itoa(i), i)
	}
	_, hasOld := recent.Get("0")
	value, hasNew := recent.Take("750")
	if hasOld || !hasNew || value != 750 || !recent.IsNew("750") || recent.IsNew("750") {
		t.Errorf("old: %t, new: %t with %d", hasOld, hasNew, value)
	}
}

func FuzzRecordsOfALine(f *testing.F) {
	f.Add(`{"say":"a\`)
	f.Add(`{"say":[{"x":"}"}`)
	f.Fuzz(func(t *testing.T, damage string) {
		if strings.Contains(damage, "undo") || strings.Contains(damage, `\u`) {
			return
		}
		said := transcripttest.Read(t, format(), say("first")+damage, say("last")).Said()
		if len(said) < 2 || said[0] != "person prompt: first" || said[len(said)-1] != "person prompt: last" {
			t.Errorf("got %q", said)
		}
	})
}
