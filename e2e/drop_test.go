package e2e

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"handoff/internal/cli/compat"
	"handoff/internal/rig"
	"handoff/internal/storage/store"
)

const dropDir = "~/.claude/handoff/"

func (c *crew) sh(script string) string { return c.Run("sh", "-c", script).OK() }

func (c *crew) courierLog() string { return c.Read("~/.local/state/handoff/courier.log") }

func (c *crew) courierLogs(lines ...string) {
	c.T.Helper()
	for _, line := range lines {
		c.Eventually("the courier logs "+line, func() bool { return strings.Contains(c.courierLog(), line) })
	}
}

// drop writes an inbox file as a shell does, and waits until it has been taken.
func (c *crew) drop(file, text string) {
	c.T.Helper()
	c.Write(dropDir+file, text)
	c.Eventually(file+" is taken", func() bool {
		info, err := os.Stat(c.Path(dropDir + file))
		return err == nil && info.Size() == 0
	})
}

// aside returns the texts of the files that match a pattern in the drop directory.
func (c *crew) aside(pattern string) (texts []string) {
	paths, _ := filepath.Glob(c.Path(dropDir + pattern))
	for _, path := range paths {
		if data, err := os.ReadFile(path); err == nil {
			texts = append(texts, string(data))
		}
	}
	return texts
}

func (c *crew) fromFiles() (bodies []string) {
	for _, m := range c.log() {
		if m.From == "file" {
			bodies = append(bodies, m.Body)
		}
	}
	return bodies
}

func (c *crew) linkOldNames() {
	for _, name := range compat.Names() {
		c.sh(`ln -s "$(command -v handoff)" '` + filepath.Join(c.Bin, name) + `'`)
	}
}

func TestDroppedFilesAllArrive(t *testing.T) {
	rig.Slow(t)
	t.Parallel()
	for name, portable := range map[string]string{"closed": "", "quiet": "1"} {
		t.Run(name, func(t *testing.T) {
			c := newCrew(t)
			if portable != "" {
				c.Setenv("HANDOFF_PORTABLE", portable)
			}
			c.start(c.puppet("impl"))
			c.courierLogs("[handoff] Watching " + c.Path(dropDir))
			const file = "to-impl.shop.txt"
			// A loaded machine may need more than 50 ms to take a file; make bench counts how often.
			c.sh("f=" + dropDir + file + "; echo first > $f; sleep 0.05; while [ -s $f ]; do sleep 0.01; done; echo second > $f")
			c.logged("second")
			c.sh("{ printf 'one half, '; sleep 2; echo the other; } > " + dropDir + file)
			c.reaches(c.logged("one half"), "read")

			c.drop(file, "do: until [ -e ~/go ]; do sleep 0.05; done\n")
			c.becomes("impl", "busy")
			c.drop(file, "during a delivery\n")
			c.Write("~/go", "")
			c.reaches(c.logged("during a delivery"), "read")

			c.sh("rm " + dropDir + "active")
			c.courierLogs("[handoff] flag changed -- now INACTIVE")
			c.drop(file, "\xef\xbb\xbfoff 1\r\n")
			c.drop(file, "\xff\xfeo\x00f\x00f\x00 \x002\x00")
			c.held(c.logged("off 2"), "handoff is off")
			c.Eventually("five are logged", func() bool { return strings.Count(c.courierLog(), "delivered to IMPL/shop") == 5 })
			c.sh("touch " + dropDir + "active")
			c.reaches(c.logged("off 2"), "read")

			c.rests("impl")
			c.Handoff("courier", "stop").OK()
			c.Write(dropDir+file, "while down\n")
			c.Handoff("courier", "start").OK()
			c.reaches(c.logged("while down"), "read")
			want := []string{"first\n", "second\n", "one half, the other\n", "do: until [ -e ~/go ]; do sleep 0.05; done\n", "during a delivery\n", "off 1\r\n", "off 2", "while down\n"}
			// A copy is removed only after a last look for its writer, which may end later than the delivery.
			c.Eventually("no copy is left", func() bool { return len(c.aside("*.taken")) == 0 })
			if got := c.fromFiles(); !slices.Equal(got, want) {
				t.Errorf("the mail is %q", got)
			}
		})
	}
}

func TestAWriterOutlastsTheCourier(t *testing.T) {
	rig.Need(t, runtime.GOOS == "linux", "only Linux tells whether a file is open")
	c := newCrew(t)
	c.start(c.standIn("impl"))
	f, err := os.Create(c.Path(dropDir + "to-impl.shop.txt"))
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	_, _ = f.WriteString("begun, ")
	c.Eventually("it is taken", func() bool { return len(c.aside("*.taken")) == 1 })
	c.Handoff("courier", "stop").OK()
	c.Handoff("courier", "start").OK()
	c.drop("to-impl.shop.txt", "the next")
	c.courierLogs("WARN: a writer still has to-impl.shop.txt open")
	_, _ = f.WriteString("and ended")
	_ = f.Close()
	c.logged("the next")
	if got := c.fromFiles(); !slices.Equal(got, []string{"begun, and ended", "the next"}) {
		t.Errorf("the mail is %q", got)
	}
}

