package tasks

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/task"
	"handoff/internal/rig/fixture"
)

func TestAKeyIsFreeAsAnAgentALaneAndABranch(t *testing.T) {
	s := newShop(t)
	fixture.Git(t, s.root, "branch", "handoff/kept")
	p := s.do(s.plan(`- [ ] Add the coupon form
- [ ] Add the address form
- [ ] Set the table
- [ ] A (id: table)
- [ ] B (id: Lead)
- [ ] C (id: kept)
- [ ] D (id: table-review)
- [ ] E (id: user)
- [ ] F (id: 1.2)
- [ ] Open the café
- [ ] 添加表单
- [ ] Look after main`))
	s.wantKeys(p.Tasks, "form address-form set-table table Lead-2 kept-2 table-review-2 user-2 1-2 cafe task-1 after-main")
}

func TestTheSamePlanAgainAddsOnlyWhatIsNew(t *testing.T) {
	s := newShop(t)
	s.do(s.plan("- [ ] Add the table\n- [ ] Add the form (id: form)\n- [ ] Tidy\n- [ ] Tidy"))
	s.set("table", func(t *task.Task) { t.State, t.Stage = task.Done, task.StageClosed })
	p := s.do(s.plan("- [x] Old (id: old)\n- [ ] Tidy\n- [ ] Add the docs (after: db, form, old)\n- [ ] Build the form (id: form)\n" +
		"* [ ] add the  table. (id: db)\n- [ ] Tidy\n- [ ] Tidy"))
	s.wantKeys(p.Tasks, "docs tidy-3")
	if got := s.task("docs").After; !slices.Equal(got, []string{s.task("table").ID, s.task("form").ID}) {
		t.Errorf("docs comes after %q", got)
	}
	if remarks := strings.Join(p.Remarks, "\n"); !strings.Contains(remarks, "line 4 differs from the task form") {
		t.Errorf("the remarks are %q", remarks)
	}
}

func TestWhatCannotWorkIsRefusedBeforeAnythingIsStored(t *testing.T) {
	s := newShop(t)
	const secret = "ghp_" + "Zq8Lm3Xv7Tn2Kd9Rb4Wc6Yh1Js5Fg0Pa3EuQ"
	s.person.Env = s.person.Env.With("GH_TOKEN=" + secret)
	one := func(c Choices) DoOptions { return DoOptions{Text: "Add it", Choices: c} }
	for cause, opts := range map[string]DoOptions{
		"line 2: it comes after": s.plan("- [ ] A\n- [ ] B (after: c)"), `unknown client "nope"`: s.plan("- [ ] A\n  client: nope"),
		`no task "c"`: {Text: "A", After: []string{"c"}}, "no task is given": {},
		"0 jobs": one(Choices{Jobs: new(0)}), "no percentage": one(Choices{Quota: new(101)}), "only 5 tokens": one(Choices{Budget: new("5")}),
		"--land cannot be": one(Choices{Land: "rebase"}), "cannot go with": one(Choices{Review: []string{"none", "me"}}),
		"the gate holds a secret": one(Choices{Gate: new("make T=" + secret)}), "command holds a secret": one(Choices{Clients: []string{"stand-in --key " + secret}}),
	} {
		_, err := s.prepare(opts)
		s.refused(err, cause)
	}
	fixture.Write(t, filepath.Join(s.root, ".handoff", "config.json"), `{"tasks": {"gate": "make"}}`)
	_, err := s.prepare(one(Choices{}))
	s.refused(err, "since it was trusted")
	s.wantKeys(s.list(true), "")
}

