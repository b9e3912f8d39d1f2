package review

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"handoff/internal/brief"
	"handoff/internal/brief/export"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/git"
)

// in returns the loop as seen from another folder.
func (l *loop) in(dir string) *loop {
	there := *l
	there.root = dir
	return &there
}

func (l *loop) commit(file, text string) {
	l.t.Helper()
	l.write(file, text)
	l.git("add", file)
	l.git("commit", "-m", "Change "+file)
}

// addLane makes a worktree on a new branch.
func (l *loop) addLane(name string) *loop {
	dir := filepath.Join(l.t.TempDir(), name)
	l.git("worktree", "add", "-b", name, dir)
	return l.in(dir)
}

// land has another lane bring a file to the main worktree's branch.
func (l *loop) land(file string) {
	name := "other" + l.git("rev-list", "--count", "--all")
	l.addLane(name).commit(file, "theirs\n")
	l.git("merge", "--no-ff", "--no-edit", name)
}

// implLane gives impl a lane of its own.
func (l *loop) implLane() *loop {
	lane := l.addLane("impl")
	a := l.as("impl").Agent
	a.Session.Dir = lane.root
	l.must(team.Save(l.DB, a))
	return lane
}

// cloned makes the repository look like a clone of itself as it now is.
func (l *loop) cloned() {
	l.git("update-ref", "refs/remotes/origin/main", "HEAD")
	l.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/main")
}

// shows demands that a hand-back lists these files and no others, and that its command prints the same.
func (l *loop) shows(want ...string) string {
	l.t.Helper()
	handback := l.handBack()
	_, command, _ := strings.Cut(handback, "Read it: ")
	command, _, _ = strings.Cut(command, "\n")
	_, rev, _ := strings.Cut(command, "--since ")
	p, err := export.Open(l.t.Context(), l.Home, l.as("impl").Agent.Session.Dir)
	l.must(err)
	defer p.Close()
	files, _, err := p.CurrentChanges(l.t.Context(), rev, brief.ChangeOptions{})
	l.must(err)
	var printed []string
	for _, f := range files {
		printed = append(printed, f.Path)
		l.has(handback, " "+f.Path+" +")
	}
	slices.Sort(printed)
	if !slices.Equal(printed, want) || strings.Count(handback, ".txt +") != len(want) {
		l.t.Fatalf("want %q; the diff has %q, and the hand-back is:\n%s", want, printed, handback)
	}
	return handback
}

func TestANewLaneOfACloneHandsBackOnlyItsOwnChange(t *testing.T) {
	l := newLoop(t)
	l.cloned()
	l.must(setColumn(l.DB, "shop", columnBase, l.git("rev-parse", "HEAD")))
	l.land("landed.txt")
	lane := l.implLane()
	lane.write("own.txt", "ours\n")
	l.shows("own.txt")
}

func TestALaneIsComparedWithTheBranchThatItLandsOn(t *testing.T) {
	l := newLoop(t)
	l.git("branch", "-m", "trunk")
	l.land("landed.txt")
	l.implLane().commit("own.txt", "ours\n")
	l.shows("own.txt")
}

func TestWorkThatALaneTookInIsNotItsOwn(t *testing.T) {
	for name, command := range map[string][]string{
		"merge":       {"merge", "--no-edit", "main"},
		"uncommitted": {"merge", "--no-commit", "main"},
		"rebase":      {"rebase", "main"},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLoop(t)
			lane := l.implLane()
			lane.commit("own.txt", "ours\n")
			l.shows("own.txt")
			l.approve()
			l.land("landed.txt")
			lane.git(command...)
			l.has(l.shows("own.txt"), "Work of others has come in")
		})
	}
}

