package e2e

import (
	"os"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"handoff/internal/rig"
)

// cloneOfSource commits the source as it now stands to a repository of its own, and clones that by its URL.
func (c *crew) cloneOfSource() string {
	c.T.Helper()
	c.Setenv("SOURCE", rig.Source())
	c.shell(`cd; git init -q --bare origin.git; git -C "$SOURCE" --git-dir="$HOME/origin.git" --work-tree=. add -A
		git -C "$SOURCE" --git-dir="$HOME/origin.git" --work-tree=. commit -qm source; git clone -q "file://$HOME/origin.git" clone`)
	return c.Path("~/clone")
}

// build runs a program in the clone, with Go's caches and no network.
func (c *crew) build(args ...string) rig.Result {
	c.T.Helper()
	cmd := rig.Cmd{Args: args, Dir: "~/clone"}
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOFLAGS", "GOPROXY"} {
		cmd.Env = append(cmd.Env, name+"="+os.Getenv(name))
	}
	// A build may outlast the rig's patience.
	out, err := c.Command(cmd).CombinedOutput()
	if err != nil {
		c.T.Fatalf("%s: %v\n%s", args[0], err, out)
	}
	return rig.Result{Stdout: string(out)}
}

// works demands of the files under a prefix, with the clone and the tests' own build gone, the demo and a real round trip.
func (c *crew) works(prefix string) {
	c.T.Helper()
	c.shell(`rm -rf ~/clone ~/origin.git "$(command -v handoff)"; ln -s "` + c.Path(prefix) + `/bin/handoff" "` + c.Bin + `"`)
	c.mentions(c.Read(prefix+"/share/man/man1/handoff-send.1"), "force-target")
	c.mentions(c.Read(prefix+"/share/bash-completion/completions/handoff"), "__complete")
	if version := c.Handoff("--version").OK(); !regexp.MustCompile(`^\d+\.\d+\.\d+`).MatchString(version) {
		c.T.Errorf("the version is %q", version)
	}
	c.mentions(c.Handoff("demo").OK(), "audit has approved them")
	c.start("impl=claude")
	c.Model.On(rig.Has("what is the sum"), rig.Compute(func(r rig.Request) rig.Reply {
		return rig.Shell("handoff reply " + idIn(r, "question") + " $(expr 2000 + 26)")
	}))
	c.mentions(c.Handoff("ask", "impl", "what is the sum").OK(), "2026")
}

func TestInstallFromAClone(t *testing.T) {
	rig.Slow(t)
	c := newCrew(t, rig.With(rig.Claude))
	c.cloneOfSource()
	c.Write("~/.zshrc", "handoff() { echo old; }\n")
	c.mentions(c.build("make", "install").Stdout, "~/.zshrc, from line 1, hides")

	c.build("make", "reference")
	reference := c.Read("~/clone/docs/commands.md")
	c.mentions(reference, "### handoff courier start", "--force-target")
	if strings.Contains(reference, "### handoff stand-in") {
		t.Error("the reference shows a hidden command")
	}
	c.shell("cp -R ~/.local ~/copy")
	c.build("make", "uninstall", "PREFIX="+c.Path("~/copy"))
	if left := c.shell("find ~/copy/bin ~/copy/share -type f"); left != "" {
		t.Errorf("make uninstall left %s", left)
	}
	c.works("~/.local")
}

func TestInstallFromTheDeb(t *testing.T) {
	rig.Slow(t)
	c := newCrew(t, rig.With(rig.Claude))
	rig.Need(t, runtime.GOOS == "linux", "a .deb holds a program for Linux")
	rig.NeedProgram(t, "dpkg-deb")
	goreleaser := rig.Tool(t, "goreleaser")
	c.cloneOfSource()
	// `make cross` builds the other targets.
	c.Write("~/release.yaml", regexp.MustCompile(`targets: \[.*\]`).ReplaceAllString(c.Read("~/clone/.goreleaser.yaml"), "targets: [linux_"+runtime.GOARCH+"]"))
	c.build(goreleaser, "release", "--snapshot", "--config", c.Path("~/release.yaml"))
	c.mentions(c.shell("tar tzf ~/clone/dist/*.tar.gz"), "handoff\n", "LICENSE", "share/man/man1/handoff.1", "share/zsh/site-functions/_handoff")
	c.shell("dpkg-deb --extract ~/clone/dist/*.deb ~/deb")
	c.works("~/deb/usr")
}

// npmInstall installs tarballs into a prefix whose name a shell would split.
func (c *crew) npmInstall(tarballs string) {
	c.T.Helper()
	c.shell(`npm install -g --offline --ignore-scripts --prefix ~/"npm prefix" ` + tarballs)
}

