package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"handoff/internal/rig"
)

type worldKey struct{}

// TestScript runs each script in a World of its own. $WORK is $HOME and the
// script starts in ~/shop, so an archive's "shop/a.go" is in the repository.
func TestScript(t *testing.T) {
	scripts, err := filepath.Glob("testdata/script/*.txtar")
	if err != nil || len(scripts) == 0 {
		t.Fatal("no scripts", err)
	}
	testscript.RunT(scriptT{t}, testscript.Params{
		Files:         scripts,
		UpdateScripts: os.Getenv("UPDATE") != "",
		Setup:         setUpScript,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"handoff":    scriptHandoff,
			"exits":      scriptExits,
			"eventually": scriptEventually,
			"need":       scriptNeed,
		},
	})
}

// scriptT makes a script's `skip` obey rig.Need.
type scriptT struct{ *testing.T }

func (t scriptT) Skip(args ...any) { rig.Need(t.T, false, fmt.Sprint(args...)) }

func (t scriptT) Verbose() bool { return testing.Verbose() }

func (t scriptT) Run(name string, f func(testscript.T)) {
	t.T.Run(name, func(t *testing.T) { f(scriptT{t}) })
}

func setUpScript(env *testscript.Env) error {
	w := rig.New(env.T().(scriptT).T)
	env.Values[worldKey{}] = w
	env.Vars = append(w.Env(), "WORK="+w.Home, "SOURCE="+rig.Source(), "$=$")
	env.Cd = w.Repo
	// The archive was unpacked elsewhere, under a path too long for sockets.
	w.Run("cp", "-R", env.WorkDir+"/.", w.Home).OK()
	return os.RemoveAll(w.Path("~/.tmp"))
}

// [!] handoff ARGS... is short for exec handoff ARGS...
func scriptHandoff(ts *testscript.TestScript, neg bool, args []string) {
	if len(args) > 0 && strings.HasPrefix(args[len(args)-1], "&") {
		ts.Fatalf("for the background write: exec handoff ... &")
	}
	if code := scriptRun(ts, append([]string{"handoff"}, args...)); (code != 0) != neg {
		ts.Fatalf("unexpected exit %d", code)
	}
}

// exits CODE PROGRAM ARGS... demands that very exit code.
func scriptExits(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) < 2 {
		ts.Fatalf("usage: exits CODE PROGRAM [ARG...]")
	}
	if code := scriptRun(ts, args[1:]); strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit %d, want %s", code, args[0])
	}
}

// [!] eventually PATTERN PROGRAM ARGS... repeats a program until it succeeds
// and its output matches (or, with !, no longer does).
func scriptEventually(ts *testscript.TestScript, neg bool, args []string) {
	if len(args) < 2 {
		ts.Fatalf("usage: eventually PATTERN PROGRAM [ARG...]")
	}
	pattern, err := regexp.Compile("(?m)" + args[0])
	ts.Check(err)
	if !rig.Poll(func() bool { return scriptRun(ts, args[1:]) == 0 && pattern.MatchString(ts.ReadFile("stdout")) != neg }) {
		ts.Fatalf("waited %v in vain", rig.Patience)
	}
}

// need PROGRAM... skips the script if the system lacks one.
func scriptNeed(ts *testscript.TestScript, _ bool, args []string) {
	rig.NeedProgram(ts.Value(worldKey{}).(*rig.World).T, args...)
}

func scriptRun(ts *testscript.TestScript, args []string) int {
	err := ts.Exec(args[0], args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	ts.Check(err)
	return 0
}
