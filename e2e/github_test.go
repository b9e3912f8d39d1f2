package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"handoff/internal/rig"
)

// gitHub answers the real gh in place of GitHub. In every repository #7 is a pull request and any other number an issue.
type gitHub struct {
	mu     sync.Mutex
	labels map[string][]string // By OWNER/NAME#NUMBER.
}

type object = map[string]any

// withGitHub gives the crew the real gh, and has it talk to a gitHub through a socket.
func (c *crew) withGitHub() *gitHub {
	c.T.Helper()
	if err := os.Symlink(rig.Tool(c.T, "gh"), c.Bin+"/gh"); err != nil {
		c.T.Fatal(err)
	}
	socket, hub := c.Root+"/run/github", &gitHub{labels: map[string][]string{}}
	listener, err := net.Listen("unix", socket)
	if err != nil {
		c.T.Fatal(err)
	}
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: hub}}
	server.Start()
	c.T.Cleanup(server.Close)
	c.Write("~/.config/gh/config.yml", "version: 1\nhttp_unix_socket: "+socket+"\n")
	c.Setenv("GH_TOKEN", "made-up")
	c.Setenv("GH_TELEMETRY", "false")
	return hub
}

func (h *gitHub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Query     string
		Variables struct {
			Owner, Repo, Name string
			Number            int
			AfterItems        string
			Input             struct {
				LabelableID string
				LabelIDs    []string
			}
		}
	}
	_ = json.NewDecoder(r.Body).Decode(&request) // Only GraphQL matters; the rest gets an empty answer.
	h.mu.Lock()
	defer h.mu.Unlock()
	v, data := request.Variables, object{}
	answer := object{"data": data}
	repository := v.Owner + "/" + v.Repo + v.Name
	switch asks := func(name string) bool { return strings.Contains(request.Query, name) }; {
	case asks("IssueByNumber"):
		data["repository"] = object{"hasIssuesEnabled": true, "issue": h.issue(repository, v.Number)}
	case asks("RepositoryLabelList"):
		data["repository"] = object{"labels": object{"nodes": []object{{"id": "lane:one", "name": "lane:one"}}}}
	case asks("addLabelsToLabelable"):
		h.labels[v.Input.LabelableID] = append(h.labels[v.Input.LabelableID], v.Input.LabelIDs...)
	case asks("IssueSearch"):
		data["repository"], data["search"] = object{"hasIssuesEnabled": true}, object{"nodes": []object{}}
	case asks("RepositoryInfo"):
		data["repository"] = object{"name": v.Name, "nameWithOwner": repository, "owner": object{"login": v.Owner}}
	case asks("UserOrgOwner"):
		data["user"] = object{"id": "U", "login": "me"}
		answer["errors"] = []object{{"type": "NOT_FOUND", "path": []string{"organization"}, "message": "It is a user."}}
	case asks("projectV2"):
		data["user"] = object{"projectV2": object{"items": boardPage(v.AfterItems), "fields": object{"nodes": []object{titleField, statusField}}}}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(answer) // gh reports what it does not get.
}

func (h *gitHub) issue(repository string, number int) object {
	id, kind, path := fmt.Sprintf("%s#%d", repository, number), "Issue", "issues"
	if number == 7 {
		kind, path = "PullRequest", "pull"
	}
	labels := []object{}
	for _, name := range h.labels[id] {
		labels = append(labels, object{"id": name, "name": name})
	}
	return object{"__typename": kind, "id": id, "number": number, "title": "About " + id, "labels": object{"nodes": labels},
		"url": fmt.Sprintf("https://github.com/%s/%s/%d", repository, path, number)}
}

var (
	titleField  = object{"__typename": "ProjectV2Field", "id": "title", "name": "Title"}
	statusField = object{"__typename": "ProjectV2SingleSelectField", "id": "status", "name": "Status"}
)

// boardPage has a hundred items of another repository on the first page, and one of ours on the second.
func boardPage(after string) object {
	repository, count := "me/blog", 100
	if after != "" {
		repository, count = "me/shop", 1
	}
	status := object{"__typename": "ProjectV2ItemFieldSingleSelectValue", "name": "In Progress", "field": statusField}
	title := object{"__typename": "ProjectV2ItemFieldTextValue", "text": "Work in " + repository, "field": titleField}
	var items []object
	for n := range count {
		items = append(items, object{"id": fmt.Sprint(repository, n), "fieldValues": object{"nodes": []object{title, status}},
			"content": object{"__typename": "Issue", "number": n + 1, "repository": object{"nameWithOwner": repository}}})
	}
	return object{"totalCount": 101, "nodes": items, "pageInfo": object{"hasNextPage": after == "", "endCursor": "second"}}
}

func (h *gitHub) labelled() (issues []string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for issue := range h.labels {
		issues = append(issues, issue)
	}
	slices.Sort(issues)
	return issues
}

func TestClaimInAFork(t *testing.T) {
	c := newCrew(t)
	hub := c.withGitHub()
	c.Git("remote", "add", "origin", "https://github.com/me/shop.git")
	c.Git("remote", "add", "upstream", "https://github.com/them/shop.git")
	c.Handoff("lane", "add", "one").OK()
	claim := func(issue string) rig.Result { return c.Handoff("lane", "claim", "one", issue, "--no-assignee") }

	c.mentions(claim("1").OK(), "#1 of github.com/me/shop")
	c.mentions(claim("https://github.com/me/shop/issues/2").OK(), "#2 of github.com/me/shop")
	c.mentions(claim("https://github.com/them/shop/issues/3").OK(), "#3 of github.com/them/shop")
	c.mentions(claim("https://github.com/else/blog/issues/4").Exits(1).Stderr, "not an issue of this repository")
	c.mentions(claim("https://github.com/else/blog/issues/7").Exits(1).Stderr, "not an issue of this repository")
	c.mentions(claim("7").Exits(1).Stderr, "is a pull request")
	c.Git("config", "remote.upstream.gh-resolved", "base") // As `gh repo set-default` writes it.
	c.mentions(claim("5").OK(), "#5 of github.com/them/shop")

	if got, want := hub.labelled(), []string{"me/shop#1", "me/shop#2", "them/shop#3", "them/shop#5"}; !slices.Equal(got, want) {
		t.Errorf("labelled %v, want %v", got, want)
	}
}

func TestBoardOfSeveralRepositories(t *testing.T) {
	c := newCrew(t)
	c.withGitHub()
	c.Git("remote", "add", "origin", "https://github.com/me/shop.git")
	c.Setenv("HANDOFF_PROJECT_NUM", "3")
	next := c.next("Go on")
	if !strings.Contains(next.Text, "#1 Work in me/shop") || strings.Contains(next.Text, "me/blog") {
		t.Errorf("remarks %q, document:\n%s", next.Remarks, next.Text)
	}
}
