package overview

import (
	"maps"
	"slices"
	"testing"
	"time"

	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/core/team"
	"handoff/internal/rig/fixture"
)

func TestThoseWhoNeedAPersonComeFirst(t *testing.T) {
	inOrder := []Row{
		{AgentStatus: delivery.AgentStatus{State: team.Blocked}},
		{AgentStatus: delivery.AgentStatus{State: team.Idle}, Asks: true},
		{AgentStatus: delivery.AgentStatus{State: team.Limited}},
		{AgentStatus: delivery.AgentStatus{State: team.Busy, Stale: 1}},
		{AgentStatus: delivery.AgentStatus{State: team.Gone, Owes: 1}},
		{AgentStatus: delivery.AgentStatus{State: team.Busy, Unread: 3}},
		{AgentStatus: delivery.AgentStatus{State: team.Gone}},
	}
	for i, row := range inOrder {
		if row.rank() != i || row.NeedsPerson() != (i < 5) {
			t.Errorf("row %d has rank %d, and needs a person: %v", i, row.rank(), row.NeedsPerson())
		}
	}
}

func TestGitIsAskedAgainAfterAPauseThatGrowsWithItsCost(t *testing.T) {
	ended := time.Now()
	last := measurement{fingerprint: "old", ended: ended, took: time.Second}
	for _, c := range []struct {
		fingerprint string
		after       time.Duration
		want        bool
	}{{"new", 9 * time.Second, false}, {"new", 10 * time.Second, true}, {"old", 4 * time.Minute, false}, {"old", 5 * time.Minute, true}} {
		if got := last.isDue(c.fingerprint, ended.Add(c.after)); got != c.want {
			t.Errorf("%+v is due: %v", c, got)
		}
	}
}

func TestALaneConflictsWithTheOtherSideOfEachClash(t *testing.T) {
	clashes := []lane.Clash{
		{A: "cart", B: "tax", Conflicts: []string{"a.go"}},
		{A: "main", B: "cart", Conflicts: []string{"b.go"}},
		{A: "cart", B: "docs"},
		{A: "main", B: "tax", Conflicts: []string{"c.go"}},
	}
	want := map[string][]string{"tax": {"a.go"}, "main": {"b.go"}}
	if got := conflictsOf("cart", clashes); !maps.EqualFunc(got, want, slices.Equal) {
		t.Errorf("the conflicts are %v", got)
	}
}

func TestALimitNeedsThePersonUnlessARunDealsWithIt(t *testing.T) {
	var row Row
	row.State, row.Record.State, row.Record.Limit.At = team.Limited, team.Limited, time.Now()
	fixture.Want(t, "an agent of a team", row.NeedsPerson(), true)
	row.Record.Session.Duty.Task = "t1"
	fixture.Want(t, "an agent of a task", row.NeedsPerson(), false)
	row.Record.Limit.Dialog = true
	fixture.Want(t, "one that shows a dialog", row.NeedsPerson(), true)
}
