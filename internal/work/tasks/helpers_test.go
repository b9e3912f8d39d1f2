package tasks

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"handoff/internal/core/delivery"
	"handoff/internal/core/task"
	"handoff/internal/core/team"
	"handoff/internal/platform/proc"
	"handoff/internal/rig/fixture"
	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
)

func TestMain(m *testing.M) { fixture.Main(m) }

// shop is a repository with a home of its own. No courier runs, so tasks stay as the commands leave them.
type shop struct {
	t             *testing.T
	root          string
	person, agent *delivery.Request
}

// newShop changes the environment, so the test cannot be parallel.
func newShop(t *testing.T) *shop {
	t.Helper()
	fixture.Slow(t)
	fixture.Home(t)
	h, err := home.Find()
	fixture.Must(t, err)
	service, err := delivery.Open(h)
	fixture.Must(t, err)
	t.Cleanup(func() { _ = service.DB.Close() })
	s := &shop{t: t, root: fixture.Repo(t)}
	s.person, err = service.NewRequest(delivery.Caller{Kind: delivery.KindPerson, Dir: s.root, Env: os.Environ()}, "")
	fixture.Must(t, err)
	lead := &team.Agent{Scope: s.person.Scope, Name: "lead"}
	lead.Session.Dir = s.root
	fixture.Must(t, service.DB.Write(func(tx store.Q) error { return team.Save(tx, lead) }))
	s.agent = &delivery.Request{Service: service, Scope: lead.Scope, Caller: delivery.SandboxedCaller(lead, "", nil)}
	return s
}

func (s *shop) configure(text string) {
	fixture.Write(s.t, filepath.Join(os.Getenv("HOME"), ".handoffrc"), text)
}

func (s *shop) plan(text string) DoOptions {
	return DoOptions{Plans: []PlanFile{{Path: filepath.Join(s.root, "PLAN.md"), Text: text}}}
}

func (s *shop) prepare(opts DoOptions) (*Proposal, error) {
	if opts.namesTasks() && opts.Clients == nil {
		opts.Clients = []string{"stand-in"}
	}
	return Prepare(s.t.Context(), s.person, opts)
}

// do is a confirmed `do`, with this process as the keeper.
func (s *shop) do(opts DoOptions) *Proposal {
	s.t.Helper()
	p, err := s.prepare(opts)
	fixture.Must(s.t, err)
	self, _ := proc.Get(os.Getpid())
	fixture.Must(s.t, s.person.DB.Write(func(tx store.Q) error {
		_, err := p.store(tx, s.person, self.ID)
		return err
	}))
	return p
}

func (s *shop) task(name string) *task.Task {
	s.t.Helper()
	found, err := task.Find(s.person.DB, s.person.Scope, name)
	fixture.Must(s.t, err)
	return found
}

func (s *shop) set(name string, change func(t *task.Task)) {
	s.t.Helper()
	_, err := task.Update(s.person.DB, s.person.Scope, name, func(_ store.Q, _ *task.Run, t *task.Task) error {
		change(t)
		return nil
	})
	fixture.Must(s.t, err)
}

func (s *shop) list(all bool) []task.Summary {
	s.t.Helper()
	list, err := ListTasks(s.t.Context(), s.person, ListOptions{All: all})
	fixture.Must(s.t, err)
	return list.Tasks
}

func (s *shop) wantKeys(tasks []task.Summary, want string) {
	s.t.Helper()
	var keys []string
	for _, t := range tasks {
		keys = append(keys, t.Key)
	}
	if got := strings.Join(keys, " "); got != want {
		s.t.Errorf("the keys are %q, and not %q", got, want)
	}
}

func (s *shop) refused(err error, cause string) {
	s.t.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) {
		s.t.Errorf("the error is %v, and lacks %q", err, cause)
	}
}