func TestARunGoesOnAsItWasConfirmed(t *testing.T) {
	s := newShop(t)
	s.configure(`{"gate": "make", "tasks": {"budget": "2M", "review": "me"}}`)
	s.do(DoOptions{Text: "Add the table", Choices: Choices{Gate: new("make quick"), Jobs: new(3), Land: "squash"}})
	p := s.do(DoOptions{Choices: Choices{Budget: new("5M")}})
	if p.IsNews || p.Jobs != 3 || p.Budget.Tokens != 5e6 || p.Options.Gate != "make quick" || !p.Options.PersonReviews {
		t.Errorf("with a new budget the proposal is %+v", p)
	}
	p = s.do(DoOptions{Text: "Add the form"})
	if table := s.task("table").Options; !p.IsNews || p.Budget.Tokens != 5e6 || p.Options.Gate != "make" || table.Gate != "make quick" || table.Land != task.LandSquash {
		t.Errorf("with a new task the proposal is %+v, and the first task has %+v", p, table)
	}
	s.configure(`{"gate": "make", "tasks": {"allow": "go test"}}`)
	if p = s.do(DoOptions{}); !p.IsNews || !slices.Equal(s.task("table").Options.Allow, []string{"go test"}) {
		t.Errorf("wider rights were not asked about, or not given: %+v", p)
	}
}

func TestAnotherVendorReviewsByDefault(t *testing.T) {
	for want, given := range map[string][2][]string{
		"codex|claude --model opus": {{"claude --model opus"}, {"claude", "codex", "gemini"}},
		"/opt/bin/claude":           {{"/opt/bin/claude"}, {"claude"}},
		"claude|gemini":             {{"claude", "gemini"}, {"claude", "codex", "gemini"}},
	} {
		o := task.Options{Clients: given[0]}
		fixture.Must(t, setReviewers(&o, nil, given[1]))
		if got := strings.Join(o.Reviewers, "|"); got != want {
			t.Errorf("%q are reviewed by %q", given[0], got)
		}
	}
}

func TestAnAgentAddsWithinALimitAndNamesNoCommand(t *testing.T) {
	s := newShop(t)
	s.configure(`{"tasks": {"agent_limit": 2}}`)
	_, err := Add(t.Context(), s.agent, AddOptions{Text: "Mend the export\ncheck: touch ran\nclient: claude --dangerously-skip-permissions"})
	fixture.Must(t, err)
	_, err = Add(t.Context(), s.agent, AddOptions{Plan: &PlanFile{Path: "-", Text: "- [ ] First\n- [ ] Second"}})
	s.refused(err, "limit of 2")
	_, err = Add(t.Context(), s.agent, AddOptions{Plan: &PlanFile{Path: "-", Text: "- [ ] First (check: touch ran)"}})
	fixture.Must(t, err)
	_, err = Add(t.Context(), s.person, AddOptions{Text: "Mine\ncheck: make mine", After: []string{"export"}})
	fixture.Must(t, err)
	p := s.do(DoOptions{Choices: Choices{Clients: []string{"stand-in"}}})
	s.wantKeys(p.Open, "export first mine")
	if !slices.Equal(p.Checks, []TaskCommand{{"mine", "make mine"}}) || len(p.Workers) > 0 {
		t.Errorf("the person is shown the checks %v and the workers %v", p.Checks, p.Workers)
	}
}

func TestAnApprovalIsOfTheTreeThatThePersonSaw(t *testing.T) {
	s := newShop(t)
	s.do(DoOptions{Text: "Add the form"})
	handBack := func(tree string) {
		s.set("form", func(t *task.Task) {
			t.State, t.Stage, t.Checked = task.InReview, task.StageApproval, task.Checked{Tree: tree, Commit: "c" + tree}
		})
	}
	look := func() {
		_, err := Show(t.Context(), s.person, "form")
		fixture.Must(t, err)
	}
	handBack("111")
	look()
	handBack("222")
	_, err := Approve(t.Context(), s.person, ApproveOptions{Name: "form"})
	s.refused(err, "has changed since you looked")
	look()
	_, err = Approve(t.Context(), s.person, ApproveOptions{Name: "form", Tree: "111"})
	s.refused(err, "has changed since you looked")
	if approved, err := Approve(t.Context(), s.person, ApproveOptions{Name: "form"}); err != nil || approved.Task.State != task.Landing {
		t.Errorf("the approval gives %+v, %v", approved, err)
	}
}

