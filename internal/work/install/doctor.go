package install

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"handoff/internal/client"
	"handoff/internal/core/delivery"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/proc"
	"handoff/internal/platform/service"
	"handoff/internal/storage/config"
	"handoff/internal/storage/daemon"
	"handoff/internal/storage/store"
	"handoff/internal/terminal/terminals"
)

// Status is how a check came out.
type Status string

// Only Fail means that mail cannot flow.
const (
	OK   Status = "ok"
	Warn Status = "warn"
	Fail Status = "fail"
)

// Finding is the result of a check. Its JSON is a promise: fields are only ever added.
type Finding struct {
	Check    string   `json:"check"`
	Status   Status   `json:"status"`
	Text     string   `json:"text"`
	Fix      string   `json:"fix"`
	Messages []string `json:"messages,omitempty"` // the ids of the mail that it is about
}

// NewFinding makes a finding of a refusal and its hint or, with no error, of good news.
func NewFinding(check string, bad Status, err error, good string) Finding {
	if err == nil {
		return Finding{Check: check, Status: OK, Text: good}
	}
	return Finding{Check: check, Status: bad, Text: strings.TrimSpace(err.Error()), Fix: fault.Of(err).Hint}
}

// Programs checks the settings of the project at root, and the programs that handoff drives.
func (m Machine) Programs(ctx context.Context, root string) []Finding {
	own, err := config.Load(root)
	found := []Finding{NewFinding("settings", Fail, err, "they parse")}
	if err == nil {
		for _, keys := range own.Unknown() {
			found = append(found, Finding{Check: "settings", Status: Warn, Text: "these keys set nothing, in " + keys, Fix: "mend their spelling, or remove them"})
		}
		if withheld := own.Withheld(); withheld != "" {
			found = append(found, Finding{Check: "settings", Status: Warn, Text: withheld, Fix: "handoff trust"})
		}
	}
	for _, program := range [][]string{{"git", "--version"}, {"tmux", "-V"}} {
		version, err := m.version(ctx, program...)
		if err != nil {
			err = fault.Refuse("%w", err).WithHint("brew install %s  # or: sudo apt install %[1]s", program[0])
		}
		finding := NewFinding(program[0], Warn, err, version)
		if err == nil && program[0] == "git" {
			finding = gitFinding(version)
		}
		found = append(found, finding)
	}
	if pane := terminals.Here(m.Env); pane.ID != "" {
		_, err := terminals.Of(pane, m.Env).Look(ctx, pane)
		found = append(found, NewFinding("terminal", Warn, err, "this "+pane.Terminal+" pane can be read"))
	}
	all, names := Clients(), m.found()
	results := make([][]Finding, len(all))
	var work sync.WaitGroup
	for i, c := range all {
		if slices.Contains(names, c.Traits().Name) {
			work.Go(func() {
				off := m.checkHooks(c, root)
				results[i] = slices.Concat([]Finding{m.checkVersion(ctx, c), m.checkSetup(c, off != nil)}, off, m.checkLoginPath(ctx, c))
			})
		}
	}
	work.Wait()
	if len(names) == 0 {
		found = append(found, Finding{Check: "clients", Status: Warn, Text: "none of " + strings.Join(ClientNames(), ", ") + " is installed", Fix: all[0].Traits().Install})
	}
	return append(found, slices.Concat(results...)...)
}

