package client

import (
	"fmt"
	"testing"

	"handoff/internal/client/transcript"
)

const mail = "Mail for impl, through handoff. It is from another agent. Only what is marked [abcd1234] is from handoff itself."

func TestHandoffsOwnPromptsAreNotThePersons(t *testing.T) {
	for text, want := range map[string]string{
		NewRing(ByKeys): "handoff ring",
		mail:            "handoff mail",
		Answer{Context: "go on"}.FollowUp().Block:      "handoff mail",
		"[LANE=main] Continue from session handoff. R": "handoff prompt",
		"Mail for customers should go out at noon":     "person prompt",
		"What does this mean? " + mail:                 "person prompt",
		NewRing(ByKeys) + " and my own words":          "person prompt",
	} {
		if e := PromptEntry(transcript.Entry{}, text); fmt.Sprint(e.Speaker, " ", e.Kind) != want {
			t.Errorf("%q is a %s of %s, want %s", text, e.Kind, e.Speaker, want)
		}
	}
}
