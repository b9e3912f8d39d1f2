package markdown

import (
	"strings"
	"sync"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"
)

// Span is a range of bytes in a text.
type Span struct{ Start, End int }

// CodeSpans returns the inline code of one line or paragraph, each with its backticks. It finds none in a text of over 8 KiB.
func CodeSpans(prose string) []Span {
	if len(prose) > maxInlineBytes || !strings.Contains(prose, "`") {
		return nil
	}
	trimmed := strings.TrimLeft(prose, " \t")
	indent := len(prose) - len(trimmed)
	var spans []Span
	for paragraph := range codeSpanParser().ParseStringSource(trimmed).Children() {
		for node := range paragraph.Children() {
			if code, ok := node.(*locatedCode); ok {
				spans = append(spans, Span{indent + code.span.Start, indent + code.span.End})
			}
		}
	}
	return spans
}

// Plain returns the Text of a paragraph or heading without emphasis marks, escapes and link targets.
// Inline code keeps its backticks, and lines stay lines. A text of over 8 KiB is returned as it is.
func Plain(prose string) string {
	if len(prose) > maxInlineBytes {
		return prose
	}
	prose = strings.TrimSpace(prose)
	source := []byte(prose)
	var out strings.Builder
	var write func(parent ast.Node)
	write = func(parent ast.Node) {
		for node := range parent.Children() {
			switch node := node.(type) {
			case *ast.Text:
				out.WriteString(node.Value.Value(source))
				if node.SoftLineBreak() || node.HardLineBreak() {
					out.WriteByte('\n')
				}
			case *locatedCode:
				out.WriteString(prose[node.span.Start:node.span.End])
			case *ast.Paragraph:
				if node.PreviousSibling() != nil {
					out.WriteString("\n\n")
				}
				write(node)
			default:
				write(node)
			}
		}
	}
	write(plainParser().ParseStringSource(prose))
	return out.String()
}

var (
	codeSpanParser = sync.OnceValue(func() parser.Parser {
		return newInlineParser(codeLocator{parser.NewCodeSpanParser()})
	})
	plainParser = sync.OnceValue(func() parser.Parser {
		return newInlineParser(codeLocator{parser.NewCodeSpanParser()}, parser.NewLinkParser(), parser.NewEmphasisParser())
	})
)

// newInlineParser returns a parser that reads a text as paragraphs, whatever their lines begin with.
func newInlineParser(inOrderOfPriority ...parser.InlineParser) parser.Parser {
	var parsers []util.PrioritizedValue[parser.InlineParser]
	for priority, p := range inOrderOfPriority {
		parsers = append(parsers, util.Prioritized(p, priority))
	}
	return parser.New(
		parser.WithDefaultParsers(false),
		parser.WithBlockParsers(util.Prioritized(parser.NewParagraphParser(), 0)),
		parser.WithInlineParsers(parsers...),
	)
}

// locatedCode is inline code with the place of its backticks, which goldmark's own node leaves out.
type locatedCode struct {
	*ast.CodeSpan
	span Span
}

// codeLocator turns each piece of inline code into a locatedCode.
type codeLocator struct{ parser.InlineParser }

func (p codeLocator) Parse(parent ast.Node, reader text.Reader, pc parser.Context) ast.Node {
	_, before := reader.Position()
	node := p.InlineParser.Parse(parent, reader, pc)
	code, isCode := node.(*ast.CodeSpan)
	if !isCode {
		return node
	}
	_, after := reader.Position()
	return &locatedCode{CodeSpan: code, span: Span{before.Start, after.Start}}
}
