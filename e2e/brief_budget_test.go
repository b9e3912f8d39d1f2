package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/tiktoken-go/tokenizer/codec"
	"go.yaml.in/yaml/v3"

	"handoff/internal/rig"
)

// randomFile returns a name and n lines of a kind that tokenizes in its own way.
func randomFile(r *rand.Rand, i int) (name string, lines func(n int) string) {
	pick := func(alphabet string, n int) string {
		runes, out := []rune(alphabet), make([]rune, n)
		for i := range out {
			out[i] = runes[r.IntN(len(runes))]
		}
		return string(out)
	}
	kinds := []struct {
		name string
		line func() string
	}{
		{"f%d.py", func() string { return "def " + pick("abcdef_", 12) + "():\n    return " + pick("123456", 4) }},
		{"文書%d.md", func() string { return pick("注文の合計を計算する鬱龘한국어😀。 ", 5+r.IntN(200)) }},
		{"bundle%d.js", func() string { return pick("abcXYZ(){};=>,.!?/", 200+r.IntN(3000)) }},
		{"app%d.min.js", func() string { return pick("abc(){};", 900) }},
		{"deps%d.lock", func() string { return `checksum = "` + pick("0123456789abcdef", 64) + `"` }},
		{"odd `%d.txt", func() string { return pick(" \t\r`/~-\u00a0", r.IntN(12)) }},
	}
	kind := kinds[r.IntN(len(kinds))]
	for range r.IntN(5) {
		name += []string{"src", "auth", "test", "包", "a-rather-long-folder-name"}[r.IntN(5)] + "/"
	}
	return name + fmt.Sprintf(kind.name, i), func(n int) string {
		var text strings.Builder
		for range n {
			text.WriteString(kind.line() + "\n")
		}
		return text.String()
	}
}

func TestBriefFitsAnyBudget(t *testing.T) {
	o200k := codec.NewO200kBase()
	for seed, size := range []int{1, 6, 40, 300} {
		t.Run(fmt.Sprint(size, " files"), func(t *testing.T) {
			t.Parallel()
			w, r := rig.New(t), rand.New(rand.NewPCG(uint64(seed), 3))
			var edits []func()
			for i := range size {
				name, lines := randomFile(r, i)
				kept := lines(8)
				if r.IntN(3) > 0 {
					w.Write(name, lines(2)+kept)
				}
				edits = append(edits, func() { w.Write(name, lines(1+r.IntN(20))+kept+lines(r.IntN(3))) })
			}
			w.Handoff("init").OK()
			for _, edit := range edits {
				edit()
			}
			_, prose := randomFile(r, 0)
			w.Git("add", "-A")
			w.Git("commit", "-qm", "A commit "+prose(1))
			w.Handoff("decide", "A decision", "-c", "Because "+prose(5)).OK()
			w.Write("~/.handoffrc", `{"memory_files": ["README.md"]}`)
			var schema jsonschema.Schema
			w.Handoff("schema").JSON(&schema)
			resolved, err := schema.Resolve(nil)
			if err != nil {
				t.Fatal(err)
			}
			for _, budget := range []int{500, 501 + r.IntN(500), 1000 + r.IntN(3000), 4000 + r.IntN(46000), 50000} {
				for _, format := range []string{"markdown", []string{"json", "claude", "agents"}[r.IntN(3)]} {
					text := w.Do(rig.Cmd{Stdin: prose(r.IntN(3) * r.IntN(8)), Args: []string{"handoff", "export", "-o", "-", "-m", "-",
						"--include-decisions", "--include-memory", "--format", format, "--token-budget", strconv.Itoa(budget)}}).Exits(0).Stdout
					used, _ := o200k.Count(text)
					if used > budget {
						t.Fatalf("%s: %d tokens for a budget of %d", format, used, budget)
					}
					switch {
					case format == "markdown":
						w.Do(rig.Cmd{Stdin: text, Args: []string{"handoff", "validate", "--strict", "-"}}).OK()
						var front map[string]any
						if err := yaml.Unmarshal([]byte(strings.SplitN(text, "---\n", 3)[1]), &front); err != nil || resolved.Validate(front) != nil {
							t.Fatalf("the frontmatter breaks the schema: %v, %v", err, resolved.Validate(front))
						}
						if got := accountedFor(text); got != size {
							t.Fatalf("%d of %d files are accounted for in\n%s", got, size, text)
						}
					case format != "json":
						continue
					case !json.Valid([]byte(text)):
						t.Fatalf("not JSON:\n%s", text)
					}
					if !regexp.MustCompile(fmt.Sprintf(`tokens_used"?: %d\b`, used)).MatchString(text) {
						t.Fatalf("tokens_used is not %d in\n%.600s", used, text)
					}
				}
			}
		})
	}
}

