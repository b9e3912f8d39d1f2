package e2e

import (
	"io"
	"testing"

	"handoff/internal/rig"
	"handoff/internal/rig/fixture"
)

const sharedTableLock = ".git/reftable/tables.list.lock"

func (c *crew) useReftable() {
	c.useGit("git-new")
	c.Git("refs", "migrate", "--ref-format=reftable")
}

func TestATaskLandsPastTheLocksOfAKilledGitOnAReftable(t *testing.T) {
	c := newStandInRun(t, `
		form) touch ~/shop/`+sharedTableLock+` "$(git rev-parse --git-dir)/reftable/tables.list.lock"; finish ;;`, `
		form) touch ~/shop/`+sharedTableLock+`; handoff verdict approve ;;`)
	c.useReftable()
	c.Write(sharedTableLock, "")
	c.do([]string{"form"})
	c.landOnce("form")
}

func TestTheLockOnAReftableStaysWhileItsGitRunsInAnotherLane(t *testing.T) {
	c := newCrew(t)
	c.useReftable()
	c.Handoff("lane", "add", "ann").OK()
	c.Handoff("lane", "add", "bob").OK()
	c.commitIn("~/shop_ann", "price", "11")
	holder := c.Command(rig.Cmd{Args: []string{"git", "update-ref", "--stdin"}, Dir: "~/shop_bob"})
	holder.Stdin = nil
	orders, err := holder.StdinPipe()
	fixture.Must(t, err)
	fixture.Must(t, holder.Start())
	_, err = io.WriteString(orders, "start\ncreate refs/heads/theirs HEAD\nprepare\n")
	fixture.Must(t, err)
	c.Eventually("git to take its lock", func() bool { return c.Exists(sharedTableLock) })

	c.mentions(c.Handoff("merge", "ann").Exits(1).Stderr, "cannot lock references", "reftable/tables.list.lock")
	_, err = io.WriteString(orders, "commit\n")
	fixture.Must(t, err)
	fixture.Must(t, orders.Close())
	fixture.Must(t, holder.Wait())
	c.Git("rev-parse", "--verify", "theirs")
	c.Handoff("merge", "ann").OK()
}
