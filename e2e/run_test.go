package e2e

import (
	"slices"
	"strings"

	"handoff/internal/core/task"
	"handoff/internal/rig/fixture"
)

// These helpers read what a run has done. None of them starts a courier or changes a task.

// refusesBroken is a gate that fails while a file holds the word BROKEN or a conflict's marker.
const refusesBroken = `! grep -rnE --exclude=.git 'BROKE[N]|^<{7}' .`

func (c *crew) taskNamed(key string) *task.Task {
	c.T.Helper()
	db := c.store()
	defer db.Close()
	t, err := task.Find(db, "shop", key)
	fixture.Must(c.T, err)
	return t
}

// eventsOf returns the texts of a task's events of one kind.
func (c *crew) eventsOf(key string, kind task.EventKind) (texts []string) {
	c.T.Helper()
	db := c.store()
	defer db.Close()
	history, err := task.History(db, c.taskNamed(key).ID)
	fixture.Must(c.T, err)
	for _, e := range history {
		if e.Kind == kind {
			texts = append(texts, e.Text)
		}
	}
	return texts
}

func (c *crew) hasEvents(key string, kind task.EventKind, want int) {
	c.T.Helper()
	if texts := c.eventsOf(key, kind); len(texts) != want {
		c.T.Errorf("the task %s has %d events %q, want %d: %q", key, len(texts), kind, want, texts)
	}
}

func (c *crew) lastTaskEvent() int64 {
	c.T.Helper()
	db := c.store()
	defer db.Close()
	n, err := task.LastEvent(db)
	fixture.Must(c.T, err)
	return n
}

// runsUntil is Eventually for a run, which may take any time as long as some task moves.
func (c *crew) runsUntil(what string, cond func() bool) {
	c.T.Helper()
	for !cond() {
		seen := c.lastTaskEvent()
		c.Eventually(what, func() bool { return cond() || c.lastTaskEvent() != seen })
	}
}

// taskSays waits until a task gives a reason that holds a text.
func (c *crew) taskSays(key, reason string) {
	c.T.Helper()
	c.runsUntil(key+" to say "+reason, func() bool { return strings.Contains(c.taskNamed(key).Why.String(), reason) })
}

// landOnce waits until the tasks are closed, and demands that main has gained one commit for each and no other.
func (c *crew) landOnce(keys ...string) {
	c.T.Helper()
	c.runsUntil("the tasks to close", func() bool {
		return !slices.ContainsFunc(keys, func(key string) bool { return c.taskNamed(key).IsActive() })
	})
	log := c.Git("log", "--first-parent", "--format=%H %(trailers:key=Task,separator=%x2C)", "--grep=^Task: ", "main")
	c.occurs(log, " Task: ", len(keys))
	for _, key := range keys {
		t := c.taskNamed(key)
		c.occurs(log, t.Commit+" Task: "+key+" ("+t.ID+")", 1)
		c.hasEvents(key, task.EventDone, 1)
		for _, id := range t.After {
			c.Git("merge-base", "--is-ancestor", c.taskNamed(id).Commit, t.Lane.Base)
		}
	}
}

// wasNeverRed demands that no commit at which main has ever stood would fail refusesBroken.
func (c *crew) wasNeverRed() {
	c.T.Helper()
	tips := strings.Fields(c.Git("reflog", "--format=%H", "main"))
	if found := c.Run("git", append([]string{"grep", "-E", "BROKEN|^<{7}"}, tips...)...); found.Code != 1 {
		c.T.Errorf("main has been red: %v", found)
	}
}
