package e2e

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"handoff/internal/rig"
)

// followSkill runs the command in the skill's text as the client gave it to the model, with a main task and any other blanks filled in.
func followSkill(task string, blanks ...string) rig.Reply {
	return rig.Compute(func(r rig.Request) rig.Reply {
		// Gemini CLI gives the skill ahead of the request's new part.
		command := regexp.MustCompile(`(?s)handoff next --auto --notes - <<.*?\nEND_OF_NOTES`)
		return rig.Shell(strings.NewReplacer(append(blanks, "MAIN TASK, and why it matters", task)...).Replace(cmp.Or(command.FindString(r.New), command.FindString(r.Text))))
	})
}

func (c *crew) paneIDs() []string {
	return strings.Fields(c.Tmux("list-panes", "-a", "-F", "#{pane_id}"))
}

// takeOver runs `handoff next` from outside, and trusts Codex's hooks in the new pane as a person would.
func (c *crew) takeOver(client rig.Client, args ...string) {
	c.T.Helper()
	before := c.paneIDs()
	next := c.Start(rig.Cmd{Args: append([]string{"handoff", "next", "--launch", "--client", string(client)}, args...)})
	if client == rig.Codex && !c.reviewed {
		var opened []string
		c.Eventually("a pane opens", func() bool {
			opened = slices.DeleteFunc(c.paneIDs(), func(id string) bool { return slices.Contains(before, id) })
			return len(opened) > 0 || next.Done()
		})
		for _, id := range opened {
			c.Pane(id).AcceptHookReview()
		}
	}
	next.Wait().OK()
}

func TestHandoffSkillInClaude(t *testing.T) {
	c := newCrew(t, rig.With(rig.Claude))
	c.SetJSON(rig.ClaudeSettings, []string{}, "permissions", "allow")
	c.Setenv("CLAUDE_HANDOFF_AUTO_LAUNCH_FLAGS", "--append-system-prompt 'from the variable'")
	c.Git("worktree", "add", "-b", "side", "../shop_side")
	c.start("impl=claude --model kept-model", "--dir", c.Path("~/shop_side"))
	old, panes := c.agent("impl"), len(c.paneIDs())

	for i, prompt := range []string{"/handoff ", "/handoff automatic"} {
		task := fmt.Sprintf("Manual task %d", i)
		c.Model.On(rig.Has("END_OF_NOTES"), followSkill(task))
		c.pane("impl").Submit(prompt)
		result := c.Model.Wait(rig.Has(task).Has("This is S2"))
		holds(t, prompt, result.New, "Nothing was started")
		c.becomes("impl", "idle")
	}
	if len(c.paneIDs()) != panes || c.agent("impl").Session != old.Session {
		t.Fatal("a handoff without auto started something")
	}
	holds(t, "the latest copy", c.latestCopy("-side"), "## User Instructions\n\nautomatic\n")

	const task = "修复购物车的舍入 in `cart.go`, for $5 and \"more\""
	successor := func(r rig.Request) bool { return r.Session != old.Session }
	c.Model.On(rig.Has("END_OF_NOTES"), followSkill(task))
	c.Model.On(successor, rig.Compute(func(r rig.Request) rig.Reply {
		return rig.Call("Read", map[string]any{"file_path": regexp.MustCompile(`Read (\S+) as your first action`).FindStringSubmatch(r.Text)[1]})
	}))
	c.pane("impl").Submit("/handoff auto fix the tests")
	first := c.Model.Wait(successor)
	holds(t, "the successor's first request", first.Text+first.System+string(first.Raw), "[LANE=side] Continue from session handoff. Read ",
		"## Starting Prompt", task, "kept-model", "from the variable", `You are the agent "impl"`)
	read := c.Model.Wait(rig.Session(first.Session).And(rig.After(first)))
	holds(t, "its one tool call", strings.Join(read.Results, ""), "name: session_handoff_side", "## User Instructions", "fix the tests")
	holds(t, "the old session's answer", c.Model.Wait(rig.Session(old.Session).Has("/exit").Has(task)).New, "This is S2", "is now impl")

	if now := c.agent("impl"); now.Session != first.Session || now.Pane == old.Pane || c.Pane(now.Pane).Format("#{pane_current_path}") != c.Path("~/shop_side") {
		t.Fatalf("impl is %+v, and was %+v", now, old)
	}
	c.reaches(c.send("impl", "for whoever is impl"), "read")
	for _, r := range c.Model.Requests(rig.Has("for whoever is impl")) {
		if r.Session != first.Session {
			t.Error("the old session got the mail")
		}
	}
}