func TestALaneThatHasLandedAndCaughtUpShowsItsNextStep(t *testing.T) {
	l := newLoop(t)
	lane := l.implLane()
	lane.write("first.txt", "ours\n")
	l.shows("first.txt")
	l.approve()
	lane.commit("first.txt", "ours, and more\n")
	l.git("merge", "--no-ff", "--no-edit", "impl")
	l.land("landed.txt")
	lane.git("merge", "main")
	lane.write("second.txt", "ours\n")
	l.shows("second.txt")
}

func TestAHandBackNamesTheConflictsThatWereResolved(t *testing.T) {
	l := newLoop(t)
	l.commit("cart.txt", "start\n")
	lane := l.implLane()
	lane.commit("cart.txt", "ours\n")
	lane.commit("own.txt", "ours\n")
	l.handBack()
	l.approve()
	l.land("cart.txt")
	l.land("landed.txt")
	if _, err := (git.Repo{Dir: lane.root}).Run(t.Context(), "merge", "main"); err == nil {
		t.Fatal("the merge has no conflict")
	}
	lane.commit("cart.txt", "ours\ntheirs\n")
	handback := l.shows("cart.txt", "own.txt")
	l.has(handback, "cart.txt +1 -0")
	if git.AtLeast(l.git("--version"), "2.36") {
		l.has(handback, "resolved conflicts, or edited by hand, in: cart.txt\n")
	}
}

func TestOnTheIntegrationBranchTheAuthorsCommitsAreNeverHidden(t *testing.T) {
	l := newLoop(t)
	l.cloned()
	l.commit("unpushed.txt", "the user's\n")
	l.must(setColumn(l.DB, "shop", columnBase, l.git("rev-parse", "HEAD")))
	l.write("first.txt", "ours\n")
	l.shows("first.txt")
	l.approve()

	l.commit("first.txt", "ours\n")
	l.land("landed.txt")
	l.commit("second.txt", "ours\n")
	l.shows("second.txt")
	l.approve()

	l.commit("third.txt", "ours\n")
	l.land("later.txt")
	l.has(l.shows("later.txt", "third.txt"), "include 1 commit of others")
}

func TestAnAuthorCannotHideAFileBySettings(t *testing.T) {
	l := newLoop(t)
	l.write(".handoff/config.json", `{"exclude_patterns": ["hidden.txt"]}`)
	l.write("hidden.txt", "ours\n")
	l.has(l.handBack(), "A hidden.txt", " --all\n")
}

// dropped puts a report in the auditor's box as its inbox file does, and has it read.
func (l *loop) dropped(text string) {
	_, err := mail.Add(l.DB, &mail.Message{Scope: "shop", From: team.File, To: "audit", Body: text})
	l.must(err)
	l.read("audit")
}

func TestAReportInAFileGetsItsVerdict(t *testing.T) {
	l := newLoop(t)
	task := l.send("user", "impl", mail.TypeTask, "Add a total")
	l.read("impl")
	l.dropped("Step: 1")
	changes, err := l.verdict("audit", Changes, "Round it")
	l.must(err)
	l.has(l.read("impl"), "Changes requested, round 1:\nRound it")
	_, err = l.verdict("audit", Changes, "And again")
	l.refused(err, "no hand-back awaits")

	l.dropped("Step: 2")
	if r := l.approve(); r.Round != 2 || l.owed(task) || l.owed(changes.Message) {
		t.Errorf("after round %d the task is owed: %v, and the changes: %v", r.Round, l.owed(task), l.owed(changes.Message))
	}
	l.has(l.read("user"), "done and approved", "| Step: 2")
	l.write("cart.txt", "ours\n")
	l.shows("cart.txt")
}

func TestAReportByPlainMailCannotGoRoundTheGate(t *testing.T) {
	l := newLoop(t)
	l.settings(`{"gate": "true"}`)
	l.send("impl", "audit", mail.TypeNote, "It is built")
	l.read("audit")
	_, err := l.verdict("audit", Approve, "")
	l.refused(err, "no gate has run")
	_, err = l.verdict("audit", Changes, "Use handoff handback")
	l.must(err)
}
