//go:build bench

package bench

import (
	"bytes"
	"os"
	"os/exec"
	"strings"
	"testing"

	"handoff/internal/rig"
)

// Briefs on a repository made of Go's source tree, against git status plus git diff.
func TestBriefs(t *testing.T) {
	w := rig.New(t)
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	w.Run("cp", "-RLp", strings.TrimSpace(string(goroot))+"/src/.", w.Repo).OK()
	w.Run("chmod", "-R", "u+w", w.Repo).OK()
	w.Git("-c", "core.looseCompression=1", "add", "-A")
	w.Git("-c", "gc.auto=0", "commit", "-qm", "Import")
	w.Git("repack", "-adq", "--window=0")
	sources := strings.Fields(w.Git("ls-files", "*.go", ":!*/testdata/*", ":!*vendor/*"))
	// change edits the last function of n files, spread evenly over these sources.
	change := func(n int, sources []string) {
		w.Git("checkout", "-q", ".")
		for i := range n {
			for _, name := range sources[i*len(sources)/n:] {
				data, _ := os.ReadFile(w.Path(name))
				start := bytes.LastIndex(data, []byte("\nfunc "))
				if end := bytes.Index(data[start+1:], []byte("{\n")); start >= 0 && end >= 0 {
					at := start + 1 + end + 2
					w.Write(name, string(data[:at])+"\tprintln(\"changed\")\n"+string(data[at:]))
					break
				}
			}
		}
	}
	run := func(args ...string) func() sample { return command(w, rig.Cmd{Args: args}) }
	status, diff := run("git", "status"), run("git", "diff")
	git := func() sample { return sample{cpu: status().cpu + diff().cpu} }
	initialize, export := run("handoff", "init", "--force"), run("handoff", "export", "--compress")

	change(50, sources)
	ours, baseline := interleave(11, func() sample {
		if err := os.RemoveAll(w.Path(".handoff")); err != nil {
			t.Fatal(err)
		}
		return initialize()
	}, git)
	report(row{name: "init CPU, against git status and diff", unit: "ms", ours: ours.cpu, baseline: baseline.cpu, maxRatio: 1.5})
	report(row{name: "init memory", unit: "MB", ours: ours.rss, max: 100})

	change(0, sources)
	initialize()
	change(50, sources)
	few, baseline := interleave(11, export, git)
	report(row{name: "export --compress CPU, against git status and diff", unit: "ms", ours: few.cpu, baseline: baseline.cpu, maxRatio: 2})
	report(row{name: "export --compress memory", unit: "MB", ours: few.rss, max: 100})

	change(50, strings.Fields(w.Git("ls-files", "net/http/*.go")))
	large, baseline := interleave(7, export, git)
	report(row{name: "export --compress CPU with the changes in net/http, against the same", unit: "ms", ours: large.cpu, baseline: baseline.cpu, maxRatio: 2})

	change(500, sources)
	many := medians([]sample{export(), export(), export()})
	report(row{name: "export CPU for 500 changed files, against 50", unit: "ms", ours: many.cpu, baseline: few.cpu, maxRatio: 10})
	report(row{name: "export memory for 500 changed files", unit: "MB", ours: many.rss, max: 100})
}
