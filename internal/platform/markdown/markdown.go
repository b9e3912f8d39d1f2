// Package markdown finds the blocks of a CommonMark text and the source lines of each. It is the only user of goldmark,
// and bounds the time and memory that any input can take.
package markdown

import (
	"iter"
	"slices"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/text"
)

// Kind is the type of a block.
type Kind int

// The kinds of block. Lists and quotations are not among them: their content is, with ListDepth or Quoted set.
const (
	// None is the kind of a line that belongs to no block, such as a blank one.
	None Kind = iota
	// Paragraph is prose. A table counts as a paragraph with one row on each line.
	Paragraph
	Heading
	FencedCode
	IndentedCode
	// Comment is an HTML comment that starts a line.
	Comment
	// HTML is any other block of HTML.
	HTML
	// Rule is a horizontal line.
	Rule
	// Unparsed is the rest of a text that has too many lines or blocks.
	Unparsed
)

// Block is a part of a text that holds no other block.
type Block struct {
	Kind Kind
	// Text is the content as written, without the marks of lists, quotations, headings and fences, and with no final newline.
	Text string
	// FirstLine and LastLine count from 1, and include fences and a heading's underline.
	FirstLine, LastLine int
	// Start and End are the byte offsets of those whole lines in the source.
	Start, End int

	// Level is the level of a heading, from 1 to 6.
	Level int
	// Underlined says that a heading is marked by a line of = or - beneath it.
	Underlined bool
	// Fence is the run of backticks or tildes that opens fenced code.
	Fence string
	// Unclosed says that fenced code or a comment lacks its closing mark.
	Unclosed bool

	// ListDepth counts the list items around the block.
	ListDepth int
	// StartsItem says that the block is the first of a list item.
	StartsItem bool
	// Quoted says that the block is inside a quotation.
	Quoted bool
}

// IsTopLevel reports whether the block is outside every list and quotation.
func (b Block) IsTopLevel() bool { return b.ListDepth == 0 && !b.Quoted }

// Document is a text and its blocks, in their order.
type Document struct {
	Source string
	Blocks []Block
}

// Parse reads a text with LF or CRLF line endings and no byte order mark.
func Parse(source string) Document { return parse(source, true) }

// ParseWithoutHTML is Parse, but takes HTML for ordinary prose, so that a stray tag hides nothing after it.
func ParseWithoutHTML(source string) Document { return parse(source, false) }

// Line is one line of a document.
type Line struct {
	// Text includes the line's ending.
	Text string
	// Number counts from 1, and Start is a byte offset.
	Number, Start int
	// Block is the block that holds the line. Its Kind is None if there is none.
	Block Block
}

// StartsBlock reports whether the line is the first of its block.
func (l Line) StartsBlock() bool { return l.Number == l.Block.FirstLine }

// Lines yields every line of the source with the block that holds it.
func (d Document) Lines() iter.Seq[Line] {
	return func(yield func(Line) bool) {
		blocks := d.Blocks
		number, start := 1, 0
		for content := range strings.Lines(d.Source) {
			for len(blocks) > 0 && blocks[0].LastLine < number {
				blocks = blocks[1:]
			}
			line := Line{Text: content, Number: number, Start: start}
			if len(blocks) > 0 && blocks[0].FirstLine <= number {
				line.Block = blocks[0]
			}
			if !yield(line) {
				return
			}
			number++
			start += len(content)
		}
	}
}

// collector turns goldmark's tree into blocks.
type collector struct {
	source string
	// lineStarts holds the offset of each parsed line, and then that of their end.
	lineStarts []int
	state      *parseState
	blocks     []Block
}

func parse(source string, withHTML bool) Document {
	c := collector{source: source, lineStarts: lineStarts(source), state: &parseState{closedFences: map[ast.Node]bool{}}}
	parsedEnd := c.lineStarts[len(c.lineStarts)-1]
	c.collect(parseBlocks(source[:parsedEnd], c.state, withHTML), Block{})
	if parsedEnd < len(source) || c.state.isFull() {
		c.addUnparsedRest()
	}
	return Document{Source: source, Blocks: c.blocks}
}