func TestAnEditMakesNoCycleAndUndoesAnApproval(t *testing.T) {
	s := newShop(t)
	s.do(s.plan("- [ ] A (id: a)\n- [ ] B (id: b, after: a)\n- [ ] C (id: c, after: b)\n  More.\n  check: make c"))
	_, err := Edit(t.Context(), s.person, EditOptions{Name: "a", After: &[]string{"c"}})
	s.refused(err, "cycle")

	shown, err := Show(t.Context(), s.person, "c")
	fixture.Must(t, err)
	_, err = Edit(t.Context(), s.person, EditOptions{Name: "c", Text: strings.Replace(shown.Editable(), "after: b\n", "", 1), Whole: true})
	if c := s.task("c"); err != nil || len(c.After) > 0 || c.Body != "More." || c.Check != "make c" {
		t.Errorf("the edit gives %+v, %v", c, err)
	}

	s.set("a", func(t *task.Task) {
		t.State, t.Stage, t.HasJob, t.Approval.Person = task.Landing, task.StageLand, true, true
	})
	_, err = Edit(t.Context(), s.person, EditOptions{Name: "a", Text: "A, in blue"})
	if a := s.task("a"); err != nil || a.State != task.Working || a.Approval.Person || !strings.Contains(a.Worker.Unsent[0].Text, "in blue") {
		t.Errorf("the edit gives %+v, %v", a, err)
	}
}

func TestMailedTasksAreInTheSameList(t *testing.T) {
	s := newShop(t)
	send := func(r *delivery.Request, d delivery.Draft) string {
		m, err := r.Send(t.Context(), d)
		fixture.Must(t, err)
		return m.ID
	}
	answered := send(s.person, delivery.Draft{To: "lead", Type: mail.TypeTask, Body: "Count the coupons\nAll of them."})
	dropped := send(s.person, delivery.Draft{To: "lead", Type: mail.TypeTask, Body: "Never mind"})
	send(s.person, delivery.Draft{To: "lead", Body: "A note"})
	open := s.list(false)
	if s.wantKeys(open, answered+" "+dropped); open[0].Agent != "lead" || open[0].Title != "Count the coupons" {
		t.Errorf("the first is %+v", open[0])
	}
	send(s.agent, delivery.Draft{ReplyTo: answered, Body: "Seven"})
	_, err := Cancel(t.Context(), s.person, dropped)
	fixture.Must(t, err)
	s.wantKeys(s.list(false), "")
	states := map[string]task.State{}
	for _, listed := range s.list(true) {
		states[listed.ID] += listed.State
	}
	if states[answered] != task.Done || states[dropped] != task.Cancelled {
		t.Errorf("the states are %v", states)
	}
	if shown, err := Show(t.Context(), s.person, answered); err != nil || shown.Events[1].Text != "Seven" {
		t.Errorf("it is shown as %+v, %v", shown, err)
	}
}

func TestAPlanOverwritesNoFileThatAppearsMeanwhile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "PLAN.md")
	fixture.Write(t, path, "mine")
	written, err := writeNew(path, "drafted")
	if err != nil || filepath.Base(written) != "PLAN-2.md" || fixture.Read(t, path)+fixture.Read(t, written) != "minedrafted" {
		t.Errorf("it went to %s, %v", written, err)
	}
}

func TestAnIdMeansTheItemOfItsOwnPlan(t *testing.T) {
	s := newShop(t)
	s.do(DoOptions{Text: "Announce it\nafter: setup", Plans: []PlanFile{
		{Path: filepath.Join(s.root, "cart.md"), Text: "- [ ] Prepare the cart (id: setup)\n- [ ] Build it (id: cart, after: setup)"},
		{Path: filepath.Join(s.root, "till.md"), Text: "- [ ] Prepare the till (id: setup)\n- [ ] Build it (id: till, after: setup)"},
	}})
	fixture.Want(t, "before the cart", s.task("cart").After, []string{s.task("setup").ID})
	fixture.Want(t, "before the till", s.task("till").After, []string{s.task("setup-2").ID})
	fixture.Want(t, "before the text", s.task("announce").After, []string{s.task("setup").ID})
}

