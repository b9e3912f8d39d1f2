package succession

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"handoff/internal/brief"
	"handoff/internal/core/delivery"
	"handoff/internal/core/lineage"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/storage/store"
)

// Node is a session in a line of work.
type Node struct {
	Session   string `json:"session"`
	Client    string `json:"client"`
	Number    int    `json:"number"`
	Agent     string `json:"agent"` // It is the name that the session holds now, if any.
	Documents []Link `json:"documents"`
}

// Link is a document, and the sessions that went on from it.
type Link struct {
	lineage.Record
	Successors []*Node `json:"successors"`
}

// ChainOptions chooses among lines of work.
type ChainOptions struct {
	// Word is an agent, a lane, or the start of a session's or a document's id.
	Word      string
	AllScopes bool
}

// Chain returns the first session of each line of work, the oldest first.
func Chain(r *delivery.Request, options ChainOptions) ([]*Node, error) {
	documents, err := lineage.All(r.DB)
	if err != nil {
		return nil, fmt.Errorf("list the documents: %w", err)
	}
	successors, err := lineage.Successors(r.DB)
	if err != nil {
		return nil, fmt.Errorf("list the successors: %w", err)
	}
	agents, err := team.List(r.DB, "")
	if err != nil {
		return nil, fmt.Errorf("list the agents: %w", err)
	}
	records := make([]lineage.Record, len(documents))
	for i, document := range documents {
		records[i] = document.Record
		// An imported link has no scope, since its project may have got one only later.
		if document.Scope == "" && filepath.IsAbs(document.Dir) {
			scope, _ := team.ScopeAt(r.DB, document.Dir) // A project that is gone has none.
			records[i].Scope = scope.Name
		}
	}
	wantsAll := options.AllScopes && !r.Sandboxed // A sandbox sees only its own project.
	anyScope := wantsAll || r.Scope == ""
	isWanted := func(link Link) bool {
		inScope := anyScope || team.Same(link.Scope, r.Scope)
		return inScope && link.matches(options.Word)
	}
	roots := buildTrees(records, successors, agents)
	return slices.DeleteFunc(roots, func(root *Node) bool { return !root.hasLink(isWanted) }), nil
}

// treeBuilder joins documents and successors into trees, in which each session is expanded once.
type treeBuilder struct {
	byAuthor   map[string][]lineage.Record
	byDocument map[string][]lineage.Successor
	agentNames map[string]string // The key is a session.
	expanded   map[string]bool
}

// authorOf names the session that wrote a document. A document from no session stands for itself.
func authorOf(record lineage.Record) string { return cmp.Or(record.Author, record.ID) }

// buildTrees returns the first session of each line of work.
func buildTrees(records []lineage.Record, successors []lineage.Successor, agents []*team.Agent) []*Node {
	b := treeBuilder{
		byAuthor: map[string][]lineage.Record{}, byDocument: map[string][]lineage.Successor{},
		agentNames: map[string]string{}, expanded: map[string]bool{},
	}
	isSuccessor := map[string]bool{}
	for _, s := range successors {
		b.byDocument[s.Document] = append(b.byDocument[s.Document], s)
		isSuccessor[s.Session] = true
	}
	for _, record := range records {
		b.byAuthor[authorOf(record)] = append(b.byAuthor[authorOf(record)], record)
	}
	for _, a := range agents {
		if a.Session.ID != "" {
			b.agentNames[a.Session.ID] = a.Name
		}
	}
	roots := []*Node{}
	addRoot := func(record lineage.Record) {
		if !b.expanded[authorOf(record)] {
			root := Node{Session: record.Author, Client: record.Client, Number: max(1, record.Number-1)}
			roots = append(roots, b.expand(authorOf(record), root))
		}
	}
	for _, record := range records {
		if !isSuccessor[authorOf(record)] {
			addRoot(record)
		}
	}
	// What is left runs in a circle, as when a first session takes the work back.
	for _, record := range records {
		addRoot(record)
	}
	return roots
}

