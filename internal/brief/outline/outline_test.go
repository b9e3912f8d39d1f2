package outline

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"handoff/internal/rig/fixture"
)

var mark = regexp.MustCompile(`«(.*?)»`)

func unmarked(sample string) []byte {
	return []byte(strings.ReplaceAll(mark.ReplaceAllString(sample, ""), "´", "`"))
}

func TestEditNamesOnlyItsSymbol(t *testing.T) {
	for path, sample := range samples {
		for _, m := range mark.FindAllStringSubmatchIndex(sample, -1) {
			var want []Change
			if name := sample[m[2]:m[3]]; name != "" {
				want = []Change{{name, changed}}
			}
			if got := Changed(path, unmarked(sample), unmarked(sample[:m[0]]+"x"+sample[m[1]:])); !slices.Equal(got, want) {
				t.Errorf("%s:%d: got %v, want %v", path, 1+strings.Count(sample[:m[0]], "\n"), got, want)
			}
		}
	}
}

func TestNewAndDeletedFilesHoldOnlyTheirSymbols(t *testing.T) {
	for path, sample := range samples {
		for kind, got := range map[string][]Change{added: Changed(path, nil, unmarked(sample)), removed: Changed(path, unmarked(sample), nil)} {
			if len(got) == 0 {
				t.Errorf("%s: nothing %s", path, kind)
			}
			for _, c := range got {
				if c.Kind != kind || strings.Contains(c.Name, "fake") || strings.Contains(c.Name, "hidden") {
					t.Errorf("%s: %v among the %s", path, c, kind)
				}
			}
		}
	}
}

func TestHowAFileIsSavedChangesNothing(t *testing.T) {
	for path, sample := range samples {
		saved := "\ufeff" + strings.ReplaceAll(strings.TrimSpace(string(unmarked(sample))), "\n", "\r\n")
		if got := Changed(path, unmarked(sample), []byte(saved)); got != nil {
			t.Errorf("%s: %v", path, got)
		}
	}
}

func TestAnEditIsNamedByWhatItMeans(t *testing.T) {
	for _, c := range []struct{ why, path, before, after, want string }{
		{"file order", "a.go", "package p\nfunc a(){}\nfunc b(){}\nfunc c(){}\nfunc d(){}\n", "package p\nfunc z(){}\nfunc a(){x()}\nfunc b(){}\nfunc d(){}\nfunc e(){}\n", "[{z added} {a changed} {c removed} {e added}]"},
		{"moved", "a.go", "package p\nfunc a(){}\nfunc b(){}", "package p\nfunc b(){}\n\nfunc a(){}\n", "[]"},
		{"realigned", "a.go", "package p\nconst (\nA = 1\n)\n", "package p\nconst (\nA   = 1\nBcd = 2\n)\n", "[{Bcd added}]"},
		{"mid-edit", "a.go", "package p\nfunc (s *S) a() {\n}\nfunc b() {}\n", "package p\nfunc (s *S) a() {\n\tif x(\"a {\n}\nfunc b() {}\n", "[{S.a changed}]"},
		{"many errors", "a.go", "package p\nfunc a() {\n}\n", "package p\nfunc a() {\n" + strings.Repeat("\tx := := ?\n", 30) + "}\n", "[{a changed}]"},
		{"mid-edit", "a.ts", "class A {\n  a() {\n  }\n  b() {}\n}\n", "class A {\n  a() {\n    if (x) {\n  }\n  b() {}\n}\n", "[{A.a changed}]"},
		{"stray brace", "A.java", "class A {\n  void a() {\n  }\n  void b() {}\n}\n", "class A {\n  void a() {\n    x();\n    }\n  }\n  void b() {}\n}\n", "[{A.a changed}]"},
		{"mid-edit", "a.py", "def a():\n  x\ndef b():\n  y\n", "def a():\n  x(\ndef b():\n  y\n", "[{a changed}]"},
		{"mid-edit", "a.sh", "a() {\n  x\n}\nb() { y; }\n", "a() {\n  if x\n}\nb() { y; }\n", "[{a changed}]"},
		{"dedented statement", "a.py", "def a():\n  if x:\n    y\n    z\n", "def a():\n  if x:\n    y\n  z\n", "[{a changed}]"},
		{"indented whole", "a.py", "def a():\n  x\n", "if y:\n  def a():\n    x\n", "[]"},
		{"overloads swapped", "A.java", "class A { void f(int a) {} void f() {} }", "class A { void f() {} void f(int a) {} }", "[]"},
		{"overload added", "A.java", "class A { void f() {} }", "class A { void f() {} /** Doc. */ void f(int a) {} }", "[{A.f changed}]"},
		{"method appended", "a.js", "const o = { a() {} }", "const o = { a() {}, b() {} }", "[{o.b added}]"},
		{"method renamed", "a.rb", "class A\n  def a\n  end\nend\n", "class A\n  def b\n  end\nend\n", "[{A.a removed} {A.b added}]"},
		{"spaces in a string", "a.rs", `fn a() { "x y" }`, `fn a() { "x  y" }`, "[{a changed}]"},
		{"a body that is an if", "A.kt", "class A {\n  fun a() =\n    if (x) {\n      1\n    } else {\n      2\n    }\n}\n", "class A {\n  fun a() =\n    if (x) {\n      1\n    } else {\n      3\n    }\n}\n", "[{A.a changed}]"},
		{"an if without braces", "A.kt", "fun a() = if (x)\n  1\nelse\n  2\n", "fun a() = if (x)\n  1\nelse\n  3\n", "[{a changed}]"},
		{"a method named set", "A.kt", "class A {\n  var v = 1\n  fun set() {}\n}\n", "class A {\n  var v = 1\n  fun set() { x }\n}\n", "[{A.set changed}]"},
		{"an object in a field", "A.kt", "class A {\n  val v = object : B {\n    fun b() {}\n  }\n}\n", "class A {\n  val v = object : B {\n    fun b() { x }\n  }\n}\n", "[{A.v.b changed}]"},
		{"a constructor after a field", "A.kt", "class A {\n  val v: Int\n  constructor() {}\n}\n", "class A {\n  val v: Int\n  constructor() { x }\n}\n", "[{A.constructor changed}]"},
		{"a range of strings", "a.rb", "A = [*'a'..'z']\ndef a\nend\n", "A = [*'a'..'z']\ndef a\n  x\nend\n", "[{a changed}]"},
		{"private outdented", "a.rb", "", "class A\nprivate\n  def a\n  end\n  def A.b\n  end\nend\n", "[{A added} {A.a added} {A.b added}]"},
		{"unknown language", "a.txt", "", "def a(): pass", "[]"},
		{"too large", "a.js", "", "function a(){}" + strings.Repeat("x;", maxSize/2), "[]"},
	} {
		if got := fmt.Sprint(Changed(c.path, []byte(c.before), []byte(c.after))); got != c.want {
			t.Errorf("%s, %s: got %s, want %s", c.path, c.why, got, c.want)
		}
	}
}

