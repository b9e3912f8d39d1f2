package e2e

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	_ "modernc.org/sqlite"

	"handoff/internal/rig"
)

type handedOff struct {
	ID, Path, Text, Lane, Copy string
	Prompt                     string `json:"starting_prompt"`
	Number, Tokens             int
	Remarks                    []string
	Launch                     struct{ Agent, Command, Pane, Run string }
}

func (c *crew) next(notes string, args ...string) (h handedOff) {
	c.T.Helper()
	c.Do(rig.Cmd{Args: append([]string{"handoff", "next", "--json", "--notes", "-"}, args...), Stdin: notes}).JSON(&h)
	return h
}

func (c *crew) projectFolder() string {
	return "~/.claude/projects/" + regexp.MustCompile(`[^A-Za-z0-9]`).ReplaceAllString(c.Repo, "-")
}

func (c *crew) latestCopy(suffix string) string {
	return c.Read(c.projectFolder() + "/memory/session-handoff" + suffix + ".md")
}

// pastSession writes a transcript of Claude Code with these prompts.
func (c *crew) pastSession(id string, prompts ...string) {
	var lines string
	for _, prompt := range prompts {
		lines += fmt.Sprintf(`{"type":"user","cwd":%q,"message":{"role":"user","content":%q}}`+"\n", c.Repo, prompt)
	}
	c.Write(c.projectFolder()+"/"+id+".jsonl", lines+`{"type":"assistant","message":{"con`)
}

func holds(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s lacks %q:\n%s", what, part, text[max(0, len(text)-12000):])
			return
		}
	}
}

func lacks(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%s holds %q", what, part)
		}
	}
}

func TestNextCarriesTheGoalDownAChain(t *testing.T) {
	c := newCrew(t)
	c.pastSession("first", "Add coupons", "Codes ignore case")
	two := c.next("Build the form\n## Key Context\nNo reflection\n## User Instructions\nKeep the old form")
	if c.latestCopy("") != two.Text || c.Read(two.Path) != two.Text {
		t.Error("the document and its latest copy differ")
	}
	c.pastSession("second", strings.NewReplacer("`", "", "### ", "", ", branch", ",\n  branch").Replace(two.Prompt)+"\nBegin with its test", "Codes expire")
	three := c.next("")
	holds(t, "the next document", three.Text, "This is S3", "main task: what the user last asked for\n\n> Codes expire",
		"- User: Add coupons\n- User: Codes ignore case\n- User: Keep the old form\n- User: Begin with its test", "Build the form", "No reflection")
	lacks(t, "the next document", three.Text, "This is S2")
	if again := c.next("", "--session", "first"); again.Number != 2 || c.Read(two.Path) != two.Text {
		t.Errorf("the first session's second document is for S%d, or changed its first", again.Number)
	}
	holds(t, "the chain", c.Handoff("chain").OK(), "S1 claude first\n├─ "+two.ID, "│  └─ S2 claude second\n│     └─ "+three.ID)
	holds(t, "the refusal", c.Handoff("next", "--session", "nobody").Exits(1).Stderr, "no transcript", "Hint")
	holds(t, "the courier", c.Handoff("courier", "status").OK(), "not running")
}

func TestNextWritesNothingForALaunchThatCannotWork(t *testing.T) {
	c := newCrew(t)
	c.pastSession("first", "Add coupons")
	holds(t, "the refusal", c.Handoff("next", "--launch", "--client", "nope").Exits(1).Stderr, `unknown client "nope"`)
	holds(t, "the refusal", c.Handoff("next", "--replace").Exits(1).Stderr, "needs an agent of a team")
	holds(t, "the refusal", c.Handoff("next", "--lane", "nope").Exits(1).Stderr, "no lane nope")
	for _, script := range []string{"yes | handoff next --notes -", "handoff next --document /dev/zero"} {
		holds(t, script, c.Do(underCap(t, "524288", script)).Exits(1).Stderr, "limit of 32 MiB")
	}
	holds(t, "the refusal", c.Handoff("next", "--document", c.Write("~/empty.md", "\n")).Exits(1).Stderr, "is empty")
	if c.Exists("~/.local/state/handoff/documents") || c.Exists(c.projectFolder()+"/memory") {
		t.Error("a document was written")
	}
}

