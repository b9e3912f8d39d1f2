package dashboard

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	"handoff/internal/core/lane"
	"handoff/internal/core/team"
	"handoff/internal/platform/git"
	"handoff/internal/storage/home"
)

// Standing is how a lane stands against the integration branch and the other lanes.
type Standing struct {
	Ahead     int                 `json:"ahead"`
	Behind    int                 `json:"behind"`
	Conflicts map[string][]string `json:"conflicts"`   // the files, by the other lane's name
	Problem   string              `json:"git_problem"` // why git could not tell
}

// survey asks git about lanes in the background, as seldom as it can.
type survey struct {
	mu      sync.Mutex
	running bool
	repos   map[string]surveyed // by main worktree
}

type surveyed struct {
	lanes map[string]Standing // by root
	signs string
	ended time.Time
	took  time.Duration
}

func (s *survey) standing(dir string) Standing {
	w, _ := git.Find(dir)
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.repos[w.Main()].lanes[w.Root]
}

// repositories returns, for each repository that the agents work in, a text that changes with each commit or turn there.
func repositories(agents []*team.Agent) map[string]string {
	signs, moved := map[string]string{}, func(gitDir string) (at int64) {
		if info, err := os.Stat(git.HeadLog(gitDir)); err == nil {
			at = info.ModTime().UnixNano()
		}
		return at
	}
	for _, a := range agents {
		if w, ok := git.Find(a.Session.Dir); ok {
			signs[w.Main()] += fmt.Sprint(moved(w.GitDir), moved(w.CommonDir), a.Since.UnixNano(), ";")
			if a.State == team.Busy { // it edits files without a sign
				signs[w.Main()] += time.Now().Truncate(rereadEvery).String()
			}
		}
	}
	return signs
}

// refresh measures the repositories that show signs of change, and now and then the rest. It calls done after each.
func (s *survey) refresh(ctx context.Context, h home.Home, agents []*team.Agent, done func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for root, signs := range repositories(agents) {
		last := s.repos[root]
		// Pausing for a multiple of what it cost keeps git's share small in a repository of any size.
		pause := max(time.Minute, 300*last.took)
		if signs != last.signs {
			pause = 10 * last.took
		}
		if s.running || time.Since(last.ended) < pause {
			continue
		}
		s.running = true
		go func() {
			s.measure(ctx, h, root)
			s.mu.Lock()
			now := s.repos[root]
			now.signs = signs
			s.repos[root], s.running = now, false
			s.mu.Unlock()
			done()
		}()
	}
}

func (s *survey) measure(ctx context.Context, h home.Home, root string) {
	began := time.Now()
	lanes := standings(ctx, h, root)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.repos == nil {
		s.repos = map[string]surveyed{}
	}
	s.repos[root] = surveyed{lanes: lanes, ended: time.Now(), took: time.Since(began)}
}

func standings(ctx context.Context, h home.Home, root string) map[string]Standing {
	set, err := lane.Open(ctx, h, root)
	if err != nil {
		return map[string]Standing{root: {Problem: err.Error()}}
	}
	base, failure := set.Integration(ctx)
	var clashes []lane.Clash
	if failure == nil {
		clashes, failure = set.Conflicts(ctx)
	}
	all := map[string]Standing{}
	for _, l := range set.Lanes {
		s := Standing{Conflicts: map[string][]string{}}
		if failure != nil {
			s.Problem = failure.Error()
		}
		if base.Commit != "" && l.Head != base.Commit {
			if s.Ahead, s.Behind, err = set.Distance(ctx, l.Head, base.Commit); err != nil {
				s.Problem = err.Error()
			}
		}
		for _, clash := range clashes {
			if other, ours := map[string]string{clash.A: clash.B, clash.B: clash.A}[l.Name]; ours && len(clash.Conflicts) > 0 {
				s.Conflicts[other] = clash.Conflicts
			}
		}
		all[l.Dir] = s
	}
	return all
}