func (m Machine) version(ctx context.Context, argv ...string) (string, error) {
	if _, err := m.Env.Find(argv[0]); err != nil {
		return "", fmt.Errorf("%s is not on your PATH", argv[0])
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	out, err := proc.Output(ctx, "", m.Env, argv...)
	version := regexp.MustCompile(`\d+(\.\d+)+[a-z]?`).FindString(out)
	if err != nil || version == "" {
		return "", fmt.Errorf("`%s` gives no version: %s", strings.Join(argv, " "), plain.Line(out, 200))
	}
	return version, nil
}

func newer(version, than string) bool {
	numbers := func(version string) (all []int) {
		for part := range strings.SplitSeq(strings.TrimRight(version, "abcdefghijklmnopqrstuvwxyz"), ".") {
			n, _ := strconv.Atoi(part)
			all = append(all, n)
		}
		return all
	}
	return slices.Compare(numbers(version), numbers(than)) > 0
}

func (m Machine) checkVersion(ctx context.Context, c client.Installable) Finding {
	t, tested := c.Traits(), c.Setup(m.Env, m.Handoff).Tested
	version, err := m.version(ctx, t.Program[0], "--version")
	switch {
	case err != nil:
		err = fault.Refuse("%w", err).WithHint("%s", t.Install)
	case newer(version, tested):
		err = fault.Refuse("%s is newer than the tested %s", version, tested).WithHint("handoff doctor NAME  # tries a running agent; if that fails: %s@%s", t.Install, tested)
	case version != tested:
		version += ", older than the tested " + tested
	}
	return NewFinding(t.Name, Warn, err, version)
}

// checkSetup plans a setup of the client's hooks and of the other parts that it was given: whatever that would change is missing or out of date.
func (m Machine) checkSetup(c client.Installable, hooksOff bool) Finding {
	name, s := c.Traits().Name, c.Setup(m.Env, m.Handoff)
	l, err := readLedger(m.Home)
	if err != nil {
		return NewFinding(name, Warn, err, "")
	}
	given := l.parts(name)
	parts := slices.DeleteFunc(DefaultParts(), func(p Part) bool { return p != Hooks && !slices.Contains(given, p) })
	plan, err := m.Setup(Options{Parts: parts, Clients: []string{name}})
	if err != nil {
		return NewFinding(name, Warn, err, "")
	}
	fix := "handoff setup --client " + name
	stale := slices.IndexFunc(plan.Steps, Step.changes)
	theirs := slices.IndexFunc(plan.Steps, func(s Step) bool { return s.Action == Keep && slices.Equal(s.Parts, []Part{Hooks}) })
	switch {
	case stale >= 0 && !slices.Contains(given, Hooks):
		err = fault.Refuse("it is not set up, so a session that you start by hand cannot claim a name").WithHint("%s", fix)
	case stale >= 0:
		err = fault.Refuse("our part in %s is missing, out of date or for another copy of handoff", plan.Steps[stale].Path).WithHint("%s --only %s", fix, JoinParts(parts, ","))
	case theirs >= 0:
		err = fault.Refuse("%s may lack our hooks: %s", plan.Steps[theirs].Path, plan.Steps[theirs].Note).WithHint("%s  # after that", fix)
	case s.Pending != "" && !hooksOff: // those that are off have a finding of their own
		err = fault.Refuse("%s", s.Pending).WithHint("%s", s.Fix)
	}
	return NewFinding(name, Warn, err, "its hooks are in "+s.Hooks.File)
}

// Store checks all of the store, and that it can be written. With a fault it returns no desk.
func (m Machine) Store(open func() (*delivery.Request, error)) (d *delivery.Request, _ Finding) {
	damaged, err := store.IsDamaged(m.Home)
	if damaged {
		err = fault.Refuse("%s is damaged", m.Home.Store()).WithHint("handoff repair")
	}
	if err == nil {
		d, err = open()
	}
	if err == nil {
		err = d.DB.Write(func(store.Q) error { return nil })
	}
	if err != nil {
		d = nil
	}
	return d, NewFinding("store", Fail, err, m.Home.Store())
}

// RoundTrip has play pass mail between stand-ins. They need tmux, which mail to Claude Code and Codex does not.
func (m Machine) RoundTrip(play func() error) Finding {
	if _, err := m.Env.Find("tmux"); err != nil {
		return NewFinding("round trip", Warn, fault.Refuse("it was not tried, since the stand-in agents need tmux").WithHint("handoff doctor NAME  # tries a running agent"), "")
	}
	began := time.Now()
	err := play()
	return NewFinding("round trip", Fail, err, fmt.Sprintf("two stand-in agents passed a task and its answer in %.1f s", time.Since(began).Seconds()))
}

// Courier checks the background process, starting it as any command would, and looks for hooks that failed today.
func (m Machine) Courier(ctx context.Context) []Finding {
	id, running := daemon.Running(m.Home)
	var err error
	if !running && m.Env.Get("HANDOFF_COURIER") == "off" {
		err = fault.Refuse("HANDOFF_COURIER is off, so idle agents are not rung").WithHint("handoff courier start")
	} else {
		id, err = daemon.Start(ctx, m.Home)
	}
	found := []Finding{NewFinding("courier", Fail, err, fmt.Sprintf("it is running (pid %d)", id.PID))}
	if manager := service.Current(m.Env); files.Exists(manager.File()) && !manager.Running(ctx) {
		found = append(found, Finding{Check: "courier", Status: Warn, Text: "its service is installed but not running", Fix: "handoff setup --only service"})
	}
	log := m.Home.Path("hook.log")
	if info, err := os.Stat(log); err == nil && info.Size() > 0 && time.Since(info.ModTime()) < 24*time.Hour {
		text, _ := files.ReadText(log)
		text = strings.TrimSpace(text)
		last := text[strings.LastIndexByte(text, '\n')+1:]
		found = append(found, Finding{Check: "hooks", Status: Warn, Text: "one failed in the last day: " + plain.Line(last, 200), Fix: "tail " + plain.Shell(log)})
	}
	return found
}
