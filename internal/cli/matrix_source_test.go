package cli

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"handoff/internal/op"
	"handoff/internal/rig/fixture"
)

// packageDir is taken before any test changes the directory.
var packageDir, _ = filepath.Abs(".")

// rowSource is what the source of package op declares.
type rowSource struct {
	names map[string]string  // the name of each row, by its variable
	table map[string]op.Info // op.Table, by name
}

func readRowSource(t *testing.T) rowSource {
	source := rowSource{names: map[string]string{}, table: map[string]op.Info{}}
	for _, row := range op.Table() {
		source.table[row.Info().Name] = row.Info()
	}
	inspectSource(t, "../op", func(node ast.Node) {
		if spec, ok := node.(*ast.ValueSpec); ok && len(spec.Values) == 1 {
			if name := nameOfRowLiteral(spec.Values[0]); name != "" {
				source.names[spec.Names[0].Name] = name
			}
		}
	})
	return source
}

// nameOfRowLiteral returns the Name of an Op[In, Out]{...}, and "" for any other expression.
func nameOfRowLiteral(expr ast.Expr) string {
	literal, ok := expr.(*ast.CompositeLit)
	if !ok {
		return ""
	}
	if generic, ok := literal.Type.(*ast.IndexListExpr); !ok || !isIdent(generic.X, "Op") {
		return ""
	}
	for _, element := range literal.Elts {
		field, ok := element.(*ast.KeyValueExpr)
		if !ok || !isIdent(field.Key, "Name") {
			continue
		}
		if text, ok := field.Value.(*ast.BasicLit); ok {
			name, _ := strconv.Unquote(text.Value)
			return name
		}
	}
	return ""
}

// rowsNamedIn returns the rows that a package mentions, and fails if it calls one without op.Run.
func (s rowSource) rowsNamedIn(t *testing.T, folder string) []op.Info {
	named := map[string]bool{}
	inspectSource(t, folder, func(node ast.Node) {
		// Within package op, a row counts where it is handed to Run.
		if call, ok := node.(*ast.CallExpr); ok && isIdent(call.Fun, "Run") && len(call.Args) == 4 {
			named[s.names[types.ExprString(call.Args[2])]] = true
		}
		selector, ok := node.(*ast.SelectorExpr)
		if !ok {
			return
		}
		if name := s.rowOf(selector); name != "" {
			named[name] = true
		}
		if name := s.rowOf(selector.X); name != "" && selector.Sel.Name == "Do" {
			t.Errorf("%s calls the function of %q itself: hand the row to op.Run", folder, name)
		}
	})
	var rows []op.Info
	for _, name := range slices.Sorted(maps.Keys(named)) {
		if row, listed := s.table[name]; listed {
			rows = append(rows, row)
		}
	}
	return rows
}

// rowOf returns the name of the row that op.X stands for, or "".
func (s rowSource) rowOf(expr ast.Expr) string {
	if selector, ok := expr.(*ast.SelectorExpr); ok && isIdent(selector.X, "op") {
		return s.names[selector.Sel.Name]
	}
	return ""
}

func isIdent(expr ast.Expr, name string) bool {
	ident, ok := expr.(*ast.Ident)
	return ok && ident.Name == name
}

// inspectSource visits every node of a package, its tests aside.
func inspectSource(t *testing.T, folder string, visit func(ast.Node)) {
	paths, err := filepath.Glob(filepath.Join(packageDir, folder, "*.go"))
	fixture.Must(t, err)
	if len(paths) == 0 {
		t.Fatalf("there is no package in %s", folder)
	}
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		fixture.Must(t, err)
		for node := range ast.Preorder(file) {
			visit(node)
		}
	}
}
