package overview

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

// laneSurvey asks git about lanes in the background, one repository at a time and as seldom as it can.
type laneSurvey struct {
	mu      sync.Mutex
	running bool
	repos   map[string]measurement // by main worktree
}

// measurement is what git last said of one repository.
type measurement struct {
	lanes       map[string]Standing // by worktree
	fingerprint string
	ended       time.Time
	took        time.Duration
}

// isDue reports whether to ask git again. A pause that is a multiple of the last cost keeps git's share of the machine
// small in a repository of any size.
func (m measurement) isDue(fingerprint string, now time.Time) bool {
	pause := max(time.Minute, 300*m.took)
	if fingerprint != m.fingerprint {
		pause = 10 * m.took
	}
	return now.Sub(m.ended) >= pause
}

func (s *laneSurvey) standing(dir string) Standing {
	w, _ := git.Find(dir)
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.repos[w.Main()].lanes[w.Root]
}

// fingerprints returns, for each repository that the agents work in, a text that changes with each commit or turn there.
func fingerprints(agents []*team.Agent, now time.Time) map[string]string {
	all := map[string]string{}
	for _, a := range agents {
		w, ok := git.Find(a.Session.Dir)
		if !ok {
			continue
		}
		all[w.Main()] += fmt.Sprint(headMovedAt(w.GitDir), headMovedAt(w.CommonDir), a.Since.UnixNano(), ";")
		if a.State == team.Busy { // A busy agent edits files without any of those changing.
			all[w.Main()] += now.Truncate(rereadEvery).String()
		}
	}
	return all
}

func headMovedAt(gitDir string) int64 {
	info, err := os.Stat(git.HeadLog(gitDir))
	if err != nil {
		return 0
	}
	return info.ModTime().UnixNano()
}

// refresh starts to measure one repository that is due, unless one is being measured. It calls done afterwards.
func (s *laneSurvey) refresh(ctx context.Context, h home.Home, agents []*team.Agent, done func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	for root, fingerprint := range fingerprints(agents, now) {
		if s.running || !s.repos[root].isDue(fingerprint, now) {
			continue
		}
		s.running = true
		go func() {
			s.measure(ctx, h, root)
			s.mu.Lock()
			measured := s.repos[root]
			measured.fingerprint = fingerprint
			s.repos[root], s.running = measured, false
			s.mu.Unlock()
			done()
		}()
	}
}

func (s *laneSurvey) measure(ctx context.Context, h home.Home, root string) {
	began := time.Now()
	lanes := standings(ctx, h, root)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.repos == nil {
		s.repos = map[string]measurement{}
	}
	s.repos[root] = measurement{lanes: lanes, ended: time.Now(), took: time.Since(began)}
}

// standings asks git how each lane of a repository stands. A failure becomes the Problem of the lanes that it concerns.
func standings(ctx context.Context, h home.Home, root string) map[string]Standing {
	repo, err := lane.Open(ctx, h, root)
	if err != nil {
		return map[string]Standing{root: {Problem: err.Error()}}
	}
	var clashes []lane.Clash
	problem := ""
	base, err := repo.Integration(ctx)
	if err != nil {
		problem = err.Error()
	} else if clashes, err = repo.Conflicts(ctx); err != nil {
		problem = err.Error()
	}
	all := map[string]Standing{}
	for _, l := range repo.Lanes {
		s := Standing{Conflicts: conflictsOf(l.Name, clashes), Problem: problem}
		if base.Commit != "" && l.Head != base.Commit {
			if s.Ahead, s.Behind, err = repo.Distance(ctx, l.Head, base.Commit); err != nil {
				s.Problem = err.Error()
			}
		}
		all[l.Dir] = s
	}
	return all
}

// conflictsOf returns the files in which a lane conflicts, by the other lane's name.
func conflictsOf(name string, clashes []lane.Clash) map[string][]string {
	conflicts := map[string][]string{}
	for _, clash := range clashes {
		if len(clash.Conflicts) == 0 {
			continue
		}
		switch name {
		case clash.A:
			conflicts[clash.B] = clash.Conflicts
		case clash.B:
			conflicts[clash.A] = clash.Conflicts
		}
	}
	return conflicts
}
