package e2e

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"handoff/internal/rig"
)

func TestBriefHoldsNoPlantedSecret(t *testing.T) {
	w, r := rig.New(t), rand.New(rand.NewPCG(1, 2))
	var planted []string
	plant := func(prefix, alphabet string, n int) string {
		secret := make([]byte, n)
		for i := range secret {
			secret[i] = alphabet[r.IntN(len(alphabet))]
		}
		planted = append(planted, string(secret))
		return prefix + string(secret)
	}
	const upper, mixed = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	forge := func() string { return plant("ghp_", mixed, 36) }
	key := []string{"-----BEGIN RSA PRIVATE" + " KEY-----"}
	for range 25 {
		key = append(key, plant("", mixed, 64))
	}
	key = append(key, "-----END RSA PRIVATE"+" KEY-----")
	const ordinary = "token = read_token(request.headers)\n"
	context := "cloud = '" + plant("AKIA", upper, 16) + "'\n"
	w.Write("deploy.py", context+"x = 1\n")
	w.Write("fixture.py", "pem = '''\n"+strings.Join(key, "\n")+"\n'''\n")
	w.Write(".env", "COLOUR="+plant("", "abcdefgh", 9)+"\n")
	var moved string
	for i := range 6 {
		moved += fmt.Sprintf("NAME%d=%s\n", i, plant("", "abcdefgh", 9))
	}
	w.Write("api/.env", moved)
	w.Handoff("init").OK()

	w.Run("mv", "api/.env", "api/settings.txt").OK()
	w.Write("api/settings.txt", moved+"MORE=1\n")
	key[13] = plant("", mixed, 64) // its hunk shows neither end of the key
	w.Write("fixture.py", "pem = '''\n"+strings.Join(key, "\n")+"\n'''\n")
	w.Write("deploy.py", context+ordinary+"db = 'postgres://shop:"+plant("", mixed, 12)+"@db.example.com/shop'\n")
	w.Write(".env", "COLOUR="+plant("", "abcdefgh", 9)+"\n")
	w.Write("long.js", strings.Repeat("f();", 245)+"t='"+forge()+"';\n") // across the place where a line is cut
	w.Write("CLAUDE.md", "Use "+forge()+"\n")
	w.Write("notes/"+forge()+".txt", "named badly\n")
	w.Write(".handoff/decisions/byhand01.yaml", "id: byhand01\ntitle: Use "+forge()+"\nstatus: accepted\ndate: \"2026-01-02T03:04:05.000Z\"\n"+
		"context: It was "+plant("AKIA", upper, 16)+"\ndecision: Keep it\n")
	w.Git("commit", "-q", "--allow-empty", "-m", strings.Repeat("word ", 15)+forge())
	message := "Log in with " + forge() + strings.Repeat(" and then carry on", 200)

	outputs := []string{w.Handoff("diff").OK(), w.Handoff("diff", "--json").OK(), w.Handoff("diff", "--stat").OK()}
	for _, format := range []string{"markdown", "json", "claude", "agents"} {
		for _, size := range []string{"--compress=false", "--compress", "--token-budget=500"} {
			outputs = append(outputs, w.Handoff("export", "-o", "-", "-m", message, "--include-decisions", "--include-memory", "--format", format, size).OK())
		}
	}
	holds(t, "the brief", outputs[3], "+"+ordinary, "+COLOUR=[REDACTED]", "byhand01", "### fixture.py", "Log in with [REDACTED]")
	for _, text := range append(outputs, w.Read(".handoff/session.json")) {
		for _, secret := range planted {
			if strings.Contains(text, secret[:8]) {
				t.Fatalf("%s shows in\n%s", secret, text)
			}
		}
	}
}