func TestNextTakesADocumentAsItStands(t *testing.T) {
	c := newCrew(t)
	first := c.next("Build the form")
	var same, edited handedOff
	c.Handoff("next", "--document", first.Copy, "--json").JSON(&same)
	c.Write(first.Copy, strings.ReplaceAll(first.Text, "Build the form", "Build the list"))
	c.Handoff("next", "--document", first.Copy, "--json").JSON(&edited)
	if same.ID != first.ID || edited.ID == first.ID || c.Read(first.Path) != first.Text {
		t.Errorf("the documents are %s, %s and %s", first.ID, same.ID, edited.ID)
	}
	for _, text := range []string{c.Read(edited.Path), edited.Prompt} {
		holds(t, "the edited document", text, "Build the list", edited.Path)
		lacks(t, "the edited document", text, first.Path)
	}
	holds(t, "another's", c.Handoff("next", "audit", "--document", first.ID).Exits(1).Stderr, "is not audit's")
	holds(t, "another lane's", c.Handoff("next", "--lane", "side", "--document", first.ID).Exits(1).Stderr, "is for the lane main")
}

func TestNextRepeatsNeitherAFirstPromptNorASecret(t *testing.T) {
	c := newCrew(t, rig.With(rig.Claude))
	c.Write(".gitignore", ".env\n")
	c.Write(".env", "DB_PASSWORD=tulip-garden-77\n")
	c.Handoff("init").OK()
	c.Git("commit", "--allow-empty", "-m", "Connect with tulip-garden-77")
	c.Write(c.projectFolder()+"/memory/MEMORY.md", "The database takes tulip-garden-77")
	c.Model.On(rig.Has("Add coupons"), rig.Shell("cat .env"), rig.Say("Coupons are next."))
	c.start("impl=claude --model kept-model 'Add coupons'")
	var h handedOff
	c.Eventually("the transcript is written", func() bool {
		h = c.next("", "impl", "--launch", "--dry-run", "--defer", "all")
		return strings.Contains(h.Text, "Coupons are next.")
	})
	holds(t, "the document and command", h.Text+h.Launch.Command, "Connect with [REDACTED]", "The database takes [REDACTED]", "--model kept-model")
	lacks(t, "the command", h.Launch.Command, "Add coupons")
}

func TestNextWithoutGit(t *testing.T) {
	c := newCrew(t)
	c.Write("~/plain/tool.py", "def main():\n    pass\n")
	c.Write("~/plain/TODO.md", "- [x] parse\r\n- [ ] print totals\r\n")
	out := c.Do(rig.Cmd{Args: []string{"handoff", "next", "--dry-run"}, Dir: "~/plain"}).OK()
	holds(t, "the document", out, "without git", "`tool.py`", "added `main`", "Take up print totals")
	if c.Exists("~/.local/state/handoff/documents") || c.Exists("~/.claude/projects") {
		t.Error("a dry run wrote a document")
	}
	holds(t, "the prompt", c.Do(rig.Cmd{Args: []string{"handoff", "next"}, Dir: "~"}).OK(), "This is S2")
}

func TestNextReadsOldDocuments(t *testing.T) {
	c := newCrew(t)
	old := "\ufeff---\r\nname: session_handoff\r\n---\r\n# Session Handoff — 2026-03-01\r\n\r\n## Starting Prompt\r\n这是 S11。\r\n" +
		"### S11 主任务：修复运费\r\n## Key Context (compact-loss protection)\r\n- 运费按克计算\r\n## User Instructions\r\nNo additional instructions.\r\n"
	c.Write("~/.claude/projects/"+strings.TrimLeft(strings.ReplaceAll(c.Repo, "/", "-"), "-")+"/memory/session-handoff.md", old)
	c.Write(c.projectFolder()+"/memory/MEMORY.md", "Deploys are on Fridays")
	holds(t, "the document", c.next("", "--dry-run").Text, "This is S12", "修复运费", "运费按克计算", "Deploys are on Fridays")

	path := c.Write(c.projectFolder()+"/memory/session-handoff.md", old)
	var adopted handedOff
	c.Handoff("next", "--document", path, "--json").JSON(&adopted)
	holds(t, "the adopted document", c.Read(adopted.Path)+adopted.Prompt, "运费按克计算", "[LANE=main]")
	c.next("New work")
	if kept, _ := filepath.Glob(c.Path("~/.local/state/handoff/replaced/*")); len(kept) != 1 || c.Read(kept[0]) != old {
		t.Errorf("the overwritten document is kept as %q", kept)
	}
}

