package delivery

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/core/team"
	"handoff/internal/platform/files"
	"handoff/internal/platform/proc"
)

// repositories lays out shop with its worktrees side and ann, a folder that only claims to be one, and the repository blog.
func (b bench) repositories() (top string) {
	top = files.Real(b.t.TempDir())
	layout := map[string]string{
		"shop/.git/HEAD": "", "shop/web/settings.json": "", "shop/vendor/lib/.git/HEAD": "", "blog/.git/HEAD": "",
		"shop/forged/.git": "gitdir: ../.git/worktrees/side",
	}
	for _, name := range []string{"side", "ann"} {
		own := "shop/.git/worktrees/" + name
		layout[own+"/HEAD"], layout[own+"/commondir"] = "", "../.."
		layout[own+"/gitdir"] = filepath.Join(top, "shop", name, ".git")
		layout["shop/"+name+"/.git"], layout["shop/"+name+"/web/index.html"] = "gitdir: "+filepath.Join(top, own), ""
	}
	for path, content := range layout {
		b.must(os.MkdirAll(filepath.Dir(filepath.Join(top, path)), 0o700))
		b.must(os.WriteFile(filepath.Join(top, path), []byte(content), 0o600))
	}
	return top
}

func TestAModelsShellMovesItsAgentOnlyToAFreeWorktreeOfItsRepository(t *testing.T) {
	b := newBench(t, "claude")
	top := b.repositories()
	b.must(team.Save(b.DB, &team.Agent{Scope: "shop", Name: "ann", Session: client.Session{Dir: filepath.Join(top, "shop/ann")}}))
	b.change(func(a *team.Agent) { a.Session.Dir = filepath.Join(top, "shop") })
	for _, step := range [][2]string{
		{"shop/web", "shop"}, {"shop/vendor/lib", "shop"}, {"blog", "shop"}, {"shop/forged", "shop"}, {"shop/ann", "shop"}, {".", "shop"},
		{"shop/side/web", "shop/side"}, {"shop/side", "shop/side"}, {"blog", "shop/side"}, {"shop/web", "shop"},
	} {
		b.hook(client.Event{Kind: client.ToolsDone, Dir: filepath.Join(top, step[0]), ShellDir: true})
		if got := b.agent().Session.Dir; got != filepath.Join(top, step[1]) {
			t.Fatalf("with its shell in %s, the agent works in %s", step[0], got)
		}
	}
}

func TestAnAgentFollowsItsSessionsFolderAndCanBeStartedThere(t *testing.T) {
	b := newBench(t, "codex")
	top := b.repositories()
	web, blog := filepath.Join(top, "shop/web"), filepath.Join(top, "blog")
	b.change(func(a *team.Agent) {
		a.Launched = time.Now()
		a.Session.Dir, a.Session.Args = web, []string{"-C", "../../blog", "--profile", "fast", "--image=settings.json"}
	})
	b.hook(client.Event{Kind: client.Prompted, Dir: blog})
	s := b.agent().Session
	if want := []string{"--profile", "fast", "--image=" + filepath.Join(web, "settings.json")}; s.Dir != blog || !slices.Equal(s.Args, want) {
		t.Errorf("it works in %s with %q", s.Dir, s.Args)
	}
	b.must(os.RemoveAll(blog))
	b.hook(client.Event{Kind: client.Ended})
	if got := b.agent().Session.Dir; got != web {
		t.Errorf("after its folder has gone, it would be restored in %s", got)
	}
}

func TestAClaimedFolderStandsUntilTheClientReportsAnother(t *testing.T) {
	for _, shell := range []bool{false, true} {
		b := newBench(t, "codex")
		top := b.repositories()
		b.change(func(a *team.Agent) { a.Session.Dir = filepath.Join(top, "shop/ann") })
		for _, step := range [][2]string{{"shop", "shop/ann"}, {"shop", "shop/ann"}, {"shop/side", "shop/side"}} {
			b.hook(client.Event{Kind: client.ToolsDone, Dir: filepath.Join(top, step[0]), ShellDir: shell})
			if got := b.agent().Session.Dir; got != filepath.Join(top, step[1]) {
				t.Fatalf("after a hook in %s, the agent works in %s", step[0], got)
			}
		}
	}
}

func TestADaemonsScopeDoesNotCountInAnotherProject(t *testing.T) {
	b := newBench(t, "codex")
	top := b.repositories()
	_, err := team.CreateScope(b.DB, filepath.Join(top, "shop"))
	b.must(err)
	for tty, want := range map[uint64]string{0: "blog", 1: "shop"} {
		caller := Caller{Client: clients.Named("codex"), Kind: KindGuest, Process: proc.Info{ID: proc.ID{PID: 2}, TTY: tty}}
		caller.Env, caller.Dir = proc.Env{"HANDOFF_SCOPE=shop"}, filepath.Join(top, "blog")
		d, err := b.NewRequest(caller, "")
		if b.must(err); d.Scope != want {
			t.Errorf("on the terminal %d the scope is %s, want %s", tty, d.Scope, want)
		}
	}
}