// expand adds the documents of an author to its node, each with its successors.
func (b treeBuilder) expand(author string, n Node) *Node {
	n.Documents, n.Agent = []Link{}, b.agentNames[n.Session]
	if b.expanded[author] {
		return &n
	}
	b.expanded[author] = true
	for _, record := range b.byAuthor[author] {
		link := Link{Record: record, Successors: []*Node{}}
		link.Number = cmp.Or(record.Number, n.Number+1)
		for _, s := range b.byDocument[record.ID] {
			link.Successors = append(link.Successors, b.expand(s.Session, Node{Session: s.Session, Client: s.Client, Number: link.Number}))
		}
		n.Documents = append(n.Documents, link)
	}
	return &n
}

// hasLink reports whether any link below the node is wanted.
func (n *Node) hasLink(isWanted func(Link) bool) bool {
	return slices.ContainsFunc(n.Documents, func(link Link) bool {
		return isWanted(link) || slices.ContainsFunc(link.Successors, func(next *Node) bool { return next.hasLink(isWanted) })
	})
}

// matches reports whether a word names the link's agent or lane, or starts one of its ids. The empty word matches every link.
func (l Link) matches(word string) bool {
	isNamed := team.Same(l.Agent, word) || team.Same(l.Lane, word)
	startsID := strings.HasPrefix(l.ID, word) || strings.HasPrefix(l.Author, word)
	return isNamed || startsID || slices.ContainsFunc(l.Successors, func(n *Node) bool {
		return strings.HasPrefix(n.Session, word) || team.Same(n.Agent, word)
	})
}

// ImportResult is what an import did.
type ImportResult struct {
	Path  string
	Added int
	// Problem says why a file that nobody named could not be imported.
	Problem string
}

// Import adds the links of the named session_chain.db, or else of the one in its usual place, if there is one.
// The file stays as it is.
func Import(r *delivery.Request, named string) (ImportResult, error) {
	result := ImportResult{Path: cmp.Or(named, r.Env.Get("CLAUDE_HANDOFF_DB"), filepath.Join(r.Home.Drop, "session_chain.db"))}
	if named == "" && !files.Exists(result.Path) {
		return result, nil
	}
	added, err := importFile(r.DB, result.Path)
	switch {
	case err != nil && named != "":
		return result, err
	case err != nil:
		result.Problem = err.Error()
	default:
		result.Added = added
	}
	return result, nil
}

// importFile adds the links of an old session_chain.db, and counts those that are new.
func importFile(db *store.DB, path string) (int, error) {
	links, err := store.OldLinks(path)
	if err != nil {
		return 0, fault.Refuse("cannot import %s: %w", path, err).WithHint("name a session_chain.db that the older /handoff plugin wrote")
	}
	added := 0
	err = db.Write(func(tx store.Q) error {
		for _, link := range links {
			record := lineage.Record{
				ID:     fmt.Sprintf("%.6x", sha256.Sum256([]byte(link.Parent+link.Time))),
				Author: link.Parent, Client: "claude", Dir: link.Dir, Summary: brief.CleanLine(link.Task),
			}
			record.Created, _ = time.Parse(time.RFC3339, link.Time) // A time that cannot be read only sorts first.
			isNew, err := importLink(tx, record, link.Child)
			if err != nil {
				return fmt.Errorf("import the link from %s: %w", link.Parent, err)
			}
			if isNew {
				added++
			}
		}
		return nil
	})
	return added, err
}

// importLink stores a document and its successor, if it has one, and reports whether the document is new.
func importLink(tx store.Q, record lineage.Record, successor string) (bool, error) {
	known, err := lineage.Get(tx, record.ID)
	if err != nil {
		return false, err
	}
	if err := lineage.Insert(tx, &lineage.Document{Record: record}); err != nil {
		return false, err
	}
	if successor == "" {
		return known == nil, nil
	}
	return known == nil, lineage.AddSuccessor(tx, lineage.Successor{Session: successor, Client: record.Client, Document: record.ID})
}
