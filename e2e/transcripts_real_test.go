package e2e

import (
	"regexp"
	"strings"
	"testing"

	"handoff/internal/rig"
)

// briefWith waits until the brief that `handoff next` would write for impl has a text, and returns that brief.
// A client writes its transcript a moment after it shows a turn.
func (c *crew) briefWith(text string) string {
	c.T.Helper()
	var brief string
	c.Eventually("the brief has "+text, func() bool {
		brief = c.Handoff("next", "impl", "--dry-run").OK()
		return strings.Contains(brief, text)
	})
	return brief
}

// converse gives impl a prompt, and waits until it has had the model's reply.
func (c *crew) converse(prompt, reply string) {
	c.T.Helper()
	c.Model.On(rig.Has(prompt), rig.Say(reply))
	c.pane("impl").Submit(prompt)
	c.pane("impl").WaitFor(reply)
	c.becomes("impl", "idle")
}

// rewindLastTurn takes Claude Code or Codex back to before the last prompt.
func rewindLastTurn(pane *rig.Pane, client rig.Client) {
	if client == rig.Claude {
		pane.Submit("/rewind")
		pane.WaitFor("❯ (current)")
		pane.PressUntilGone("Up", "❯ (current)")
		pane.PressUntil("Enter", "Restore conversation")
		pane.PressUntilGone("Enter", "Restore conversation")
		return
	}
	pane.Keys("Escape")
	pane.WaitFor("esc again")
	pane.Keys("Escape")
	pane.WaitGone("esc again")
	pane.WaitFor("rewind")
	pane.Keys("Enter")
}

func TestABriefLeavesOutATurnThatWasRewound(t *testing.T) {
	onBoth(t, func(t *testing.T, c *crew, client rig.Client) {
		pane := c.pane("impl")
		c.converse("Keep all prices in cents.", "Cents it is.")
		c.converse("Erase the old orders.", "I will write the purge script.")
		rewindLastTurn(pane, client)
		pane.WaitGone("purge script")
		c.Eventually("the prompt is back in the input", func() bool {
			return pane.Shows("Erase the old orders.") && !pane.Shows("Restore conversation")
		})
		pane.Keys("C-u")
		pane.WaitGone("Erase the old orders.")
		c.converse("Archive the old orders.", "I will add an archive table.")

		brief := c.briefWith("archive table")
		holds(t, "the brief", brief, "Keep all prices in cents.", "Archive the old orders.")
		lacks(t, "the brief", brief, "Erase the old orders", "purge script")
	})
}

func TestABriefCarriesWhatThePersonSaidInRefusingACall(t *testing.T) {
	onBoth(t, func(t *testing.T, c *crew, client rig.Client) {
		const words = "Never touch the shared database."
		pane := c.pane("impl")
		c.Model.On(rig.Has(words), rig.Say("I will use a scratch copy."))
		if client == rig.Claude {
			c.Model.On(rig.Has("Add a discount"), rig.Call("Write", map[string]any{"file_path": c.Path("shared.sql"), "content": "--\n"}))
			pane.Submit("Add a discount column.")
			pane.WaitFor("Do you want to create")
			pane.Select("3. No")
			pane.PressUntil("Tab", "tell Claude what to do differently")
			pane.Answer(words)
		} else {
			c.Model.On(rig.Has("Add a discount"), rig.Call("exec_command", map[string]any{
				"cmd": "touch shared.sql", "sandbox_permissions": "require_escalated", "justification": "Migrate",
			}))
			pane.Submit("Add a discount column.")
			pane.Dismiss("tell Codex what to do differently")
			pane.WaitFor("Conversation interrupted")
			pane.Submit(words)
		}

		brief := c.briefWith("scratch copy")
		holds(t, "the brief", brief, "Add a discount column.", words)
		lacks(t, "the brief", brief, "The tool use was rejected", "aborted by user", "failed")
		if client == rig.Claude {
			lacks(t, "the brief", brief, "shared.sql")
		}
	})
}

func TestABriefCarriesOnlyThePlanThatWasApproved(t *testing.T) {
	onBoth(t, func(t *testing.T, c *crew, client rig.Client) {
		const (
			rejected = "# Gift cards\n\n1. Keep each balance in a cookie.\n"
			approved = "# Gift cards\n\n1. Redeem a card inside the checkout transaction.\n"
			feedback = "Balances belong on the server."
		)
		pane := c.pane("impl")
		if client == rig.Claude {
			// Claude Code shows the person the file that it has named to the model.
			writePlan := func(plan string) rig.Reply {
				return rig.Compute(func(r rig.Request) rig.Reply {
					file := regexp.MustCompile(`/[\w./-]+/plans/[\w-]+\.md`).FindString(string(r.Raw))
					return rig.Call("Write", map[string]any{"file_path": file, "content": plan})
				})
			}
			c.Model.On(rig.Has("Plan gift cards"), writePlan(rejected), rig.Call("ExitPlanMode", nil),
				writePlan(approved), rig.Call("ExitPlanMode", nil), rig.Say("Starting with the table."))
			pane.Keys("BTab")
			pane.WaitFor("accept edits on")
			pane.Keys("BTab")
			pane.WaitFor("plan mode on")
			pane.Submit("Plan gift cards.")
			pane.Select("Tell Claude what to change")
			pane.Answer(feedback)
			pane.WaitFor("checkout transaction")
			pane.Choose("manually approve edits")
		} else {
			propose := func(plan string) rig.Reply { return rig.Say("<proposed_plan>\n" + plan + "</proposed_plan>") }
			c.Model.On(rig.Has("Plan gift cards"), propose(rejected))
			c.Model.On(rig.Has(feedback), propose(approved))
			c.Model.On(rig.Has("Implement the plan."), rig.Say("Starting with the table."))
			pane.Submit("/plan")
			pane.WaitFor("Plan mode")
			pane.Submit("Plan gift cards.")
			pane.Choose("No, stay in Plan mode")
			pane.Submit(feedback)
			pane.WaitFor("checkout transaction")
			pane.Choose("Yes, implement this plan")
		}

		brief := c.briefWith("Starting with the table")
		holds(t, "the brief", brief, "inside the checkout transaction", feedback)
		lacks(t, "the brief", brief, "in a cookie")
	})
}