func TestNextAndGitHub(t *testing.T) {
	c := newCrew(t, rig.Without("gh"))
	c.Setenv("HANDOFF_PROJECT_NUM", "3")
	c.Write("PLAN.md", "- [ ] write the manual\n")
	for _, script := range []string{"", "echo 'run gh auth login' >&2; exit 4", "exec sleep 600"} {
		if script != "" {
			c.Program("gh", script)
		}
		if remarks := strings.Join(c.next("Go on").Remarks, "\n"); strings.Count(remarks, "GitHub") != 1 {
			t.Errorf("with gh as %q the remarks are:\n%s", script, remarks)
		}
	}
	c.Program("gh", `case "$*" in
*"--label P0"*) echo '[{"number":1,"title":"newer P0"},{"number":2,"title":"top P0"}]';;
*"--label P1"*) echo '[{"number":3,"title":"plain"},{"number":4,"title":"stuck","labels":[{"name":"bug"},{"name":"blocked"}]}]';;
"repo view"*) echo '{"owner":{"login":"shop"}}';;
"project item-list 3 --owner shop"*) echo '{"items":[{"title":"top P0","status":"Todo","content":{"number":2}},{"title":"begun","status":"In Progress","content":{"number":5}}]}';;
esac`)
	holds(t, "the document", c.next("Go on").Text,
		"- #4 stuck (blocked P1 bug)\n- #5 begun (in progress on the board)\n- #2 top P0 (P0)\n- #1 newer P0 (P0)\n- write the manual (next in PLAN.md)\n- #3 plain (P1)")
}

func TestNextChecksBeforeItLaunches(t *testing.T) {
	c := newCrew(t)
	side := c.Path("~/shop_side")
	c.Git("worktree", "add", "-b", "lane/side/init", side)
	c.Write(c.projectFolder()+"/memory/LANES.md", "## Active Lanes\n### `side`\n- **Status**: active\n- **Worktree path**: `"+side+"`\n")
	c.start(c.standIn("impl"), "--dir", side)
	old, panes := c.agent("impl"), len(c.paneIDs())
	refused := func(args ...string) string {
		return c.Handoff(append([]string{"next", "impl", "--launch"}, args...)...).Exits(1).Stderr
	}
	holds(t, "a wrong directory", refused("--lane", "main"), "the lane main is in", "Hint: cd "+c.Repo)
	c.Git("-C", side, "switch", "-c", "other")
	holds(t, "a wrong branch", refused(), "the branch other does not belong", "Hint: switch to a branch that starts with lane/side/")
	c.Git("-C", side, "switch", "lane/side/init")

	c.Git("-C", side, "bisect", "start")
	c.reaches(c.send("impl", "Which port?", "--type", "question"), "read")
	c.becomes("impl", "idle")
	holds(t, "loose ends", refused(), "a git bisect is unfinished", "Which port?", "--defer git,questions")
	lacks(t, "a deferred one", refused("--defer", "git"), "a git bisect")
	holds(t, "a dry run", c.Handoff("next", "impl", "--launch", "--defer", "all", "--dry-run").OK(),
		"## Task State", "LANE: side\nWORKTREE: "+side, "SHORT_PROMPT: [LANE=side] Continue from session handoff. Read ", "--rules")

	c.Program("claude", "echo not logged in; exit 1")
	holds(t, "a failed launch", refused("--defer", "all", "--client", "claude", "--replace"), "stays in charge", "not logged in", "--replace --defer all")
	c.pane("impl").Type("half a thought")
	c.pane("impl").WaitFor("half a thought")
	holds(t, "a draft", refused("--defer", "all", "--replace"), "is not replaced")
	if now := c.agent("impl"); now.Session != old.Session || now.Pane != old.Pane || len(c.paneIDs()) != panes {
		t.Errorf("impl is %+v, and was %+v", now, old)
	}
}

func TestASuccessorThatIsNotUpHasNoName(t *testing.T) {
	c := newCrew(t)
	c.Write("~/.handoffrc", `{"next": {"wait_seconds": 1}}`)
	c.start(c.standIn("impl"))
	old := c.agent("impl")
	c.Program("claude", "echo asking; exec sleep 600")
	c.Handoff("next", "impl", "--launch", "--client", "claude").Exits(3)
	c.reaches(c.send("impl", "still yours"), "read")
	if now := c.agent("impl"); now.Session != old.Session {
		t.Errorf("impl is %+v, and was %+v", now, old)
	}
}

func TestNextReplacesAnIdlePane(t *testing.T) {
	c := newCrew(t)
	c.start(c.standIn("impl"), c.standIn("audit"))
	old, panes := c.agent("impl"), len(c.paneIDs())
	place := c.pane("impl").Format("#{pane_index}")
	task := c.send("impl", "Add the field", "--type", "task")
	c.reaches(task, "read")
	c.becomes("impl", "idle")
	h := c.next("Go on with the field", "impl", "--replace")
	c.reaches(c.send("impl", "and its test"), "read")
	holds(t, "the successor", c.given("impl"), "Go on with the field", "Add the field", "and its test")
	if now := c.agent("impl"); now.Session == old.Session || now.Owes != 1 || len(c.paneIDs()) != panes || c.pane("impl").Format("#{pane_index}") != place {
		t.Errorf("impl is %+v, and was %+v", now, old)
	}
	for _, m := range c.log() {
		lacks(t, "the log", m.Body, "has exited")
	}
	holds(t, "a second launch", c.Handoff("next", "--launch", "--document", h.ID).Exits(1).Stderr, "has gone on in another session")
}

