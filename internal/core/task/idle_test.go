package task

import (
	"testing"
	"time"
)

// Only a step can reach an agent, so a run that records none makes no model request.
func TestAnHourOfWaitingTakesNoStep(t *testing.T) {
	s := newScene(t)
	s.run.Jobs = 4
	s.run.Options.Clients, s.run.Options.SilentAfter = []string{"claude"}, 15*time.Minute
	asking, silent, limited := s.begin(s.add("asking")), s.begin(s.add("silent")), s.begin(s.add("limited"))
	s.see(asking.Key, Session{Activity: Asking, Detail: "Which tax?", CameUp: true})
	s.see(limited.Key, Session{Activity: Limited, Resets: s.now.Add(2 * time.Hour), CameUp: true})
	s.add("later", silent.ID)
	s.add("ready")

	for end := s.now.Add(time.Hour); s.now.Before(end); s.now = s.now.Add(time.Second) {
		if wake := s.plan(); !wake.After(s.now) {
			t.Fatalf("at %v the plan wants another look at once", s.now)
		}
		for _, waiting := range s.tasks {
			if waiting.Step != nil {
				t.Fatalf("at %v the task %s has the step %+v", s.now, waiting.Key, waiting.Step)
			}
		}
	}
}
