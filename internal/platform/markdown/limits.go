package markdown

import (
	"sync"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"
)

// These limits bound goldmark, which takes some hundred bytes for each line and block, recurses for each level of
// nesting, and takes quadratic time on some inline marks.
const (
	maxLines  = 300_000
	maxBlocks = 100_000
	// maxNesting counts a list and its item as two levels. Deeper marks are read as prose.
	maxNesting = 24
	// maxInlineBytes is the length of the longest text in which inline marks are looked for.
	maxInlineBytes = 8 << 10
)

// parseState is what the block parsers note while they read one text.
type parseState struct {
	blocks int
	// closedFences holds the fenced code that has a closing fence, which goldmark's tree does not tell.
	closedFences map[ast.Node]bool
}

func (s *parseState) isFull() bool { return s.blocks >= maxBlocks }

// stateKey is where a parse's context holds its parseState.
var stateKey = parser.NewContextKey()

func stateIn(pc parser.Context) *parseState {
	state, _ := pc.Get(stateKey).(*parseState)
	return state
}

// A parser takes more memory than most texts do, so all texts share these.
var (
	parserWithHTML    = sync.OnceValue(func() parser.Parser { return newBlockParser(true) })
	parserWithoutHTML = sync.OnceValue(func() parser.Parser { return newBlockParser(false) })
)

// parseBlocks returns the tree of a text's blocks, and fills in state.
func parseBlocks(source string, state *parseState, withHTML bool) ast.Node {
	pc := parser.NewContext()
	pc.Set(stateKey, state)
	blockParser := parserWithoutHTML
	if withHTML {
		blockParser = parserWithHTML
	}
	return blockParser().ParseStringSource(source, parser.WithContext(pc))
}

// newBlockParser returns a parser of blocks alone. It looks for no inline marks and no link definitions.
func newBlockParser(withHTML bool) parser.Parser {
	inOrderOfPriority := []parser.BlockParser{
		parser.NewSetextHeadingParser(),
		parser.NewThematicBreakParser(),
		nestingLimiter{parser.NewListParser()},
		parser.NewListItemParser(),
		parser.NewCodeBlockParser(),
		parser.NewATXHeadingParser(),
		fenceTracker{parser.NewFencedCodeBlockParser()},
		nestingLimiter{parser.NewBlockquoteParser()},
	}
	if withHTML {
		inOrderOfPriority = append(inOrderOfPriority, parser.NewHTMLBlockParser())
	}
	inOrderOfPriority = append(inOrderOfPriority, parser.NewParagraphParser())

	var parsers []util.PrioritizedValue[parser.BlockParser]
	for priority, p := range inOrderOfPriority {
		parsers = append(parsers, util.Prioritized[parser.BlockParser](blockCounter{p}, priority))
	}
	return parser.New(parser.WithDefaultParsers(false), parser.WithBlockParsers(parsers...))
}

// blockCounter opens no more than maxBlocks blocks. Goldmark stops at the first line on which it can open none.
type blockCounter struct{ parser.BlockParser }

func (p blockCounter) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	if stateIn(pc).isFull() {
		return nil, parser.NoChildren
	}
	node, state := p.BlockParser.Open(parent, reader, pc)
	if node != nil {
		stateIn(pc).blocks++
	}
	return node, state
}

// Continue ends every open block once the limit is reached, so that all that follows is left unparsed.
func (p blockCounter) Continue(node ast.Node, reader text.Reader, pc parser.Context) parser.State {
	if stateIn(pc).isFull() {
		return parser.Close
	}
	return p.BlockParser.Continue(node, reader, pc)
}

// nestingLimiter opens no list or quotation deeper than maxNesting.
type nestingLimiter struct{ parser.BlockParser }

func (p nestingLimiter) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	depth := 0
	for node := parent; node != nil; node = node.Parent() {
		depth++
	}
	if depth > maxNesting {
		return nil, parser.NoChildren
	}
	return p.BlockParser.Open(parent, reader, pc)
}

// fenceTracker notes each block of fenced code that ends with a fence.
type fenceTracker struct{ parser.BlockParser }

func (p fenceTracker) Continue(node ast.Node, reader text.Reader, pc parser.Context) parser.State {
	state := p.BlockParser.Continue(node, reader, pc)
	if state&parser.Close != 0 {
		stateIn(pc).closedFences[node] = true
	}
	return state
}
