// Package accuracy_test edits real code where each language's own parser says its functions are,
// and checks that the outline names those functions.
package accuracy_test

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"handoff/internal/brief/outline"
	"handoff/internal/rig"
)

func TestMain(m *testing.M) { rig.Seal(m) }

type source struct {
	Path      string
	Functions []function
}

// function holds byte offsets: its extent, and the identifiers that belong to it rather than to a function inside it.
type function struct {
	Name            string
	From, To        int
	Body, Signature []int
}

func TestGo(t *testing.T) {
	rig.Slow(t)
	root := strings.TrimSpace(string(output(t, "go", "env", "GOROOT")))
	var sources []source
	for _, pattern := range []string{"*/*.go", "*/*/*.go"} {
		paths, _ := filepath.Glob(filepath.Join(root, "src", pattern))
		for i := 0; i < len(paths); i += 8 {
			sources = append(sources, goSource(t, paths[i]))
		}
	}
	measure(t, sources)
}

func TestPython(t *testing.T) {
	rig.Slow(t)
	rig.NeedProgram(t, "python3")
	measure(t, parsed(t, "python3", "testdata/functions.py"))
}

func TestTypeScript(t *testing.T) { measureScripts(t, "rxjs/src", ".ts") }

func TestJavaScript(t *testing.T) { measureScripts(t, "rxjs/dist/esm", ".js") }

// measureScripts takes a folder of a package that the pinned concurrently depends on.
func measureScripts(t *testing.T, dir, ext string) {
	rig.Slow(t)
	t.Helper()
	rig.NeedProgram(t, "node")
	compiler := filepath.Join(rig.Tool(t, "tsc"), "../../typescript")
	measure(t, parsed(t, "node", "testdata/functions.cjs", compiler, filepath.Join(rig.Tool(t, "concurrently"), "../..", dir), ext))
}

func output(t *testing.T, program string, args ...string) []byte {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stderr = t.Output()
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v", program, err)
	}
	return out
}

func parsed(t *testing.T, program string, args ...string) []source {
	t.Helper()
	var sources []source
	if err := json.Unmarshal(output(t, program, args...), &sources); err != nil {
		t.Fatal(err)
	}
	return sources
}

func goSource(t *testing.T, path string) source {
	t.Helper()
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	identifiers := func(root ast.Node) (offsets []int) {
		for n := range ast.Preorder(root) {
			if _, ok := n.(*ast.Ident); ok {
				offsets = append(offsets, int(n.Pos()-file.FileStart))
			}
		}
		return offsets
	}
	s := source{Path: path}
	for _, d := range file.Decls {
		if d, ok := d.(*ast.FuncDecl); ok && d.Body != nil && d.Name.Name != "_" {
			name := d.Name.Name
			if d.Recv != nil {
				receiver, _, _ := strings.Cut(types.ExprString(d.Recv.List[0].Type), "[")
				name = strings.Trim(receiver, "(*)") + "." + name
			}
			s.Functions = append(s.Functions, function{name, int(d.Pos() - file.FileStart), int(d.End() - file.FileStart), identifiers(d.Body), identifiers(d.Type)})
		}
	}
	return s
}

// edit changes up to four functions, and returns the two versions and the kind of change that each name should get.
func edit(r *rand.Rand, text string, functions []function) (before, after string, want map[string]string) {
	picked := r.Perm(len(functions))[:min(4, len(functions))]
	slices.SortFunc(picked, func(a, b int) int { return functions[a].From - functions[b].From })
	want = map[string]string{}
	gone := map[string]int{}
	at := 0
	for _, n := range picked {
		f := functions[n]
		kind := []string{"body", "signature", "added", "removed"}[r.IntN(4)]
		spots, inPlace := map[string][]int{"body": f.Body, "signature": f.Signature}[kind]
		hasNoSpot := inPlace && len(spots) == 0
		if f.From < at || hasNoSpot || want[f.Name] != "" {
			continue
		}
		was, is := text[f.From:f.To], text[f.From:f.To]
		switch kind {
		case "added":
			was = ""
		case "removed":
			is = ""
		default:
			spot := spots[r.IntN(len(spots))]
			is, want[f.Name] = text[f.From:spot]+"x"+text[spot:f.To], "changed"
		}
		before, after, at = before+text[at:f.From]+was, after+text[at:f.From]+is, f.To
		for _, inner := range functions {
			if !inPlace && inner.From >= f.From && inner.To <= f.To {
				want[inner.Name] = kind
				gone[inner.Name]++
			}
		}
	}
	for _, f := range functions {
		if gone[f.Name]--; gone[f.Name] < 0 && want[f.Name] != "" {
			want[f.Name] = "changed" // a namesake, such as a property's setter, is in both versions
		}
	}
	return before + text[at:], after + text[at:], want
}

func measure(t *testing.T, sources []source) {
	t.Helper()
	r := rand.New(rand.NewPCG(1, 2))
	var wanted, named, right int
	for _, s := range sources {
		text, err := os.ReadFile(s.Path)
		if err != nil {
			t.Fatal(err)
		}
		for range 4 {
			before, after, want := edit(r, string(text), s.Functions)
			wanted += len(want)
			for _, c := range outline.Changed(s.Path, []byte(before), []byte(after)) {
				named++
				if want[c.Name] == c.Kind {
					right++
					delete(want, c.Name)
				} else {
					t.Logf("%s: wrong: %v", s.Path, c)
				}
			}
			if len(want) > 0 {
				t.Logf("%s: missed: %v", s.Path, want)
			}
		}
	}
	t.Logf("%d files, %d changed functions: %.1f%% named, %.1f%% of %d names right",
		len(sources), wanted, 100*float64(right)/float64(wanted), 100*float64(right)/float64(named), named)
	if wanted < 500 || right*100 < wanted*95 || right*100 < named*95 {
		t.Error("want at least 500 changed functions, 95% of them named and 95% of the names right")
	}
}
