package tasklane

import (
	"os"
	"testing"

	"handoff/internal/core/task"
	"handoff/internal/rig/fixture"
)

func TestARedBaseIsRefusedWithItsOutput(t *testing.T) {
	s := newShop(t)
	fixture.Write(t, s.root+"/mended", "but not committed")
	opts := BaseOptions{Root: s.root, Options: task.Options{Onto: "night", Gate: "echo TestTotal$((1+1)); test -e mended"}}
	_, err := TryBase(t.Context(), s.request, opts)
	wantRefusal(t, err, "exited 1\nTestTotal2", "--red-base")
	fixture.Must(t, os.Remove(s.root+"/mended"))
	s.wantTidy("main")

	opts.DryRun = true
	base, err := TryBase(t.Context(), s.request, opts)
	fixture.Must(t, err)
	want(t, "base", base, Base{Onto: "night", Commit: s.git("rev-parse", "main"), New: true})
	s.wantTidy("main")

	opts.DryRun, opts.Red = false, true
	_, err = TryBase(t.Context(), s.request, opts)
	fixture.Must(t, err)
	s.wantTidy("main night")
}

func TestTryBaseRefusesWhatCannotWork(t *testing.T) {
	cases := map[string]func(s *shop){
		"has no commit": func(s *shop) { s.git("update-ref", "-d", "HEAD") },
		"detached HEAD": func(s *shop) { s.git("switch", "-q", "--detach") },
		"who you are": func(s *shop) {
			s.t.Setenv("GIT_COMMITTER_NAME", "")
		},
		"no name for a branch":   func(s *shop) { s.options.Onto = "a..b" },
		"cannot make the branch": func(s *shop) { s.options.Onto = "main/night" },
		"no remote":              func(s *shop) { s.options.Land = task.LandPR },
		"handoff trust":          func(s *shop) { s.commit(".handoff/config.json", `{"lane_teardown": "true"}`) },
		"setting lane_setup":     func(s *shop) { s.configure(map[string]any{"lane_setup": "false"}) },
		"git init":               func(s *shop) { s.root = fixture.Dir(s.t) },
	}
	for words, prepare := range cases {
		t.Run(words, func(t *testing.T) {
			s := newShop(t)
			s.options.Onto = ""
			prepare(s)
			_, err := TryBase(t.Context(), s.request, BaseOptions{Root: s.root, Options: s.options})
			wantRefusal(t, err, words)
		})
	}
}
