package succession

import (
	"cmp"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"handoff/internal/brief"
	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/storage/store"
)

// Node is a session in a line of work.
type Node struct {
	Session   string `json:"session"`
	Client    string `json:"client"`
	Number    int    `json:"number"`
	Agent     string `json:"agent"` // the name that it holds now, if any
	Documents []Link `json:"documents"`
}

// Link is a document, and the sessions that went on from it.
type Link struct {
	Record
	Successors []*Node `json:"successors"`
}

// ChainOptions chooses among lines of work.
type ChainOptions struct {
	// Word is an agent, a lane, or the start of a session's or a document's id.
	Word      string
	AllScopes bool
}

type forest struct {
	q       store.Q
	written map[string][]Record // by author
	heirs   map[string][]Node   // by document
	seen    map[string]bool
	err     error
}

// Chain returns the first session of each line of work, the oldest first.
func Chain(d *delivery.Request, pick ChainOptions) ([]*Node, error) {
	records, err := store.All(d.DB, scanStored, "SELECT data FROM documents ORDER BY created, id")
	if err != nil {
		return nil, err
	}
	f := &forest{q: d.DB, written: map[string][]Record{}, heirs: map[string][]Node{}, seen: map[string]bool{}}
	descends := map[string]bool{}
	_, err = store.All(d.DB, func(rows *sql.Rows) (n Node, err error) {
		var document string
		err = rows.Scan(&n.Session, &document, &n.Client)
		f.heirs[document], descends[n.Session] = append(f.heirs[document], n), true
		return n, err
	}, "SELECT session, document, client FROM successors ORDER BY rowid")
	for _, r := range records {
		if r.Scope == "" && filepath.IsAbs(r.Dir) { // imported, perhaps before its project had a scope
			scope, _ := team.ScopeAt(d.DB, r.Dir)
			r.Scope = scope.Name
		}
		f.written[cmp.Or(r.Author, r.ID)] = append(f.written[cmp.Or(r.Author, r.ID)], r.Record)
	}
	wanted := func(r Record, successors []*Node) bool {
		return (pick.AllScopes || d.Scope == "" || team.Same(r.Scope, d.Scope)) &&
			(team.Same(r.Agent, pick.Word) || team.Same(r.Lane, pick.Word) || strings.HasPrefix(r.ID, pick.Word) || strings.HasPrefix(r.Author, pick.Word) ||
				slices.ContainsFunc(successors, func(n *Node) bool { return strings.HasPrefix(n.Session, pick.Word) || team.Same(n.Agent, pick.Word) }))
	}
	roots := []*Node{}
	// The second round finds the lines that run in a circle, as when a first session takes the work back.
	for _, circles := range []bool{false, true} {
		for _, r := range records {
			if key := cmp.Or(r.Author, r.ID); !f.seen[key] && (circles || !descends[key]) {
				if root := f.grow(key, Node{Session: r.Author, Client: r.Client, Number: max(1, r.Number-1)}); root.any(wanted) {
					roots = append(roots, root)
				}
			}
		}
	}
	return roots, cmp.Or(err, f.err)
}

func (f *forest) grow(key string, n Node) *Node {
	n.Documents = []Link{}
	a, err := team.BySession(f.q, n.Session)
	if f.err = cmp.Or(f.err, err); a != nil {
		n.Agent = a.Name
	}
	if f.seen[key] {
		return &n
	}
	f.seen[key] = true
	for _, r := range f.written[key] {
		link := Link{Record: r, Successors: []*Node{}}
		link.Number = cmp.Or(r.Number, n.Number+1)
		for _, heir := range f.heirs[r.ID] {
			heir.Number = link.Number
			link.Successors = append(link.Successors, f.grow(heir.Session, heir))
		}
		n.Documents = append(n.Documents, link)
	}
	return &n
}

func (n *Node) any(wanted func(Record, []*Node) bool) bool {
	return slices.ContainsFunc(n.Documents, func(l Link) bool {
		return wanted(l.Record, l.Successors) || slices.ContainsFunc(l.Successors, func(n *Node) bool { return n.any(wanted) })
	})
}

// Import adds the links of an old session_chain.db, and counts those that are new. The file stays as it is.
func Import(o *delivery.Service, path string) (added int, err error) {
	links, err := store.OldLinks(path)
	if err != nil {
		return 0, fault.Refuse("cannot import %s: %w", path, err).WithHint("name a session_chain.db that the older /handoff plugin wrote")
	}
	err = o.DB.Write(func(tx store.Q) error {
		for _, l := range links {
			s := stored{Record: Record{ID: fmt.Sprintf("%.6x", sha256.Sum256([]byte(l.Parent+l.Time))),
				Author: l.Parent, Client: "claude", Dir: l.Dir, Summary: brief.CleanLine(l.Task)}}
			s.Created, _ = time.Parse(time.RFC3339, l.Time) // an odd time only sorts first
			known, err := get(tx, s.ID)
			if known == nil && err == nil {
				added, err = added+1, s.insert(tx)
			}
			if l.Child != "" && err == nil {
				err = delivery.RecordSuccession(tx, l.Child, s.Client, s.ID)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	return added, err
}