func TestTakeOverFromAMuteAgent(t *testing.T) {
	for _, test := range []struct {
		name     string
		from, to rig.Client
		killed   bool
	}{
		{"Claude at its limit", rig.Claude, rig.Codex, false},
		{"Claude killed", rig.Claude, rig.Codex, true},
		{"Codex at its limit", rig.Codex, rig.Claude, false},
		{"Codex killed", rig.Codex, rig.Claude, true},
	} {
		t.Run(test.name, func(t *testing.T) {
			c := newCrew(t, rig.With(rig.Claude, rig.Codex))
			token := "ghp_" + strings.Repeat("aB3xQ9", 6)
			c.Write("cart.go", "package shop\n\nfunc Total() int {\n\treturn 1\n}\n")
			c.Write("check.sh", "echo token "+token+"\necho TestTotal wants $((6 * 7))\nexit 1\n")
			c.Write(".gitignore", ".env\n")
			c.Write(".env", "DB_PASSWORD=tulip-garden-77\n")
			c.Git("add", ".")
			c.Git("commit", "-m", "Add the cart")
			c.Handoff("decide", "Amounts are integer cents", "--context", "Floats lost money").OK()
			c.start("impl=" + string(test.from))
			asked := c.send("impl", "Does shipping count?", "--type", "question")
			c.reaches(asked, "read")
			c.becomes("impl", "idle")

			gate, end := c.Model.Gate(), rig.Limit(time.Now().Add(3*time.Hour))
			if test.killed {
				end = rig.Say("never said").Held(gate)
			}
			c.Model.On(rig.Has("Make the total include tax"), rig.Shell("cat .env"), rig.Shell("echo connect with tulip-garden-77"),
				rig.Shell("sh check.sh"), rig.Shell("sed -i.old 's/return 1/return 1 +/' cart.go && rm cart.go.old"), end)
			c.pane("impl").Submit("Make the total include tax")
			if test.killed {
				gate.Wait()
				c.killClient("impl", "cart.go.old")
			} else {
				c.becomes("impl", "limited")
			}
			late := c.send("impl", "Mind the rounding too")

			c.takeOver(test.to, "impl")
			first := c.Model.Wait(rig.From(test.to))
			holds(t, "the first request", first.Text, "Make the total include tax", "`cart.go`", "changed `Total`", "`sh check.sh`",
				"TestTotal wants 42", "Amounts are integer cents", "Does shipping count?")
			lacks(t, "the document", c.latestCopy("")+first.Text, token, "tulip-garden-77")
			c.reaches(late, "read")
			c.once("impl", "Mind the rounding too")
			if now := c.agent("impl"); now.Client != string(test.to) || now.Owes != 1 {
				t.Errorf("impl is %+v", now)
			}
		})
	}
}

// killClient ends an agent's client as kill -9 does, once its transcript holds a text.
func (c *crew) killClient(name, written string) {
	c.T.Helper()
	c.Eventually("the transcript has "+written, func() bool {
		return strings.Contains(c.Handoff("next", name, "--dry-run").OK(), written)
	})
	var group int
	if _, err := fmt.Sscan(c.Run("ps", "-o", "tpgid=", "-p", c.pane(name).Format("#{pane_pid}")).OK(), &group); err != nil || group <= 1 {
		c.T.Fatalf("the pane's foreground group is %d: %v", group, err)
	}
	c.Run("sh", "-c", fmt.Sprintf("kill -%d -%d", syscall.SIGKILL, group)).OK()
	c.becomes(name, "gone")
}

