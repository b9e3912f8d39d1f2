package tasklane

import (
	"os"
	"os/exec"
	"testing"
	"time"

	"handoff/internal/client"
	"handoff/internal/core/delivery"
	"handoff/internal/core/task"
	"handoff/internal/core/team"
	"handoff/internal/platform/proc"
	"handoff/internal/rig/fixture"
	"handoff/internal/storage/store"
)

// keepEnvironment begins a run whose keeper has one more variable than the test.
func (s *shop) keepEnvironment(variable string) {
	s.t.Helper()
	keeper := exec.CommandContext(s.t.Context(), "sh", "-c", "echo; read -r line")
	keeper.Env = append(os.Environ(), variable)
	_, err := keeper.StdinPipe()
	fixture.Must(s.t, err)
	started, err := keeper.StdoutPipe()
	fixture.Must(s.t, err)
	fixture.Must(s.t, keeper.Start())
	s.t.Cleanup(func() { _ = keeper.Wait() })
	_, err = started.Read(make([]byte, 1))
	fixture.Must(s.t, err)
	info, _ := proc.Get(keeper.Process.Pid)
	run := &task.Run{Scope: "shop", Root: s.root, Keeper: info.ID, Began: time.Now()}
	fixture.Must(s.t, s.request.DB.Write(func(tx store.Q) error { return task.SaveRun(tx, run) }))
}

func TestGateRunsOnlyTheCallersConfirmedCommands(t *testing.T) {
	s := newShop(t)
	s.options.Gate = `echo "database $DATABASE in $HANDOFF_LANE"; touch cover.out; test -e form`
	form := s.start("form")
	form.Worker.Name = "form"
	s.save(form)
	gateFor := func(duty string) (GateResult, error) {
		a := &team.Agent{Scope: "shop", Name: "form", Session: client.Session{Dir: s.root, Duty: client.Duty{Task: duty}}}
		r := &delivery.Request{Service: s.request.Service, Caller: delivery.SandboxedCaller(a, "", nil), Scope: "shop"}
		return Gate(t.Context(), r, struct{}{})
	}
	_, err := gateFor(form.ID)
	wantRefusal(t, err, "handoff do")

	s.keepEnvironment("DATABASE=mine")
	_, err = gateFor("")
	wantRefusal(t, err, "has no open task")

	s.write(form, ".handoff/config.json", `{"gate": "true"}`)
	result, err := gateFor(form.ID)
	fixture.Must(t, err)
	want(t, "failure", []any{result.Passed, result.Output, result.Left}, "[false database mine in form [cover.out]]")

	s.write(form, "form", "1")
	result, err = gateFor(form.ID)
	fixture.Must(t, err)
	want(t, "passed", result.Passed, true)
	want(t, "commits", s.history("main", form.Lane.Branch), "")

	form.State = task.Cancelled
	s.save(form)
	_, err = gateFor(form.ID)
	wantRefusal(t, err, "has no open task")
}

func TestGateOutputHoldsNoSecretOfTheEnvironment(t *testing.T) {
	s := newShop(t)
	s.options.Gate = `echo "denied for $SHOP_TOKEN"; false`
	form := s.start("form")
	s.save(form)
	s.keepEnvironment("SHOP_TOKEN=" + "made4this" + "test7only")
	a := &team.Agent{Scope: "shop", Name: "form", Session: client.Session{Dir: s.root, Duty: client.Duty{Task: form.ID}}}
	r := &delivery.Request{Service: s.request.Service, Caller: delivery.SandboxedCaller(a, "", nil), Scope: "shop"}
	result, err := Gate(t.Context(), r, struct{}{})
	fixture.Must(t, err)
	want(t, "output", result.Output, "denied for [REDACTED]")
}
