package team

import (
	"database/sql"
	"encoding/json"
	"time"

	"handoff/internal/storage/store"
)

// Server is a relay server, and who this host is there.
type Server struct {
	Host  string `json:"host"`
	URL   string `json:"url"`
	Creds string `json:"creds"` // the file's path
	CA    string `json:"ca"`
}

// Link is the server that this host has joined, and how the courier's connection to it stands.
type Link struct {
	Server
	Stream  string // tells a server that has lost its data from the one that was there before
	Up      bool
	Problem string
}

// GetLink returns the link, or one with no Host if no server is joined.
func GetLink(q store.Q) (Link, error) {
	return store.First(q, func(rows *sql.Rows) (l Link, err error) {
		err = rows.Scan(&l.Host, &l.URL, &l.Creds, &l.CA, &l.Stream, &l.Up, &l.Problem)
		return l, err
	}, "SELECT host, url, creds, ca, stream, until > ?, problem FROM relay", time.Now().UnixMilli())
}

// Join records a server in place of any other.
func Join(tx store.Q, s Server) error {
	_, err := tx.Exec("REPLACE INTO relay (rowid, host, url, creds, ca) VALUES (1, ?, ?, ?, ?)", s.Host, s.URL, s.Creds, s.CA)
	return err
}

// Leave forgets the server, its hosts and what was shared with them.
func Leave(q store.Q) error {
	_, err := q.Exec("DELETE FROM relay; DELETE FROM hosts; DELETE FROM shares")
	return err
}

// LinkUp records that the link is up, which is believed for no longer than lease.
func LinkUp(q store.Q, stream string, lease time.Duration) error {
	_, err := q.Exec("UPDATE relay SET stream = ?, until = ?, problem = ''", stream, time.Now().Add(lease).UnixMilli())
	return err
}

// LinkDown records why the link is down.
func LinkDown(q store.Q, problem string) error {
	_, err := q.Exec("UPDATE relay SET until = 0, problem = ?1 WHERE until != 0 OR problem != ?1", problem)
	return err
}

// Share is a scope that takes mail from other hosts. Its times, by the server's clock, are those of
// the other host's halt that holds here, and of the last such halt that a person has lifted here.
type Share struct {
	Scope           string
	Adopted, Lifted int64
}

// Shares lists the shared scopes.
func Shares(q store.Q) ([]Share, error) {
	return store.All(q, func(rows *sql.Rows) (s Share, err error) {
		err = rows.Scan(&s.Scope, &s.Adopted, &s.Lifted)
		return s, err
	}, "SELECT scope, adopted, lifted FROM shares ORDER BY scope")
}

// IsShared reports whether a scope takes mail from other hosts.
func IsShared(q store.Q, scope string) (bool, error) {
	return store.First(q, store.Column[bool], "SELECT 1 FROM shares WHERE scope = ?", scope)
}

// SetShared opens a scope to other hosts, or closes it.
func SetShared(q store.Q, scope string, on bool) error {
	statement := "DELETE FROM shares WHERE scope = ?"
	if on {
		statement = "INSERT OR IGNORE INTO shares (scope) VALUES (?)"
	}
	_, err := q.Exec(statement, scope)
	return err
}

// SaveShare stores the times of a scope that is shared.
func SaveShare(q store.Q, s Share) error {
	_, err := q.Exec("UPDATE shares SET adopted = ?, lifted = ? WHERE scope = ?", s.Adopted, s.Lifted, s.Scope)
	return err
}

// Host is another machine that is online.
type Host struct {
	Name   string        `json:"name"`
	Agents []RemoteAgent `json:"agents"`
}

// RemoteAgent is what a host tells the others of an agent in a shared scope.
type RemoteAgent struct {
	Scope  string    `json:"scope"`
	Name   string    `json:"name"`
	Client string    `json:"client"`
	State  State     `json:"state"`
	Since  time.Time `json:"since"`
	Lane   string    `json:"lane"`
	Issue  string    `json:"issue"`
	Unread int       `json:"unread"`
	Owes   int       `json:"owes"`
	Held   string    `json:"held"`
}

// Hosts lists the hosts that are online, or only the one with a name. While the link is down none is known to be.
func Hosts(q store.Q, name string) ([]Host, error) {
	return store.All(q, func(rows *sql.Rows) (h Host, err error) {
		var agents []byte
		if err := rows.Scan(&h.Name, &agents); err != nil {
			return Host{}, err
		}
		err = json.Unmarshal(agents, &h.Agents)
		return h, err
	}, "SELECT name, agents FROM hosts, relay WHERE until > ? AND ?2 IN ('', name) ORDER BY name", time.Now().UnixMilli(), name)
}