func TestATitleInAnotherScriptGivesAKeyThatCanBeTyped(t *testing.T) {
	s := newShop(t)
	p := s.do(s.plan("- [ ] Добавить форму купона\n- [ ] Νέα φόρμα\n- [ ] Prüfe die Größe\n- [ ] Zmień hasło\n- [ ] A (id: Счёт)\n" +
		"- [ ] 添加表单\n- [ ] 修复 checkout 页面\n- [ ] أضف النموذج"))
	s.wantKeys(p.Tasks, "kupona forma grosse haslo schet task-1 checkout task-2")
}

func TestWhateverComesAfterARevertedTaskIsWarnedOf(t *testing.T) {
	s := newShop(t)
	const plan = "- [ ] Add the table\n- [ ] Add the form (after: table)\n- [ ] Add the docs"
	s.do(s.plan(strings.Replace(plan, "the table", "the table (id: table)", 1)))
	s.set("table", func(t *task.Task) { t.State, t.Stage, t.Reverted = task.Done, task.StageClosed, "reverted with 1a2b" })
	remarked := func(remarks []string, err error, parts ...string) {
		t.Helper()
		fixture.Must(t, err)
		for _, part := range parts {
			if !strings.Contains(strings.Join(remarks, "\n"), part) {
				t.Errorf("the remarks %q lack %q", remarks, part)
			}
		}
	}
	const warning = " comes after table, which was reverted with 1a2b"
	remarked(s.do(s.plan(plan)).Remarks, nil, "form"+warning, "already the task table (reverted with 1a2b)")
	remarked(s.do(DoOptions{Text: "Add the index", After: []string{"table"}}).Remarks, nil, "index"+warning)
	added, err := Add(t.Context(), s.person, AddOptions{Text: "Add the view", After: []string{"table"}})
	remarked(added.Remarks, err, "view"+warning)
	edited, err := Edit(t.Context(), s.person, EditOptions{Name: "docs", After: &[]string{"table"}})
	remarked(edited.Remarks, err, "docs"+warning)
	_, err = Retry(t.Context(), s.person, RetryOptions{Name: "table"})
	s.refused(err, "lands only once")
}

func TestAGateThatIsLeftOutTheNextTimeIsRemarkedOn(t *testing.T) {
	s := newShop(t)
	s.do(DoOptions{Text: "Add the table", Choices: Choices{Gate: new("make test")}})
	for gate, want := range map[*string]bool{nil: true, new(""): false, new("make quick"): false} {
		p, err := s.prepare(DoOptions{Text: "Add the form", Choices: Choices{Gate: gate}})
		fixture.Must(t, err)
		if got := strings.Contains(strings.Join(p.Remarks, "\n"), "--gate 'make test'"); got != want {
			t.Errorf("with the gate %q the remarks are %q", p.Options.Gate, p.Remarks)
		}
	}
}

func TestAProposalsJSONHasSecondsAndNoNull(t *testing.T) {
	s := newShop(t)
	s.configure(`{"tasks": {"silent_seconds": 90, "review": "none"}}`)
	p, err := s.prepare(DoOptions{Text: "Add the table"})
	fixture.Must(t, err)
	data, err := json.Marshal(p.ForJSON())
	fixture.Must(t, err)
	if text := string(data); !strings.Contains(text, `"silent_seconds":90}`) || !strings.Contains(text, `"allow":[]`) || strings.Contains(text, "null") {
		t.Errorf("it is %s", text)
	}
}

func TestATaskShowsItsBranchOnlyWhileThatExists(t *testing.T) {
	s := newShop(t)
	s.do(DoOptions{Text: "Add the form"})
	for land, want := range map[task.Land]bool{task.LandMerge: true, task.LandNone: false} {
		s.set("form", func(t *task.Task) {
			t.State, t.Stage, t.Lane.Branch, t.Options.Land = task.Done, task.StageClosed, "handoff/form", land
		})
		if shown, err := Show(t.Context(), s.person, "form"); err != nil || shown.BranchIsGone != want {
			t.Errorf("with --land %s the branch is gone: %v, %v", land, shown.BranchIsGone, err)
		}
	}
}