func TestBriefReportsOddChangesTruly(t *testing.T) {
	w := rig.New(t)
	sh := func(script string) { w.Run("sh", "-ec", script).OK() }
	sh(`git init -q ../lib; git -C ../lib commit -q --allow-empty -m one
		git -c protocol.file.allow=always submodule -q add ../lib lib
		seq 40 >before.txt; echo 'echo' >run.sh; ln -s run.sh link; echo text >turns; printf 'a\0b' >logo.png
		printf 'one\r\ntwo\r\n' >dos.txt; printf 'a\nb\n' >endings.txt; echo 'opaque.txt -diff' >.gitattributes; echo 1 >opaque.txt
		mkdir deep; echo '*.tmp' >deep/.gitignore; echo hidden >>.git/info/exclude
		mkdir -p ~/.config/git; echo '*.mine' >~/.config/git/ignore; git add -A; git commit -qm Start`)
	w.Handoff("init").OK()
	sh(`git -C lib commit -q --allow-empty -m two; echo x >lib/dirty
		mv before.txt after.txt; echo 41 >>after.txt; chmod +x run.sh; ln -sf /etc/passwd link; rm turns; ln -s run.sh turns
		printf 'a\0c' >logo.png; printf 'one\r\nthree\r\n' >dos.txt; printf 'a\r\nb\r\n' >endings.txt; printf 'caf\351\n' >latin.txt
		echo 2 >opaque.txt; printf '\033[2Jend' >escape.txt; touch deep/x.tmp hidden x.mine empty; git init -q unborn`)
	w.Write("fence.md", "```go\ncode\n````\n")
	w.Write("huge.js", strings.Repeat("0123456789ab", 1_000_000))
	odd := map[string]string{"a b|c.txt": "`a b|c.txt`", "-rf": "`-rf`", "two\nlines": "`\"two\\nlines\"`", "`tick": "`` `tick ``", "日本.txt": "`日本.txt`"}
	if runtime.GOOS == "linux" {
		odd["caf\xe9"] = "`\"caf\\xe9\"`"
	}
	for name := range odd {
		w.Write(name, "content of "+fmt.Sprintf("%x\n", name))
	}
	for _, layout := range []string{"--compress", "--compress=false"} {
		text := w.Handoff("export", layout, "-o", "-").OK()
		holds(t, "the brief", text, fmt.Sprintf("9 files modified, %d files added, 0 files deleted", 5+len(odd)),
			"renamed from `before.txt`", "\n+41\n", "mode 100644 to 100755", "was a symlink to `run.sh`, now a symlink to `/etc/passwd`",
			"was a file, now a symlink to `run.sh`", "now a submodule at "+strings.TrimSpace(w.Git("-C", "lib", "rev-parse", "HEAD"))[:10],
			"Submodule `lib` has uncommitted changes", "'unborn/'", "[binary file]", " one\n-two\n+three\n", "only line endings changed to CRLF",
			`+caf\xe9`+"\n", "not UTF-8", "-1\n+2\n", `+\x1b[2Jend`+"\n\\ No newline at end of file\n", "`empty`", "`````diff\n", "+````\n`````\n", "+[a line of 12000000 bytes]")
		for _, shown := range odd {
			holds(t, "the brief", text, shown)
		}
		for _, absent := range []string{"x.tmp", "hidden", "x.mine", "root:", "\r", "\x1b"} {
			if strings.Contains(text, absent) {
				t.Errorf("%q shows", absent)
			}
		}
	}
	for name := range odd {
		holds(t, "the diff", w.Handoff("diff", "--", name).OK(), fmt.Sprintf("+content of %x", name))
	}
}

func TestBriefDiffAppliesAsAPatch(t *testing.T) {
	w, r := rig.New(t), rand.New(rand.NewPCG(5, 6))
	write := func() {
		for i := range 30 {
			var text strings.Builder
			for line := range 1 + r.IntN(60) {
				text.WriteString(strings.Repeat(fmt.Sprintln("line", line), []int{0, 2, 1}[min(2, r.IntN(14))]))
			}
			w.Write(fmt.Sprint("f", i), text.String()+[]string{"end", "end\n"}[r.IntN(2)])
		}
		w.Git("add", "-A")
	}
	write()
	w.Git("commit", "-qm", "Before")
	write()
	want, patch := w.Git("write-tree"), w.Handoff("diff").OK()
	w.Git("reset", "-q", "--hard")
	w.Do(rig.Cmd{Args: []string{"git", "apply", "--index"}, Stdin: patch}).OK()
	if w.Git("write-tree") != want {
		t.Errorf("this gives other files:\n%s", patch)
	}
}