func TestACopyIsSentOnce(t *testing.T) {
	c := newCrew(t)
	c.Handoff("courier", "start").OK()
	c.drop("to-impl.shop.txt", "only once")
	c.sh("mkdir ~/saved && ln " + dropDir + "*.taken ~/saved")
	c.start(c.standIn("impl"))
	gone := func() bool { return len(c.aside("*.taken")) == 0 }
	c.Eventually("the copy is gone", gone)
	// As if the courier had died between its commit and the removal.
	c.sh("mv ~/saved/* " + dropDir)
	c.Eventually("the copy is gone again", gone)
	if got := c.fromFiles(); !slices.Equal(got, []string{"only once"}) {
		t.Errorf("the mail is %q", got)
	}

	c.sh("rm -r " + dropDir + " && mkdir " + dropDir)
	c.drop("to-impl.shop.txt", "in a new directory")
	c.logged("in a new directory")
}

func TestDroppedFilesThatCannotGo(t *testing.T) {
	c := newCrew(t)
	c.start(c.standIn("impl"))
	follow := c.Start(rig.Cmd{Args: []string{"handoff", "log", "--follow"}})
	c.Eventually("log follows", func() bool { return strings.Contains(follow.Stdout(), "[handoff] Status: ACTIVE") })
	secret := c.Write("~/secret", "not for sending")
	c.sh("cd " + dropDir + " && ln -s '" + secret + "' to-linked.shop.txt && mkfifo to-pipe.shop.txt && mkdir to-dir.shop.txt old && echo deep > old/to-impl.shop.txt")
	c.drop("to-impl.txt", "unscoped")
	c.drop("to-impl.a b.txt", "badly scoped")
	c.drop("to-impl.shop.txt", "caf\xe9")
	c.drop("to-impl.shop.txt", strings.Repeat("x", 1<<20+1))
	c.drop("to-impl.shop.txt", "\n")
	c.drop("to-audit.shop.txt", "early 1\n")
	c.drop("to-audit.shop.txt", "early 2\n")
	c.Write(dropDir+"HALT.shop", "Reason: lunch\n")
	lines := []string{
		"[handoff] WARN: refusing symlink event to-linked.shop.txt — ignored",
		"[handoff] WARN: refusing unscoped to-impl.txt — write to to-impl.<scope>.txt instead",
		"[handoff] WARN: refusing scope 'a b' (must match ^[A-Za-z0-9_-]+$)",
		"is not UTF-8 text", "larger than the limit",
		"[handoff] WARN: no target bound for audit scope=shop -- run handoff-claim-audit with HANDOFF_SCOPE=shop",
		"[handoff] ⛔ HALT scope=shop\n[handoff] Contents:\nReason: lunch",
	}
	c.courierLogs(lines...)
	if kept := c.aside("*.refused"); len(kept) != 4 || !slices.Contains(kept, "unscoped") || !slices.Contains(kept, "badly scoped") || len(c.log()) > 0 {
		t.Fatalf("%d texts are kept, and the mail is %v", len(kept), c.log())
	}

	c.start(c.standIn("audit"))
	c.held(c.logged("early 2"), "halted")
	c.courierLogs("[handoff] -> AUDIT scope=shop (1 lines)", "[handoff] target binding changed: audit-target.shop.id")
	c.occurs(c.courierLog(), "delivered to", 0)
	c.sh("rm " + dropDir + "HALT.shop")
	lines = append(lines, "[handoff]    delivered to AUDIT/shop — file truncated to 0 bytes (delivered-marker)")
	for _, line := range lines {
		c.Eventually("log --follow has "+line, func() bool { return strings.Contains(follow.Stdout(), line) })
	}
	c.occurs(c.courierLog(), "refusing symlink", 1)
	if got := c.fromFiles(); !slices.Equal(got, []string{"early 1\n", "early 2\n"}) || c.Read(secret) != "not for sending" || c.Read(dropDir+"old/to-impl.shop.txt") != "deep\n" {
		t.Errorf("the mail is %q", got)
	}
}