func FuzzChanged(f *testing.F) {
	for path, sample := range samples {
		f.Add(path, unmarked(sample), unmarked(sample[:len(sample)/2]))
		if testing.Short() {
			continue // The deep nestings take a second.
		}
		for _, opener := range []string{"{", "(", "`${", `"#{`, "=<a ", "=/[", "class a{", "#if\n"} {
			f.Add(path, []byte(nil), []byte(strings.Repeat(opener, 2000)))
		}
	}
	f.Fuzz(checkBothWays)
}

func TestMangledFilesNameTheSameSymbolsBothWays(t *testing.T) {
	fixture.Slow(t)
	r := rand.New(rand.NewPCG(1, 2))
	for _, path := range slices.Sorted(maps.Keys(samples)) {
		text := unmarked(samples[path])
		for range 300 {
			mangled := text[r.IntN(2)*r.IntN(len(text)):]
			for range 1 + r.IntN(4) {
				at, from := r.IntN(len(mangled)+1), r.IntN(len(text))
				mangled = slices.Concat(mangled[:at], text[from:min(from+r.IntN(9), len(text))], mangled[min(at+r.IntN(9), len(mangled)):])
			}
			checkBothWays(t, path, mangled, mangled[:r.IntN(len(mangled)+1)])
		}
	}
}

// checkBothWays checks that undoing an edit names the same symbols, and that each name fits on a line.
func checkBothWays(t *testing.T, path string, a, b []byte) {
	t.Helper()
	opposite := map[string]string{added: removed, changed: changed, removed: added}
	back := map[string]string{}
	for _, c := range Changed(path, b, a) {
		back[c.Name] = opposite[c.Kind]
	}
	for _, c := range Changed(path, a, b) {
		if back[c.Name] != c.Kind || c.Name == "" || len(c.Name) > maxName || strings.Contains(c.Name, "\n") {
			t.Errorf("%q is %s one way and %q the other", c.Name, c.Kind, back[c.Name])
		}
		delete(back, c.Name)
	}
	if len(back) > 0 {
		t.Errorf("named one way only: %v", back)
	}
}