func TestBriefWritesNothingUnderGit(t *testing.T) {
	w := rig.New(t)
	w.Git("config", "core.splitIndex", "true")
	w.Write("staged.txt", "staged\n")
	w.Git("add", "-A")
	if err := os.Chmod(w.Write(".git/hooks/post-index-change", "#!/bin/sh\ntouch .git/hook-ran\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	contents := func() map[string][32]byte {
		sums := map[string][32]byte{}
		if err := filepath.WalkDir(w.Path(".git"), func(path string, _ fs.DirEntry, err error) error {
			data, _ := os.ReadFile(path)
			sums[path] = sha256.Sum256(data)
			return err
		}); err != nil {
			t.Fatal(err)
		}
		return sums
	}
	before := contents()
	for i, command := range []string{"export", "init", "export", "diff"} {
		w.Write(fmt.Sprint("new", i), command)
		w.Handoff(command).OK()
	}
	if after := contents(); !maps.Equal(before, after) {
		t.Errorf(".git had %d files and has %d, or one has changed", len(before), len(after))
	}
}

// The kill comes as soon as a write is seen to begin, so that it lands inside the write.
func TestBriefSurvivesAKill(t *testing.T) {
	w := rig.New(t)
	w.Setenv("TMPDIR", w.Mkdir("~/tmp"))
	own := strings.Repeat("A rule of the user's.\n", 400_000)
	path := w.Write("~/out/CLAUDE.md", own)
	w.Handoff("init").OK()
	for i := range 5 {
		before, _ := os.Stat(path)
		others, _ := os.ReadDir(filepath.Dir(path))
		p := w.Start(rig.Cmd{Args: []string{"handoff", "export", "--format", "claude", "-o", path, "-m", fmt.Sprint("run ", i)}})
		for !p.Done() {
			now, _ := os.Stat(path)
			if entries, _ := os.ReadDir(filepath.Dir(path)); len(entries) > len(others) || now == nil || now.Size() != before.Size() {
				p.Signal(os.Kill)
			}
		}
		rest, keptOwn := strings.CutPrefix(w.Read(path), own)
		whole := rest == "" || strings.HasSuffix(rest, "<!-- handoff:brief:end -->\n")
		if !keptOwn || !whole {
			t.Fatalf("the file is torn: %.200q", rest)
		}
	}
	w.Handoff("export").OK()
}

func TestBriefOpensASessionOfTheNodeTool(t *testing.T) {
	for _, dir := range []string{"~/shop", "~/without-git"} {
		t.Run(dir[2:], func(t *testing.T) {
			w := rig.New(t)
			write := func(name, text string) { w.Write(dir+"/"+name, text) }
			hashes := map[string]string{"../outside": "00"}
			for name, text := range map[string]string{"README.md": "# Shop\n", "src/cart.js": "function total() {\n  return 0;\n}\n", "gone.txt": "bye\n",
				"same.png": "\x00same", "logo.png": "\x00old", "big.txt": "over a megabyte\n", "src/.gitignore": "cache\n", "src/cache": "ignored\n"} {
				hashes[name] = fmt.Sprintf("%x", sha256.Sum256([]byte(text)))
				if name != "gone.txt" {
					write(name, text)
				}
				if text[0] != 0 && name != "big.txt" {
					write(".handoff/snapshots/"+name, text)
				}
			}
			session, _ := json.Marshal(map[string]any{"session_id": "0b9c1f0e-old", "created_at": "2026-01-02T03:04:05.678Z", "working_dir": "/moved",
				"file_hashes": hashes, "excluded_patterns": []string{"dist", "*.lock"}, "last_query": map[string]string{"agent": "codex"}})
			write(".handoff/session.json", "\ufeff"+string(session))
			write(".handoff/agent-state.json", `{"version": "1.0", "agents": {"codex": {"lastHandoff": "2026-01-02T04:00:00.000Z", "knownDecisions": ["aaaa0001"]}}}`)
			for _, id := range []string{"aaaa0001", "aaaa0002"} {
				write(".handoff/decisions/"+id+".yaml", "id: "+id+"\ntitle: Note:\nstatus: accepted\ndate: \"2026-01-02T03:05:00.000Z\"\ncontext: - why\ndecision: true\n")
			}
			write(".handoff/decisions/broken01.yaml", "\x00")
			w.Mkdir(dir + "/.handoff/ipc")
			for name, text := range map[string]string{"src/cart.js": "function total() {\n  return 1;\n}\n", "logo.png": "\x00new", "big.txt": "other\n",
				"new.txt": "hello\n", "dist/app.js": "never tracked\n", "yarn.lock": "never tracked\n"} {
				write(name, text)
			}
			text := w.Handoff("export", "-d", w.Path(dir+"/src"), "-o", "-", "--include-decisions", "--to", "codex").OK()
			holds(t, "the brief", text, `session_id: "0b9c1f0e-old"`, "3 files modified, 1 file added, 1 file deleted", "changed `total`", "-  return 0;\n+  return 1;\n",
				"`logo.png` | [binary file]", "earlier content was not kept", "decisions_included: 1", "[aaaa0002]", "broken01.yaml", "Delta Handoff")
			holds(t, "session.json", w.Read(dir+"/.handoff/session.json"), "last_query", "file_hashes", "last_export")
			holds(t, "the copy", w.Read(dir+"/.handoff/ipc/context/HANDOFF.md"), "0b9c1f0e-old")
		})
	}
}

func TestBriefShowsProgressOnATerminal(t *testing.T) {
	w := rig.New(t)
	w.Write(".gitattributes", "slow.txt filter=slow\n")
	w.Write("slow.txt", "text\n")
	w.Git("config", "filter.slow.clean", `until [ -e "$HOME/go" ]; do sleep 0.1; done; cat`)
	pane := w.Terminal(rig.Cmd{Args: []string{"sh", "-c", "handoff export; exec cat"}})
	pane.WaitFor("Scanning files (")
	w.Write("~/go", "")
	pane.WaitFor("Exported to")
	if pane.Shows("Scanning") {
		t.Error(pane.Screen())
	}
}

func TestBriefOutlivesAFileThatGoesWhileItIsRead(t *testing.T) {
	w := rig.New(t)
	w.Write(".gitattributes", "first.txt filter=build\n")
	w.Write("first.txt", "text\n")
	w.Write("later.tmp", "a build's\n")
	w.Git("config", "filter.build.clean", "rm -f later.tmp; cat")
	holds(t, "the brief", w.Handoff("export", "-o", "-").OK(), "2 files added")
}

func TestBriefSaysWhenGitIgnoresTheWholeProject(t *testing.T) {
	w := rig.New(t)
	w.Write(".gitignore", "scratch\n")
	w.Write("scratch/.handoff/config.json", "{}")
	holds(t, "the brief", w.Handoff("export", "-d", "scratch", "-o", "-").OK(), "ignores this folder")
}

func TestBriefOfASparseCheckoutHasNewFilesOutsideItAndNoFalseDeletions(t *testing.T) {
	w := rig.New(t)
	w.Write("unwanted/old.txt", "old\n")
	w.Git("add", "-A")
	w.Git("commit", "-qm", "Start")
	w.Git("sparse-checkout", "set", "wanted")
	w.Write("elsewhere/new.txt", "new\n")
	holds(t, "the brief", w.Handoff("export", "-o", "-").OK(), "`elsewhere/new.txt`", "0 files deleted")
}
