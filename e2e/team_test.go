package e2e

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"handoff/internal/rig"
	"handoff/internal/storage/store"
)

// message and agent are the documented JSON, written out again so that a renamed field fails a test.
type message struct {
	ID, Scope, From, Label, To, Type, Ref, Thread, Created, Body, State, Held string
	ReplyTo                                                                   string `json:"reply_to"`
	Seq, Hops                                                                 int
}

type agent struct {
	Name, Client, State, Pane, Lane, Dir, Issue, Held, Session string
	Unread, Owes                                               int
}

// crew is a World as a person with a team uses it.
type crew struct {
	*rig.World
	reviewed bool
}

func newCrew(t *testing.T, opts ...rig.Option) *crew {
	t.Parallel()
	return &crew{World: rig.New(t, opts...)}
}

// start runs `handoff start`, trusts Codex's hooks as a person would, and waits until the new agents are idle.
func (c *crew) start(args ...string) {
	c.T.Helper()
	var started struct {
		Agents []struct {
			Name, Client, Pane string
			New                bool
		}
	}
	c.Handoff(append([]string{"start", "--json"}, args...)...).JSON(&started)
	for _, a := range started.Agents {
		if a.New && a.Client == "codex" && !c.reviewed {
			c.Pane(a.Pane).AcceptHookReview()
		}
	}
	for _, a := range started.Agents {
		c.reviewed = c.reviewed || a.Client == "codex"
		if a.New {
			c.ready(a.Name)
		}
	}
}

// ready waits until an agent is idle and, if its client has hooks, bound to a session.
func (c *crew) ready(name string) {
	c.T.Helper()
	look := c.stored
	if c.Getenv("HANDOFF_COURIER") == "off" {
		look = c.agent // with no courier, only a command sees that the input is drawn
	}
	c.Eventually(name+" is ready", func() bool {
		a := look(name)
		bound := a.Session != "" || !slices.Contains([]string{"claude", "codex", "gemini", "copilot", "stand-in"}, a.Client)
		return a.State == "idle" && bound
	})
}

// store opens the World's store, for what no command shows.
func (c *crew) store() *store.DB {
	c.T.Helper()
	db, err := store.Peek(c.home(), rig.Patience)
	if err != nil {
		c.T.Fatal(err)
	}
	return db
}

// agent returns what `handoff status` says of an agent. To wait for something, use stored.
func (c *crew) agent(name string) agent {
	c.T.Helper()
	var status struct{ Agents []agent }
	c.Handoff("status", "--json").JSON(&status)
	for _, a := range status.Agents {
		if a.Name == name {
			return a
		}
	}
	return agent{}
}

func (c *crew) pane(name string) *rig.Pane { return c.Pane(c.stored(name).Pane) }

// send sends body from the person, on standard input.
func (c *crew) send(to, body string, flags ...string) (m message) {
	c.T.Helper()
	c.Do(rig.Cmd{Args: append([]string{"handoff", "send", to, "--json"}, flags...), Stdin: body}).JSON(&m)
	return m
}

// once sends a last message after all else, and then demands that the model's conversation holds each text once.
func (c *crew) once(name string, texts ...string) {
	c.T.Helper()
	last := c.send(name, "the last word")
	c.reaches(last, "read")
	conversation := c.Model.Wait(rig.Has(last.ID)).Text
	for _, text := range texts {
		if n := strings.Count(conversation, text); n != 1 {
			c.T.Fatalf("%s's model has %q %d times, want once", name, text, n)
		}
	}
}

// standIn returns a word for `start`: a stand-in agent whose model follows these rules.
func (c *crew) standIn(name string, rules ...map[string]any) string {
	data, err := json.Marshal(rules)
	if err != nil {
		c.T.Fatal(err)
	}
	return name + "=stand-in --rules '" + c.Write("~/"+name+".rules.json", string(data)) + "'"
}

// transcript returns the texts of one type of line that a stand-in agent's current session has recorded.
func (c *crew) transcript(name, kind string) (texts []string) {
	c.T.Helper()
	path := "~/.local/state/handoff/agents/shop/" + name + "/" + c.stored(name).Session + ".jsonl"
	if !c.Exists(path) {
		return nil
	}
	for line := range strings.Lines(c.Read(path)) {
		var record struct{ Type, Text string }
		if json.Unmarshal([]byte(line), &record) == nil && record.Type == kind {
			texts = append(texts, record.Text)
		}
	}
	return texts
}

// given returns all that hooks have given a stand-in's model.
func (c *crew) given(name string) string { return strings.Join(c.transcript(name, "context"), "\n") }

// onBoth runs a test on Claude Code and on Codex, each as the idle agent impl.
func onBoth(t *testing.T, test func(t *testing.T, c *crew, client rig.Client)) {
	t.Parallel()
	for _, client := range []rig.Client{rig.Claude, rig.Codex} {
		t.Run(string(client), func(t *testing.T) {
			c := newCrew(t, rig.With(client))
			c.start("impl=" + string(client))
			test(t, c, client)
		})
	}
}

// mentions demands that a text holds each of the parts.
func (c *crew) mentions(text string, parts ...string) {
	c.T.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			c.T.Fatalf("want %q in:\n%s", part, text)
		}
	}
}

func (c *crew) occurs(text, part string, want int) {
	c.T.Helper()
	if n := strings.Count(text, part); n != want {
		c.T.Fatalf("%q occurs %d times, want %d, in:\n%s", part, n, want, text)
	}
}