func TestInstallFromNpmAndUpgrade(t *testing.T) {
	rig.Slow(t)
	c := newCrew(t)
	rig.NeedProgram(t, "npm")
	c.cloneOfSource()
	for _, version := range []string{"1.0.0", "1.0.1"} {
		c.build("make", "npm", "TARGETS="+runtime.GOOS+"_"+runtime.GOARCH, "VERSION="+version)
		c.shell("mv ~/clone/dist/npm ~/" + version)
	}
	c.shell(`rm -rf ~/clone ~/origin.git "$(command -v handoff)"`)
	c.Setenv("PATH", c.Path("~/npm prefix/bin")+":"+c.Getenv("PATH"))
	manifests := c.shell("for tarball in ~/1.0.0/*.tgz; do tar xzOf $tarball package/package.json; done")
	if c.mentions(manifests, "optionalDependencies", `"os"`, `"cpu"`); strings.Contains(manifests, "scripts") {
		t.Errorf("a package has scripts: %s", manifests)
	}

	c.npmInstall("~/1.0.0/handoff-agents-1.0.0.tgz")
	c.mentions(c.Handoff("--version").Exits(1).Stderr, "is not installed", "both tarballs")
	c.npmInstall("~/1.0.0/*.tgz")
	c.mentions(c.Handoff("demo").OK(), "audit has approved them")
	c.mentions(c.Handoff("two  words").Exits(1).Stderr, `unknown command "two  words"`)
	program := c.shell(`printf %s ~/"npm prefix"/lib/node_modules/handoff-agents-*/bin/handoff`)

	// With no process in between, signals and the terminal are the program's own.
	pane := c.Open("handoff", "top")
	c.Eventually("the script has become the program", func() bool {
		return strings.HasPrefix(c.Run("ps", "-ww", "-o", "args=", "-p", pane.Format("#{pane_pid}")).Stdout, program)
	})
	pane.Close()

	c.Write(rig.ClaudeSettings, "{}")
	if runtime.GOOS == "darwin" {
		c.Program("launchctl", `[ "$1" != print ]`)
	} else {
		c.Program("systemctl", "exit 0")
	}
	setup := c.Handoff("setup", "--yes", "--client", "claude", "--service", "--compat").Exits(0)
	if strings.Contains(setup.Stdout+setup.Stderr, "hides") {
		t.Errorf("setup takes npm's script for another program: %v", setup)
	}
	c.mentions(c.Read("~/.claude.json"), program)
	c.mentions(c.shell("cat ~/.config/systemd/user/*.service ~/Library/LaunchAgents/*.plist 2>/dev/null || true"), program)
	hook := c.shell("jq -r '.hooks.Stop[0].hooks[0].command' " + rig.ClaudeSettings)
	c.mentions(hook, program)
	c.Program("claude", `while [ $# -gt 0 ]; do [ "$1" != --settings ] || jq -r .statusLine.command "$2"; shift; done`)
	statusLine := c.Handoff("run", "impl=claude").OK()
	c.mentions(statusLine, program)

	c.npmInstall("~/1.0.1/*.tgz")
	c.mentions(c.Run(program, "--version").OK(), "1.0.1")
	// A hook whose program is gone also exits 0, so only the shell's trace shows that it ran.
	ran := c.Do(rig.Cmd{Args: []string{"sh", "-xc", hook}, Stdin: `{"hook_event_name": "Stop", "session_id": "s"}`}).Exits(0)
	c.mentions(ran.Stderr, "+ exec ")
	c.Do(rig.Cmd{Args: []string{"sh", "-c", statusLine}, Stdin: "{}"}).OK()
	c.Run(c.Path("~/.local/bin/send-impl"), "--help").OK()
	c.mentions(c.Handoff("uninstall", "--yes").Exits(0).Stderr, "npm uninstall -g handoff-agents handoff-agents-")

	// From a registry, npm puts a dependency inside the package that needs it.
	c.shell(`cd ~/"npm prefix"/lib/node_modules; mkdir -p handoff-agents/node_modules; mv handoff-agents-* handoff-agents/node_modules/`)
	c.mentions(c.Handoff("--version").OK(), "1.0.1")
}

func TestShellsCompleteAgentNames(t *testing.T) {
	c := newCrew(t)
	rig.NeedProgram(t, "bash", "zsh", "fish")
	const bashCompletion = "/usr/share/bash-completion/bash_completion"
	rig.Need(t, c.Exists(bashCompletion), "bash-completion is not installed")
	if c.Handoff("__complete", "send", "").OK(); c.Exists("~/.local/state/handoff") {
		t.Fatal("completing made a store")
	}
	c.start(c.standIn("implementer"), c.standIn("audit"))
	c.mentions(c.Run("fish", "-c", "handoff completion fish | source; complete -C 'handoff send '").OK(), "implementer\tstand-in", "audit", "user")
	c.mentions(c.Handoff("__complete", "start", "audit=co").OK(), "audit=codex")
	c.mentions(c.Handoff("__complete", "status", "--scope", "").OK(), "shop")
	for _, shell := range [][]string{
		{"source " + bashCompletion + "; source <(handoff completion bash)", "bash", "--norc"},
		{"autoload compinit; compinit -u; source <(handoff completion zsh)", "zsh", "-f"},
	} {
		pane := c.Open(shell[1:]...)
		pane.Type(shell[0] + "; echo loaded$((1+1))\n")
		pane.WaitFor("loaded2")
		pane.Type("handoff send imp\t")
		pane.WaitFor("handoff send implementer")
	}
}

// A reflected call of a method, as text/template makes, keeps the linker from dropping unused ones. That costs every hook and the courier memory.
func TestTheLinkerCanDropUnusedMethods(t *testing.T) {
	c := newCrew(t)
	if program := c.Read(c.Bin + "/handoff"); !strings.Contains(program, "handoff/internal/cli.Main") || strings.Contains(program, "reflect.Value.MethodByName") {
		t.Error("the program can call methods by name; `go build -ldflags=-dumpdep` shows through what")
	}
}
