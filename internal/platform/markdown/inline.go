package markdown

import (
	"strings"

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
	code := newCodeTracker()
	parseInline(trimmed, code)
	var spans []Span
	for _, node := range code.inOrder {
		span := code.spans[node]
		spans = append(spans, Span{indent + span.Start, indent + span.End})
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
	code := newCodeTracker()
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
			case *ast.CodeSpan:
				span := code.spans[node]
				out.WriteString(prose[span.Start:span.End])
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
	write(parseInline(prose, code, parser.NewLinkParser(), parser.NewEmphasisParser()))
	return out.String()
}

// parseInline reads a text as paragraphs, whatever their lines begin with.
func parseInline(prose string, inOrderOfPriority ...parser.InlineParser) ast.Node {
	var parsers []util.PrioritizedValue[parser.InlineParser]
	for priority, p := range inOrderOfPriority {
		parsers = append(parsers, util.Prioritized(p, priority))
	}
	return parser.New(
		parser.WithDefaultParsers(false),
		parser.WithBlockParsers(util.Prioritized(parser.NewParagraphParser(), 0)),
		parser.WithInlineParsers(parsers...),
	).ParseStringSource(prose)
}

// codeTracker notes where inline code lies together with its backticks, which goldmark's tree leaves out.
type codeTracker struct {
	parser.InlineParser
	inOrder []ast.Node
	spans   map[ast.Node]Span
}

func newCodeTracker() *codeTracker {
	return &codeTracker{InlineParser: parser.NewCodeSpanParser(), spans: map[ast.Node]Span{}}
}

func (p *codeTracker) Parse(parent ast.Node, reader text.Reader, pc parser.Context) ast.Node {
	_, before := reader.Position()
	node := p.InlineParser.Parse(parent, reader, pc)
	if _, isCode := node.(*ast.CodeSpan); isCode {
		_, after := reader.Position()
		p.inOrder = append(p.inOrder, node)
		p.spans[node] = Span{before.Start, after.Start}
	}
	return node
}
