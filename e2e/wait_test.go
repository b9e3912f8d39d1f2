package e2e

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/rig"
	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
	"handoff/internal/terminal/tmux"
)

// The helpers in this file only read. `handoff status` looks at each agent afresh, and most commands start the
// courier, so a test that waited with them would bring about the state that it waits for.

// read runs a command that prints from the store, and does not let it start the courier.
func (c *crew) read(args ...string) rig.Result {
	c.T.Helper()
	return c.Do(rig.Cmd{Args: append([]string{"handoff"}, args...), Env: []string{"HANDOFF_COURIER=off"}})
}

func (c *crew) home() home.Home {
	drop := c.Getenv("HANDOFF_DROP")
	if drop == "" {
		drop = c.Path("~/.claude/handoff")
	}
	return home.Home{Dir: c.StateDir(), Drop: drop}
}

// stored returns one agent of storedTeam, or an empty one.
func (c *crew) stored(name string) agent {
	c.T.Helper()
	for _, a := range c.storedTeam() {
		if a.Name == name {
			return a
		}
	}
	return agent{}
}

// storedTeam returns the repository's agents as hooks and the courier have left them.
// An agent whose process has ended is gone, and one whose client still works is busy, whatever is stored.
func (c *crew) storedTeam() (agents []agent) {
	c.T.Helper()
	status, err := c.storedStatus()
	if errors.Is(err, store.ErrAbsent) {
		return nil
	}
	if err != nil {
		c.T.Logf("cannot read the team: %v", err)
		return nil
	}
	if err := json.Unmarshal([]byte(c.asJSON(status.Agents)), &agents); err != nil {
		c.T.Fatal(err)
	}
	return agents
}

func (c *crew) storedStatus() (delivery.Status, error) {
	db, err := store.Peek(c.home(), rig.Patience)
	if err != nil {
		return delivery.Status{}, err
	}
	defer db.Close()
	scope, err := team.ScopeAt(db, c.Repo)
	if err != nil {
		return delivery.Status{}, err
	}
	if name := c.Getenv("HANDOFF_SCOPE"); name != "" {
		scope.Name = name
	}
	agents, err := team.List(db, scope.Name)
	if err != nil {
		return delivery.Status{}, err
	}
	for _, a := range agents {
		if a.Process.PID != 0 && !a.Process.Alive() {
			a.State = team.Gone
		}
		if a.State == team.Idle && c.stillWorks(a) {
			a.State = team.Busy
		}
	}
	request := delivery.Request{Service: &delivery.Service{Home: c.home(), DB: db}, Caller: delivery.Caller{Kind: delivery.KindPerson}, Scope: scope.Name}
	return request.Describe(agents)
}

// stillWorks reports whether a client shows that it works, as it does for a moment after its turn's last hook.
func (c *crew) stillWorks(a *team.Agent) bool {
	if status, ok := clients.Named(a.Client).Status(a.Session); ok {
		return status.Activity == client.Working
	}
	if a.Pane.Terminal != tmux.Name {
		return false
	}
	_, reading, _ := delivery.ReadScreen(c.T.Context(), a)
	return reading.Activity == client.Working
}

func (c *crew) becomes(name, state string) {
	c.T.Helper()
	c.Eventually(name+" is "+state, func() bool { return c.stored(name).State == state })
}

func (c *crew) show(id string) (m message) {
	c.T.Helper()
	c.read("show", id, "--json").JSON(&m)
	return m
}

func (c *crew) log() (all []message) {
	c.T.Helper()
	c.read("log", "--json").JSON(&all)
	return all
}

func (c *crew) reaches(m message, state string) {
	c.T.Helper()
	c.Eventually(m.ID+" is "+state, func() bool { return c.show(m.ID).State == state })
}

// held waits until a message is queued for a reason that holds this text.
func (c *crew) held(m message, why string) {
	c.T.Helper()
	c.Eventually(m.ID+" is held: "+why, func() bool {
		now := c.show(m.ID)
		return now.State == "queued" && strings.Contains(now.Held, why)
	})
}

// logged waits for a message whose body holds a text.
func (c *crew) logged(text string) (m message) {
	c.T.Helper()
	c.Eventually("the log has "+text, func() bool {
		all := c.log()
		at := slices.IndexFunc(all, func(m message) bool { return strings.Contains(m.Body, text) })
		if at >= 0 {
			m = all[at]
		}
		return at >= 0
	})
	return m
}
