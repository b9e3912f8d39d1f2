package workspace

import (
	"strings"
	"testing"

	"handoff/internal/platform/proc"
	"handoff/internal/rig/fixture"
	"handoff/internal/storage/config"
	"handoff/internal/storage/home"
)

func TestAMemberWithoutANameIsNamedAfterItsClient(t *testing.T) {
	members, err := ParseMembers(nil, []string{"claude", "claude --model=opus", "audit=codex", "nice gemini"}, "/shop", false)
	fixture.Must(t, err)
	var names []string
	for _, m := range members {
		names = append(names, m.Name)
	}
	fixture.Want(t, "the names", names, []string{"claude", "claude-2", "audit", "gemini"})
}

func TestAMembersCommandIsSplitAsByAShellAndRunsNothing(t *testing.T) {
	members, err := ParseMembers(proc.Env{"MODEL=opus"}, []string{`impl=claude --model $MODEL 'two words'`}, "/shop", false)
	fixture.Must(t, err)
	fixture.Want(t, "the arguments", strings.Join(members[0].Args, "|"), "--model|opus|two words")
	for _, spec := range []string{"impl=claude $(id)", "impl=claude | tee log", "impl="} {
		_, err := ParseMembers(nil, []string{spec}, "/shop", false)
		fixture.WantRefusal(t, err, "is not a program and its arguments")
	}
}

func TestANameIsGivenOnceWhateverItsCaseAndIsNotReserved(t *testing.T) {
	_, err := ParseMembers(nil, []string{"impl=claude", "IMPL=codex"}, "/shop", false)
	fixture.WantRefusal(t, err, "given twice")
	_, err = ParseMembers(nil, []string{"user=claude"}, "/shop", false)
	fixture.WantRefusal(t, err, "reserved")
}

func TestANewNameForABuiltInProgramKeepsThatClientsHooks(t *testing.T) {
	for program, want := range map[string]string{"/opt/bin/claude --model opus": "claude", "nice codex": "codex"} {
		fixture.Want(t, program, clientFor("mine", strings.Fields(program)).Traits().Name, want)
	}
}

func TestAnUnknownClientIsRefusedWithTheKnownOnes(t *testing.T) {
	_, _, err := resolveClient(home.Home{Dir: t.TempDir()}, config.Defaults(), Member{Client: "claud"})
	fixture.WantRefusal(t, err, "claude")
}

func TestVariablesBeforeAClientLeaveItsStoredCommand(t *testing.T) {
	program, variables := extractVariables([]string{"env", "CLAUDE_CONFIG_DIR=~/work", "claude", "KEY=argument"}, "/home/me")
	fixture.Want(t, "the program", program, []string{"claude", "KEY=argument"})
	fixture.Want(t, "the variables", variables, []string{"CLAUDE_CONFIG_DIR=/home/me/work"})
}

func TestASecretIsStoredByNameAndFilledInAtTheNextLaunch(t *testing.T) {
	stored := hideSecrets(proc.Env{"WORK_API_KEY=q8Zr2mVx91LkT4pWn7Ys", "PROJECT=the-web-shop"}, "--key=q8Zr2mVx91LkT4pWn7Ys", "the-web-shop")
	fixture.Want(t, "what is stored", stored, []string{"--key=<secret from $WORK_API_KEY>", "the-web-shop"})
	filled, err := fillSecrets(proc.Env{"WORK_API_KEY=renewed"}, stored...)
	fixture.Must(t, err)
	fixture.Want(t, "what is launched", filled, []string{"--key=renewed", "the-web-shop"})
	_, err = fillSecrets(nil, stored...)
	fixture.WantRefusal(t, err, "$WORK_API_KEY")
}

func TestASavedLaunchHoldsNothingOfThePersonsEnvironmentAndIsUsedOnce(t *testing.T) {
	l := Launch{Path: "/bin/claude", Env: proc.Env{"EDITOR=private-editor", "HANDOFF_SCOPE=shop"}, shellEnv: proc.Env{"EDITOR=private-editor"}}
	l.Session.Files = t.TempDir()
	path, err := l.save()
	fixture.Must(t, err)
	fixture.Want(t, "the file has the person's variable", strings.Contains(fixture.Read(t, path), "private-editor"), false)
	taken, err := takeSavedLaunch(path, proc.Env{"EDITOR=vi"})
	fixture.Must(t, err)
	fixture.Want(t, "the launch's variables", []string{taken.Env.Get("EDITOR"), taken.Env.Get("HANDOFF_SCOPE")}, []string{"vi", "shop"})
	_, err = takeSavedLaunch(path, nil)
	fixture.WantRefusal(t, err, "used up")
}

func TestAFileThatIsNoLaunchIsNotRemoved(t *testing.T) {
	path := t.TempDir() + "/package.json"
	fixture.Write(t, path, "{}")
	_, err := takeSavedLaunch(path, nil)
	fixture.WantRefusal(t, err, "no launch of handoff's")
	fixture.Want(t, "the file", fixture.Read(t, path), "{}")
}