func TestTwoScopesStayApart(t *testing.T) {
	c := newCrew(t)
	c.linkOldNames()
	outside := rig.Cmd{Args: []string{"send-impl"}, Dir: c.Mkdir("~/nowhere"), Stdin: "lost?"}
	c.mentions(c.Do(outside).Exits(1).Stderr, "[handoff] ERROR: HANDOFF_SCOPE is not set in this pane.\n[handoff]   Fix: run 'handoff-use <project>'")
	if c.Exists(dropDir) || c.Exists("~/.local/state/handoff") {
		t.Fatal("send-impl with no scope wrote something")
	}

	c.start(c.standIn("impl"))
	c.Handoff("start", "--scope", "blog", "--session", "blog", "--json", c.standIn("impl")).OK()
	given := func(scope, name string) string {
		return c.sh("cat ~/.local/state/handoff/agents/" + scope + "/" + name + "/*.jsonl 2>/dev/null; true")
	}
	gets := func(scope, name, text string) {
		t.Helper()
		c.Eventually(scope+"/"+name+" gets "+text, func() bool { return strings.Contains(given(scope, name), text) })
	}
	c.Do(outside).Exits(1)
	c.drop("to-impl.txt", "for nobody")
	c.drop("to-impl.shop.txt", "for the shop")
	c.drop("to-impl.blog.txt", "for the blog")
	gets("shop", "impl", "for the shop")
	gets("blog", "impl", "for the blog")

	c.Write(dropDir+"HALT.shop", "shop is stuck")
	c.drop("to-impl.shop.txt", "while halted")
	c.drop("to-audit.shop.txt", "for the shop's auditor")
	c.drop("to-impl.blog.txt", "still flowing")
	gets("blog", "impl", "still flowing")
	c.held(c.logged("while halted"), "halted")

	c.Handoff("start", "--scope", "blog", "--session", "blog", "--json", c.standIn("audit")).OK()
	c.drop("to-audit.blog.txt", "welcome")
	gets("blog", "audit", "welcome")
	for _, foreign := range []string{"for nobody", "lost?", "for the shop", "shop is stuck", "while halted", `team \"shop\"`} {
		c.occurs(given("blog", "impl")+given("blog", "audit"), foreign, 0)
	}
	for _, foreign := range []string{"for nobody", "lost?", "blog", "while halted"} {
		c.occurs(given("shop", "impl"), foreign, 0)
	}
}

func TestOldNames(t *testing.T) {
	c := newCrew(t)
	c.linkOldNames()
	shell := c.Open("sh")
	step := func(command, want string) {
		t.Helper()
		shell.Type("clear; " + command + "; echo \"ended $?.\"\n")
		shell.WaitFor(want)
	}
	step("mkdir ~/nowhere; cd ~/nowhere; handoff-scope", "[handoff] no scope set (run: handoff-use <project>)\nended 0.")
	step("handoff-use", "[handoff] usage: handoff-use <scope>\nended 1.")
	step("handoff-use a.b", "[handoff] ERROR: invalid scope 'a.b' (allowed: A-Z a-z 0-9 _ -)\nended 1.")
	step("handoff-use meta", "[handoff] scope set: meta (pane: "+shell.ID+")")
	step("handoff-scope", "[handoff] current scope: meta")
	step("handoff-claim-audit", "[handoff] AUDIT scope=meta bound to "+shell.ID)
	step("handoff-targets", "=== Handoff targets ===\n  audit-target.meta                        "+shell.ID)
	step("handoff-off; handoff-status", "[handoff] DISARMED\nDISARMED")
	step("handoff-on; handoff-status", "[handoff] ARMED\nARMED")
	step("echo lunch | handoff-halt; cat "+dropDir+"HALT.meta", "HALT.meta\nlunch")
	step("handoff-resume; handoff-resume", "[handoff] HALT cleared for scope=meta\nended 0.")
	step("echo hello | send-audit", "[handoff] sent 6 bytes to AUDIT (scope=meta)")

	// The next client in that shell is the auditor. Inside it, the names work too.
	rules := strings.TrimPrefix(c.puppet("inner"), "inner=")
	shell.Type("clear; handoff " + rules + " --dir ~/nowhere\n")
	shell.WaitFor("✉ note from user: hello")
	shell.Submit("/exit")

	other := c.Open("sh")
	client := "clear; cd ~/nowhere; handoff " + rules + " --dir ~/nowhere\n"
	other.Type(client)
	other.WaitFor("»")
	other.Submit("do: handoff-use meta")
	other.WaitFor("scope set: meta")
	other.Submit("do: handoff-claim-impl | grep -e bound -e role")
	other.WaitFor(implRole)
	c.drop("to-impl.meta.txt", "by file")
	other.WaitFor("✉ note from file: by file")

	// The pane remembers both, when the client is started again.
	other.WaitGone("working…")
	other.Submit("/exit")
	c.Eventually("the client has ended", func() bool { return other.Format("#{pane_current_command}") != "handoff" })
	other.Type("handoff-scope\n")
	other.WaitFor("current scope: meta")
	other.Type(client)
	c.drop("to-impl.meta.txt", "once more")
	other.WaitFor("✉ note from file: once more")
}

func TestFilesAreTakenWhileTheStoreIsBusy(t *testing.T) {
	c := newCrew(t)
	c.start(c.standIn("impl"))
	db := c.store()
	defer db.Close()
	want := []string{"one", "two", "three"}
	_ = db.Write(func(store.Q) error {
		for _, text := range want {
			c.drop("to-impl.shop.txt", text)
		}
		return nil
	})
	c.logged("three")
	c.occurs(c.courierLog(), "delivery failed", 0)
	if got := c.fromFiles(); !slices.Equal(got, want) {
		t.Errorf("the mail is %q", got)
	}
}