func TestHandoffSkillInCodexsSandbox(t *testing.T) {
	c := newCrew(t, rig.With(rig.Codex))
	c.Write("~/.agents/skills/handoff/SKILL.md", c.Read(rig.Source("internal", "client", "skills", "handoff", "SKILL.md")))
	c.start("impl=codex")
	old := c.agent("impl")
	c.Model.On(rig.Has("END_OF_NOTES"), followSkill("Round half up", "$ARGUMENTS", "auto mind the cents"), rig.Shell("handoff chain"))
	c.pane("impl").Submit("$handoff auto mind the cents")
	refused := c.Model.Wait(rig.Has("a sandbox cannot launch"))
	holds(t, "the answer", refused.New, "This is S2", "Round half up", "### The user adds\n\nmind the cents")
	c.Model.Wait(rig.Has("(not taken up)"))
	c.becomes("impl", "idle")

	c.Model.On(rig.Has("go ahead"), rig.Call("exec_command", map[string]any{"sandbox_permissions": "require_escalated", "justification": "Launch the successor",
		"cmd": regexp.MustCompile(`handoff next --launch --document \w+`).FindString(refused.New)}))
	c.pane("impl").Submit("go ahead")
	c.Pane(old.Pane).Choose("Yes, proceed")
	first := c.Model.Wait(func(r rig.Request) bool { return r.Session != old.Session })
	if holds(t, "the successor's first request", first.Text, "Round half up"); c.agent("impl").Session != first.Session {
		t.Error("the name has not moved")
	}
}

func TestHandoffWithNoTeam(t *testing.T) {
	c := newCrew(t, rig.With(rig.Claude))
	c.Setenv("CLAUDE_CODE_ENABLE_TODO_TOOLS", "1")
	c.SetJSON(rig.ClaudeSettings, []string{"Bash", "Write"}, "permissions", "allow")
	old := c.Open("claude")
	old.WaitPrompt(rig.Claude)
	c.Model.On(rig.Has("Add coupons"),
		rig.Call("TaskCreate", map[string]any{"subject": "Validate the code", "description": "in coupon.go"}),
		rig.Call("TaskUpdate", map[string]any{"taskId": "1", "status": "in_progress"}),
		rig.Call("Write", map[string]any{"file_path": c.Path("coupon.go"), "content": "package shop\n"}),
		rig.Call("Bash", map[string]any{"command": "sleep 600", "run_in_background": true}),
		rig.Say("We decided to store coupons in SQLite."))
	old.Submit("Add coupons")
	c.Eventually("the transcript is written", func() bool { return strings.Contains(c.Handoff("next", "--dry-run").OK(), "in SQLite") })
	c.Model.On(rig.Has("Codes ignore case"), rig.Shell("handoff next --launch"))
	old.Submit("Codes ignore case")
	refused := c.Model.Wait(rig.Has("loose ends"))
	holds(t, "the refusal", refused.New, "a background job has not ended: `sleep 600`", "--defer jobs")
	holds(t, "the suggestions", c.Handoff("decisions", "review", "--json").OK(), "store coupons in SQLite")

	id := regexp.MustCompile(`--document (\w+)`).FindStringSubmatch(refused.New)[1]
	c.Model.On(rig.Has("launch it now"), rig.Shell("handoff next --launch --defer jobs --document "+id))
	old.Submit("launch it now")
	first := c.Model.Wait(func(r rig.Request) bool { return r.Session != refused.Session })
	holds(t, "the first request", first.Text, "succession-"+id+".md", "Add coupons", "Validate the code (in progress)", "coupon.go", "sleep 600")
	holds(t, "the chain", c.Handoff("chain").OK(), "S1 claude "+refused.Session, "S2 claude "+first.Session)
}

func TestAPastedPromptJoinsTheChain(t *testing.T) {
	c := newCrew(t, rig.With(rig.Claude))
	hook := []any{map[string]any{"hooks": []any{map[string]any{"type": "command", "command": "handoff hook claude"}}}}
	c.SetJSON(rig.ClaudeSettings, map[string]any{"SessionStart": hook, "UserPromptSubmit": hook}, "hooks")
	c.Git("switch", "-c", "coupons")
	c.Git("commit", "--allow-empty", "-m", "Add the model")
	prompt := c.next("Build the form\n## Key Context\nThe dead end was reflection").Prompt
	c.Git("switch", "main")
	c.Git("merge", "coupons")
	c.Git("branch", "-d", "coupons")
	c.Git("commit", "--allow-empty", "-m", "Other work")

	pane := c.Open("claude")
	pane.WaitPrompt(rig.Claude)
	pane.Submit("something else")
	lacks(t, "a session that was not given the prompt", c.Model.WaitFor(rig.Claude, "something else").Text, "The dead end was reflection")
	pane.Submit(prompt)
	given := c.Model.WaitFor(rig.Claude, "The dead end was reflection")
	holds(t, "the successor's request", given.New, "Build the form", "`coupons` no longer exists", "HEAD is 1 commit past it")
	holds(t, "the chain", c.Handoff("chain").OK(), "S2 claude "+given.Session)
}