func lineStarts(source string) []int {
	starts := []int{0}
	for line := range strings.Lines(source) {
		if len(starts) > maxLines {
			break
		}
		starts = append(starts, starts[len(starts)-1]+len(line))
	}
	return starts
}

// lineAt returns the number of the line that holds a byte offset.
func (c *collector) lineAt(offset int) int {
	number, _ := slices.BinarySearch(c.lineStarts, offset+1)
	return min(number, len(c.lineStarts)-1)
}

// collect adds the blocks beneath a node. The fields of around say what they are nested in.
func (c *collector) collect(parent ast.Node, around Block) {
	for node := range parent.Children() {
		inner := around
		switch node.(type) {
		case *ast.List:
			c.collect(node, inner)
		case *ast.ListItem:
			inner.ListDepth++
			inner.StartsItem = true
			c.collect(node, inner)
		case *ast.Blockquote:
			inner.Quoted = true
			c.collect(node, inner)
		default:
			c.addLeaf(node, inner)
		}
		around.StartsItem = false
	}
}

func (c *collector) addLeaf(node ast.Node, b Block) {
	var content []text.Segment
	start, closingLines := node.Pos(), 0
	switch node := node.(type) {
	case *ast.Paragraph:
		b.Kind, content = Paragraph, node.Source()
		start = content[0].Start // Goldmark gives a paragraph of one line no position.
	case *ast.Heading:
		b.Kind, content = Heading, node.Source()
		b.Level = node.Level
		if node.HeadingKind == ast.HeadingKindSetext {
			b.Underlined, closingLines = true, 1
		}
	case *ast.CodeBlock:
		b.Kind, content = IndentedCode, node.Value.Segments()
		if node.CodeBlockKind == ast.CodeBlockKindFenced {
			b.Kind, b.Fence = FencedCode, fenceAt(c.source[start:])
			b.Unclosed = !c.state.closedFences[node]
			if !b.Unclosed {
				closingLines = 1
			}
		}
	case *ast.HTMLBlock:
		b.Kind, content = HTML, node.Value.Segments()
		if node.HTMLBlockKind == ast.HTMLBlockKind2 {
			b.Kind = Comment
		}
	default:
		b.Kind = Rule
	}
	b.Text = c.join(content)
	if b.Kind == Comment {
		b.Unclosed = !strings.Contains(b.Text, "-->")
	}
	b.FirstLine = c.lineAt(start)
	b.LastLine = b.FirstLine + closingLines
	if len(content) > 0 {
		b.LastLine = c.lineAt(content[len(content)-1].Stop-1) + closingLines
	}
	b.Start, b.End = c.lineStarts[b.FirstLine-1], c.lineStarts[b.LastLine]
	c.blocks = append(c.blocks, b)
}

func (c *collector) join(segments []text.Segment) string {
	var out strings.Builder
	for _, segment := range segments {
		out.WriteString(strings.Repeat(" ", segment.Padding))
		out.WriteString(c.source[min(segment.Start, segment.Stop):segment.Stop])
	}
	return strings.TrimRight(out.String(), "\r\n")
}

// fenceAt returns the first run of backticks or tildes in a text.
func fenceAt(source string) string {
	source = source[strings.IndexAny(source, "`~"):]
	return source[:len(source)-len(strings.TrimLeft(source, source[:1]))]
}

func (c *collector) addUnparsedRest() {
	var last Block
	if len(c.blocks) > 0 {
		last = c.blocks[len(c.blocks)-1]
	}
	rest := strings.TrimSuffix(c.source[last.End:], "\n")
	if rest == "" {
		return
	}
	first := last.LastLine + 1
	c.blocks = append(c.blocks, Block{
		Kind: Unparsed, Text: rest,
		FirstLine: first, LastLine: first + strings.Count(rest, "\n"),
		Start: last.End, End: len(c.source),
	})
}