// accountedFor adds the files that a brief names to those that it folds.
func accountedFor(text string) int {
	n := len(regexp.MustCompile(`(?m)^\*\*\[[MADR]\] `).FindAllString(text, -1))
	for _, fold := range regexp.MustCompile("(?m)^- `.*`: (\\d+) more file").FindAllStringSubmatch(text, -1) {
		files, _ := strconv.Atoi(fold[1])
		n += files
	}
	return n
}

func TestBriefNames160FunctionsOf90FilesIn8000Tokens(t *testing.T) {
	w := rig.New(t)
	nouns := strings.Fields("Invoice Shipment Customer Warehouse Discount Payment Catalog Subscription Reservation Notification")
	verbs := strings.Fields("Reconcile Validate Archive Schedule Estimate Normalize Publish Migrate Restore")
	var names []string
	write := func(result int) {
		names = nil
		for i := range 90 {
			noun, verb, text := nouns[i%10], verbs[i/10], "package shop\n"
			for _, suffix := range []string{"PendingItems", "WithRetry"}[:min(2, 160-len(names)-(89-i))] {
				text += fmt.Sprintf("\nfunc (s *%sService) %s%s() int {\n%s\treturn %d\n}\n", noun, verb, suffix, strings.Repeat("\ts.step()\n", 20), result)
				names = append(names, noun+"Service."+verb+suffix)
			}
			w.Write(strings.ToLower(fmt.Sprintf("internal/services/%s/%s_%s.go", noun, verb, noun)), text)
		}
	}
	write(1)
	w.Handoff("init").OK()
	write(2)
	for i := range 30 {
		w.Git("commit", "-q", "--allow-empty", "-m", fmt.Sprintf("Rework step %d of the services, and say at some length why", i))
	}
	text := w.Handoff("export", "--token-budget", "8000", "-o", "-").OK()
	if len(names) != 160 || strings.Count(text, "**[M] ") != 90 {
		t.Fatalf("%d functions in %d files", len(names), strings.Count(text, "**[M] "))
	}
	for _, name := range names {
		if !strings.Contains(text, "`"+name+"`") {
			t.Errorf("%s is not named", name)
		}
	}
}

func TestBriefFoldsGeneratedFilesAndLockFilesComeLast(t *testing.T) {
	w := rig.New(t)
	for i := range 20 {
		w.Write(fmt.Sprintf("api/types%d.go", i), "// Code generated by a tool. DO NOT EDIT.\n\npackage api\n")
	}
	order := []string{"auth/login.go", "author.go", "author_test.go", "docs/auth.md", "Cargo.lock"}
	for _, name := range order {
		w.Write(name, "package shop\n")
	}
	text := w.Handoff("export", "--compress", "-o", "-").OK()
	if !regexp.MustCompile("(?s)`" + strings.Join(order, "`.*`") + "`.*`api/`: 20 more files, 20 generated").MatchString(text) {
		t.Error(text)
	}
}

func TestBriefNamesTheLargestChangesWithTheirSymbolsWhenItMustFold(t *testing.T) {
	w := rig.New(t)
	for i := range 80 {
		w.Write(fmt.Sprintf("src/a%d.py", i), "x = 1\n")
	}
	w.Write("src/z.py", "def refund():\n"+strings.Repeat("    step()\n", 40))
	holds(t, "the brief", w.Handoff("export", "--token-budget", "600", "-o", "-").OK(),
		"priority_files:\n  - \"src/z.py\"", "`src/z.py`** -- added `refund`", "more files")
}

func TestBriefShowsAnEditBeforeImportsAndNewFiles(t *testing.T) {
	w := rig.New(t)
	lines := func(format string) (text string) {
		for i := range 40 {
			text += fmt.Sprintf(format, i)
		}
		return text
	}
	middle := strings.Repeat("pass\n", 10)
	w.Write("z.py", middle)
	w.Handoff("init").OK()
	w.Write("a.py", lines("fresh(%d)\n"))
	w.Write("z.py", lines("import m%d\n")+middle+lines("edited(%d)\n"))
	text := w.Handoff("export", "--token-budget", "650", "-o", "-").OK()
	holds(t, "the brief", text, "+edited(39)")
	lacks(t, "the brief", text, "+import", "+fresh")
}
