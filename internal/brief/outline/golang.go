package outline

import (
	"go/ast"
	"go/parser"
	"go/scanner"
	gotoken "go/token"
	"strings"
)

// goSymbols parses only the top-level declarations whose text differs; the others just hold their place,
// under their own text as a name.
func goSymbols(before, after string) (was, is []symbol) {
	old, now := goPieces(before), goPieces(after)
	return goOutline(old, now), goOutline(now, old)
}

func goOutline(pieces, others []string) []symbol {
	shared := make(map[string]bool, len(others))
	for _, p := range others {
		shared[p] = true
	}
	var symbols []symbol
	for _, p := range pieces {
		// A file may hold many init functions, which all count towards one symbol.
		if shared[p] && !strings.HasPrefix(p, "func init(") {
			symbols = append(symbols, symbol{name: "\n" + p})
		} else {
			symbols = append(symbols, goDeclarations(p)...)
		}
	}
	for i := range symbols {
		symbols[i].at = i
	}
	return symbols
}

// goPieces cuts src before each top-level declaration. A func in the first column always starts one,
// so a brace that is still missing spoils a single piece.
func goPieces(src string) []string {
	var pieces []string
	start, depth := 0, 0
	for i := 0; i < len(src); i++ {
		switch c := src[i]; c {
		case '{', '(':
			depth++
		case '}', ')':
			depth--
		case '`':
			i = past(src, i+1, "`") - 1
		case '"', '\'':
			for i+1 < len(src) && src[i+1] != '\n' {
				if i++; src[i] == c {
					break
				} else if src[i] == '\\' {
					i++
				}
			}
		case '/':
			if strings.HasPrefix(src[i:], "//") {
				i = lineEnd(src, i) - 1
			} else if strings.HasPrefix(src[i:], "/*") {
				i = past(src, i+2, "*/") - 1
			}
		case '\n':
			rest := src[i+1:]
			if strings.HasPrefix(rest, "func ") || depth <= 0 &&
				(strings.HasPrefix(rest, "type ") || strings.HasPrefix(rest, "var ") || strings.HasPrefix(rest, "const ")) {
				pieces = append(pieces, src[start:i+1])
				start, depth = i+1, 0
			}
		}
	}
	return append(pieces, src[start:])
}

// goDeclarations reads one piece. Where it does not parse, the parser's partial tree still has the name.
func goDeclarations(piece string) []symbol {
	const mode = parser.SkipObjectResolution
	set := gotoken.NewFileSet()
	if _, err := parser.ParseFile(set, "", piece, mode|parser.PackageClauseOnly); err != nil {
		piece = "package p;" + piece
	}
	file, err := parser.ParseFile(set, "", piece, mode)
	if err != nil && len(file.Decls) == 0 { // it gives up after ten errors
		piece = strings.TrimSpace(piece)
		file, _ = parser.ParseFile(set, "", piece[:lineEnd(piece, 0)], mode)
	}
	var symbols []symbol
	add := func(name string, node ast.Node, seed digest) {
		text := piece
		if err == nil {
			text = piece[node.Pos()-file.FileStart : node.End()-file.FileStart]
		}
		if name != "_" {
			symbols = append(symbols, symbol{name: name, sum: seed})
			if err == nil || len(symbols) == 1 {
				symbols[len(symbols)-1].sum = goSum(seed, text)
			}
		}
	}
	for _, decl := range file.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			add(receiver(decl)+decl.Name.Name, decl, 0)
		case *ast.GenDecl:
			if err != nil && len(symbols) > 0 {
				continue // a local declaration, stranded by a stray brace
			}
			for _, spec := range decl.Specs {
				switch spec := spec.(type) {
				case *ast.TypeSpec:
					add(spec.Name.Name, spec, 0)
				case *ast.ValueSpec:
					for _, name := range spec.Names[:min(len(spec.Names), 16)] {
						add(name.Name, spec, digest(decl.Tok))
					}
				}
			}
		}
	}
	return symbols
}

func receiver(decl *ast.FuncDecl) string {
	name := ""
	if decl.Recv != nil && len(decl.Recv.List) > 0 && decl.Recv.List[0].Type != nil {
		ast.Inspect(decl.Recv.List[0].Type, func(n ast.Node) bool {
			if id, ok := n.(*ast.Ident); ok && name == "" {
				name = id.Name + "."
			}
			return name == ""
		})
	}
	return name
}

func goSum(sum digest, text string) digest {
	var s scanner.Scanner
	s.Init(gotoken.NewFileSet().AddFile("", -1, len(text)), []byte(text), nil, scanner.ScanComments)
	for {
		switch _, tok, lit := s.Scan(); tok {
		case gotoken.EOF:
			return sum
		case gotoken.SEMICOLON:
		default:
			sum = sum.add(tok.String()).add(lit)
		}
	}
}
