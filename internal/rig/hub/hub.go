// Package hub stands in for GitHub. It answers the real gh through a socket, and keeps the repository me/shop on disk,
// where the real git reaches it through a script in place of ssh.
package hub

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"handoff/internal/rig"
	"handoff/internal/rig/fixture"
)

// Object is a JSON object of GitHub's REST API.
type Object = map[string]any

// Token is the only one that the hub accepts.
const Token = "made-up"

// Hub is one repository with its issues and pull requests.
type Hub struct {
	// Bare is the repository on disk, and Clone a colleague's clone of it.
	Bare, Clone string

	t   testing.TB
	dir string

	mu       sync.Mutex
	pulls    []*Pull
	lists    map[string][]Object // By their paths below the repository's.
	logs     map[string]string
	rights   map[string]string
	faults   []*fault
	requests []string
}

// Pull is a pull request.
type Pull struct {
	Title, Body, Head, Base string
	Closed                  bool
	// MergeCommit is set once it is merged, and mergedHead is then the commit that was.
	MergeCommit string
	mergedHead  string
	updated     time.Time
}

// fault is an error with which the next request that begins with prefix is answered.
type fault struct {
	prefix, message string
	status          int
	afterEffect     bool
}

// New makes the hub the origin of the repository at root. It links gh into bin, and writes gh's settings into home.
// The caller sets GH_TOKEN to Token.
func New(t testing.TB, root, home, bin string) *Hub {
	t.Helper()
	dir, err := os.MkdirTemp("", "hub") // The path of a socket has to be short.
	fixture.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	h := &Hub{t: t, dir: dir, Bare: filepath.Join(dir, "shop.git"), Clone: filepath.Join(dir, "clone"),
		lists: map[string][]Object{}, logs: map[string]string{}, rights: map[string]string{}}

	fixture.Git(t, dir, "clone", "-q", "--bare", root, h.Bare)
	fixture.Git(t, dir, "clone", "-q", "-c", "user.name=Colleague", "-c", "user.email=colleague@example.com", h.Bare, h.Clone)
	fixture.Write(t, filepath.Join(dir, "ssh"), fmt.Sprintf(`
		if [ -e '%s' ]; then echo 'ssh: Could not resolve hostname github.com' >&2; exit 255; fi
		service=${2%%%% *}
		exec git "${service#git-}" '%s'`, h.offlineFile(), h.Bare))
	fixture.Git(t, root, "remote", "add", "origin", "git@github.com:me/shop.git")
	fixture.Git(t, root, "config", "core.sshCommand", "sh "+filepath.Join(dir, "ssh"))
	fixture.Git(t, root, "config", "ssh.variant", "simple")

	socket := filepath.Join(dir, "api")
	listener, err := net.Listen("unix", socket)
	fixture.Must(t, err)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: h}}
	server.Start()
	t.Cleanup(server.Close)
	fixture.Must(t, os.Symlink(rig.Tool(t, "gh"), filepath.Join(bin, "gh")))
	fixture.Write(t, filepath.Join(home, ".config/gh/config.yml"), "version: 1\ntelemetry: disabled\nhttp_unix_socket: "+socket+"\n")
	return h
}

func (h *Hub) offlineFile() string { return filepath.Join(h.dir, "offline") }

// SetGitOffline cuts git off from the hub, or lets it through again.
func (h *Hub) SetGitOffline(offline bool) {
	if offline {
		fixture.Write(h.t, h.offlineFile(), "")
		return
	}
	fixture.Must(h.t, os.Remove(h.offlineFile()))
}

func (h *Hub) locked(change func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	change()
}

// Add appends to a list, such as "issues" or "pulls/1/reviews". What has no id is given one.
func (h *Hub) Add(path string, items ...Object) {
	h.locked(func() {
		for _, item := range items {
			if item["id"] == nil {
				item["id"] = len(h.lists[path]) + 1
			}
			h.lists[path] = append(h.lists[path], item)
		}
	})
}

// Issue returns an open issue for the list "issues".
func Issue(number int, title, body, label string) Object {
	return Object{"number": number, "title": title, "body": body, "state": "open", "label": label,
		"html_url": fmt.Sprint("https://github.com/me/shop/issues/", number)}
}

// Comment returns a comment or a review by a member of the organisation.
func Comment(login, body string) Object {
	return Object{"body": body, "user": Object{"login": login, "type": "User"}, "author_association": "MEMBER"}
}

// Allow gives a user the permission admin, write or read. Any other user is unknown.
func (h *Hub) Allow(login, permission string) { h.locked(func() { h.rights[login] = permission }) }

// FailJob has a job of GitHub Actions fail on a commit, with a log.
func (h *Hub) FailJob(commit string, id int, name, log string) {
	h.locked(func() { h.logs[fmt.Sprint(id)] = log })
	h.Add("commits/"+commit+"/check-runs", Object{"id": id, "name": name, "conclusion": "failure", "app": Object{"slug": "github-actions"}})
}

// FailNext answers with an error the next request that begins like "POST pulls". With the status 0 the connection breaks.
func (h *Hub) FailNext(prefix string, status int, message string) {
	h.locked(func() { h.faults = append(h.faults, &fault{prefix: prefix, status: status, message: message}) })
}

// LoseNextAnswer carries out the next request that begins like "POST pulls", and then breaks the connection.
func (h *Hub) LoseNextAnswer(prefix string) {
	h.locked(func() { h.faults = append(h.faults, &fault{prefix: prefix, afterEffect: true}) })
}

// Requests returns all requests so far, each like "GET pulls/1".
func (h *Hub) Requests() (all []string) {
	h.locked(func() { all = slices.Clone(h.requests) })
	return all
}

// Pulls returns the pull requests. The first has the number 1.
func (h *Hub) Pulls() (all []Pull) {
	h.locked(func() {
		for _, pull := range h.pulls {
			all = append(all, *pull)
		}
	})
	return all
}

// Edit changes a pull request as a person would.
func (h *Hub) Edit(number int, change func(*Pull)) { h.locked(func() { change(h.pulls[number-1]) }) }

// Tip returns the commit of a branch.
func (h *Hub) Tip(branch string) string { return fixture.Git(h.t, h.Bare, "rev-parse", branch) }

func (h *Hub) checkOut(branch string) {
	fixture.Git(h.t, h.Clone, "fetch", "-q")
	fixture.Git(h.t, h.Clone, "checkout", "-q", "--detach", "origin/"+branch)
}

// Push has a colleague push a file to a branch, and returns the commit.
func (h *Hub) Push(branch, file, text string) string {
	h.checkOut(branch)
	fixture.Write(h.t, filepath.Join(h.Clone, file), text)
	fixture.Commit(h.t, h.Clone, "Change "+file)
	fixture.Git(h.t, h.Clone, "push", "-q", "origin", "HEAD:"+branch)
	return h.Tip(branch)
}

// Merge squashes a pull request onto its base and deletes its branch. It returns the new commit.
func (h *Hub) Merge(number int) string {
	h.mu.Lock()
	defer h.mu.Unlock()
	pull := h.pulls[number-1]
	pull.mergedHead = h.Tip(pull.Head)
	h.checkOut(pull.Base)
	fixture.Git(h.t, h.Clone, "merge", "-q", "--squash", pull.mergedHead)
	fixture.Commit(h.t, h.Clone, pull.Title)
	fixture.Git(h.t, h.Clone, "push", "-q", "origin", "HEAD:"+pull.Base, ":"+pull.Head)
	pull.Closed, pull.MergeCommit, pull.updated = true, h.Tip(pull.Base), time.Now()
	return pull.MergeCommit
}
