package task

import "testing"

func TestFactsDoNotCoverAnAgentThatCameAfterThem(t *testing.T) {
	facts := Facts{Sessions: map[string]Session{"form": {Activity: Gone}}}
	tasks := []*Task{{Worker: Seat{Name: "form", Filled: true}, Reviewer: Seat{Name: "form-review"}}}
	if !facts.Cover(tasks) {
		t.Error("an agent that was seen to be gone, or an empty seat, counts as not looked at")
	}
	if facts.Cover(append(tasks, &Task{Worker: Seat{Name: "impl", Filled: true}})) {
		t.Error("an agent that was not looked at counts as seen")
	}
}
