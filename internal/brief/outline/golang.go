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

// goOutline returns the symbols of one version's pieces. others are the pieces of the other version.
func goOutline(pieces, others []string) []symbol {
	shared := make(map[string]bool, len(others))
	for _, p := range others {
		shared[p] = true
	}
	symbols := make([]symbol, 0, len(pieces))
	for _, p := range pieces {
		// A file may hold many init functions, which all count towards one symbol.
		isInit := strings.HasPrefix(p, "func init(")
		// Its line break keeps a piece's text from being taken for a real name.
		if shared[p] && !isInit && strings.HasSuffix(p, "\n") {
			symbols = append(symbols, symbol{name: p})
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
		switch src[i] {
		case '{', '(':
			depth++
		case '}', ')':
			depth--
		case '`':
			i = past(src, i+1, "`") - 1
		case '"', '\'':
			i = goQuoteEnd(src, i)
		case '/':
			if strings.HasPrefix(src[i:], "//") {
				i = lineEnd(src, i) - 1
			} else if strings.HasPrefix(src[i:], "/*") {
				i = past(src, i+2, "*/") - 1
			}
		case '\n':
			if startsGoDeclaration(src[i+1:], depth) {
				pieces = append(pieces, src[start:i+1])
				start, depth = i+1, 0
			}
		}
	}
	return append(pieces, src[start:])
}

// goQuoteEnd returns the offset of the quote that matches the one at i, or else that of the last byte of the line.
func goQuoteEnd(src string, i int) int {
	mark := src[i]
	for i+1 < len(src) && src[i+1] != '\n' {
		i++
		if src[i] == mark {
			break
		}
		if src[i] == '\\' {
			i++
		}
	}
	return i
}

// startsGoDeclaration judges the start of a line, before which depth brackets are open.
func startsGoDeclaration(rest string, depth int) bool {
	if strings.HasPrefix(rest, "func ") {
		return true
	}
	if depth > 0 {
		return false
	}
	return strings.HasPrefix(rest, "type ") || strings.HasPrefix(rest, "var ") || strings.HasPrefix(rest, "const ")
}

// goDeclarations reads one piece. Where it does not parse, the parser's partial tree still has the name.
func goDeclarations(piece string) []symbol {
	const mode = parser.SkipObjectResolution
	set := gotoken.NewFileSet()
	if _, err := parser.ParseFile(set, "", piece, mode|parser.PackageClauseOnly); err != nil {
		piece = "package p;" + piece
	}
	file, err := parser.ParseFile(set, "", piece, mode)
	if err != nil && len(file.Decls) == 0 { // The parser gives up after ten errors, so the first line is read alone.
		piece = strings.TrimSpace(piece)
		file, _ = parser.ParseFile(set, "", piece[:lineEnd(piece, 0)], mode)
	}
	var symbols []symbol
	broken := err != nil
	add := func(name string, node ast.Node, seed digest) {
		switch {
		case name == "_":
		case !broken:
			text := piece[node.Pos()-file.FileStart : node.End()-file.FileStart]
			symbols = append(symbols, symbol{name: name, sum: goSum(seed, text)})
		case len(symbols) == 0:
			// Positions cannot be trusted in a broken piece, so all of it counts towards its first symbol.
			symbols = append(symbols, symbol{name: name, sum: goSum(seed, piece)})
		default:
			symbols = append(symbols, symbol{name: name, sum: seed})
		}
	}
	for _, decl := range file.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			add(receiver(decl)+decl.Name.Name, decl, 0)
		case *ast.GenDecl:
			if broken && len(symbols) > 0 {
				continue // This is a local declaration that a stray brace has put outside its function.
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

// receiver returns the name of a method's type with a dot after it, or "" for a function.
func receiver(decl *ast.FuncDecl) string {
	if decl.Recv == nil || len(decl.Recv.List) == 0 || decl.Recv.List[0].Type == nil {
		return ""
	}
	for node := range ast.Preorder(decl.Recv.List[0].Type) {
		if id, ok := node.(*ast.Ident); ok {
			return id.Name + "."
		}
	}
	return ""
}

// goSum adds the tokens and comments of a text to a sum, so that its layout does not count.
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