func TestNextWithNoTerminal(t *testing.T) {
	c := newCrew(t)
	h := c.next("Build the form", "--launch", "--client", "stand-in")
	if h.Launch.Pane != "" || c.agent("stand-in").Name != "" {
		t.Fatal("something was started")
	}
	c.Terminal(rig.Cmd{Args: []string{"sh", "-c", h.Launch.Run}})
	c.ready("stand-in")
	c.Eventually("it has the document", func() bool { return strings.Contains(c.given("stand-in"), "Build the form") })
}

func TestNextToAClientWithoutHooks(t *testing.T) {
	c := newCrew(t)
	c.Program("plain", `printf '> '; while read -r line; do echo "$line" >> ~/typed; printf '> '; done`)
	c.Write("~/.handoffrc", `{"agents": {"plain": {"command": "plain", "oneLine": true}}}`)
	c.start(c.standIn("impl"))
	h := c.next("Build the form", "impl", "--launch", "--client", "plain")
	if m := c.logged("Read " + h.Path); m.To != "impl" || c.agent("impl").Client != "plain" {
		t.Errorf("the prompt is %+v, and impl %+v", m, c.agent("impl"))
	}
	task := c.send("impl", "Add the field", "--type", "task")
	c.Eventually("the task is typed", func() bool { return c.Exists("~/typed") && strings.Contains(c.Read("~/typed"), task.ID) })
	c.occurs(c.Read("~/typed"), implRole, 1)

	// It has no transcript, and what it was given is never typed again.
	holds(t, "its own document", c.next("", "impl").Text, "This is S3", "Build the form", "Add the field")
	holds(t, "the chain", c.Handoff("chain").OK(), "└─ S2 plain process-")
	lacks(t, "the chain", c.Handoff("chain").OK(), "S1 plain")
}

func TestNextInWindowsTerminal(t *testing.T) {
	c := newCrew(t)
	c.Setenv("WT_SESSION", "1")
	c.Setenv("CLAUDE_HANDOFF_AUTO_LAUNCH_FLAGS", "--name 'a; b'")
	claude := c.Program("claude", "exit 1")
	c.Program("wt", `printf '%s\n' "$@" >"$HOME/wt.args"`)
	h := c.next("Go on", "--launch")
	want := strings.Join([]string{"-w", "0", "new-tab", "--title", "Handoff: main", "-d", c.Repo, "--", claude, "--name", `a\; b`,
		"--add-dir", filepath.Dir(h.Path), "--",
		"[LANE=main] Continue from session handoff. Read " + h.Path + " as your first action.\n"}, "\n")
	if got := c.Read("~/wt.args"); got != want {
		t.Errorf("wt got:\n%s\nwant:\n%s", got, want)
	}
}

func TestChainImportsTheOldDatabase(t *testing.T) {
	c := newCrew(t)
	path := filepath.Join(c.Mkdir("~/.claude/handoff"), "session_chain.db")
	db, err := sql.Open("sqlite", path)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if _, err := db.Exec(`CREATE TABLE session_chains (id INTEGER PRIMARY KEY, chain_id, parent_session_id, child_session_id, handoff_ts, project_dir, task_ref);
		INSERT INTO session_chains VALUES (1, 'a', 'a', 'b', '2026-02-01T08:00:00+00:00', '` + c.Repo + `', '#7'),
			(2, 'b', 'b', 'c', '2026-02-02T08:00:00+00:00', '` + c.Repo + `', NULL), (3, 'c', 'c', NULL, '2026-02-03T08:00:00+00:00', '` + c.Repo + `', NULL),
			(4, 'x', 'x', 'y', '2026-02-04T08:00:00+00:00', 'C:\Other', NULL), (5, 'x', 'y', 'x', '2026-02-05T08:00:00+00:00', 'C:\Other', NULL)`); err != nil {
		t.Fatal(err)
	}
	before, first := c.Read(path), c.Handoff("chain")
	holds(t, "the chain", first.OK()+first.Stderr, "S1 claude a\n", "#7\n   └─ S2 claude b", "S3 claude c", "(not taken up)", "session_chain.db: 5.")
	lacks(t, "this project's chain", first.Stdout, "claude x")
	holds(t, "every chain", c.Handoff("chain", "--all").OK(), "S1 claude x", "S2 claude y")
	if again := c.Handoff("chain"); again.Stdout != first.Stdout || again.Stderr != "" || c.Read(path) != before {
		t.Errorf("a second run printed %v, or the file changed", again)
	}
	c.Handoff("chain", "--import", c.Write("~/not.db", "text")).Exits(1)
}
