package hub

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

// ServeHTTP answers as GitHub's REST API does, and the two GraphQL queries with which gh views a repository and an issue.
func (h *Hub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h.mu.Lock()
	defer h.mu.Unlock()
	path := strings.TrimPrefix(strings.TrimPrefix(r.URL.Path, "/repos/me/shop"), "/")
	request := r.Method + " " + path
	h.requests = append(h.requests, request)
	if r.Header.Get("Authorization") != "token "+Token {
		refuse(w, http.StatusUnauthorized, "Bad credentials")
		return
	}
	at := slices.IndexFunc(h.faults, func(f *fault) bool { return strings.HasPrefix(request, f.prefix) })
	if at < 0 {
		h.route(w, r, path)
		return
	}
	f := h.faults[at]
	h.faults = slices.Delete(h.faults, at, at+1)
	if f.afterEffect {
		h.route(httptest.NewRecorder(), r, path)
	}
	if f.status == 0 {
		panic(http.ErrAbortHandler)
	}
	refuse(w, f.status, f.message)
}

func answer(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // gh reports what it does not get.
}

func refuse(w http.ResponseWriter, status int, message string) {
	answer(w, status, Object{"message": message})
}

func invalid(w http.ResponseWriter, reason string) {
	answer(w, http.StatusUnprocessableEntity, Object{"message": "Validation Failed", "errors": []Object{{"code": "custom", "message": reason}}})
}

func (h *Hub) route(w http.ResponseWriter, r *http.Request, path string) {
	parts := strings.Split(path, "/")
	switch {
	case path == "graphql":
		h.graphQL(w, r)
	case path == "issues":
		lacksLabel := func(issue Object) bool {
			return issue["label"] != r.FormValue("labels") || issue["state"] != r.FormValue("state")
		}
		answer(w, http.StatusOK, page(w, r, slices.DeleteFunc(slices.Clone(h.lists[path]), lacksLabel)))
	case path == "pulls" && r.Method == http.MethodPost:
		h.open(w, r)
	case path == "pulls":
		h.listPulls(w, r)
	case parts[0] == "pulls" && len(parts) == 2:
		number, _ := strconv.Atoi(parts[1])
		h.viewOrChange(w, r, number)
	case parts[0] == "collaborators" && h.rights[parts[1]] != "":
		answer(w, http.StatusOK, Object{"permission": h.rights[parts[1]]})
	case parts[0] == "actions" && h.logs[parts[2]] != "":
		w.Header().Set("Content-Type", "text/plain")
		fmt.Fprint(w, h.logs[parts[2]])
	case strings.HasSuffix(path, "/check-runs"):
		answer(w, http.StatusOK, Object{"check_runs": page(w, r, h.lists[path])})
	case strings.HasSuffix(path, "/status"):
		answer(w, http.StatusOK, Object{"statuses": page(w, r, h.lists[path])})
	case strings.HasSuffix(path, "/comments"), strings.HasSuffix(path, "/reviews"):
		answer(w, http.StatusOK, page(w, r, h.lists[path]))
	default:
		refuse(w, http.StatusNotFound, "Not Found")
	}
}

// page returns the page that is asked for, and links the next.
func page(w http.ResponseWriter, r *http.Request, all []Object) []Object {
	query := r.URL.Query()
	size, _ := strconv.Atoi(cmp.Or(query.Get("per_page"), "30"))
	number, _ := strconv.Atoi(cmp.Or(query.Get("page"), "1"))
	size = min(size, 100)
	if number*size < len(all) {
		query.Set("page", strconv.Itoa(number+1))
		w.Header().Set("Link", fmt.Sprintf(`<https://api.github.com%s?%s>; rel="next"`, r.URL.Path, query.Encode()))
	}
	return append([]Object{}, all[min((number-1)*size, len(all)):min(number*size, len(all))]...)
}

func (h *Hub) graphQL(w http.ResponseWriter, r *http.Request) {
	var request struct{ Variables struct{ Number int } }
	_ = json.NewDecoder(r.Body).Decode(&request) // Without a number, the repository is meant.
	if request.Variables.Number == 0 {
		answer(w, http.StatusOK, Object{"data": Object{"repository": Object{"url": "https://github.com/me/shop"}}})
		return
	}
	for _, issue := range h.lists["issues"] {
		if issue["number"] == request.Variables.Number {
			view := Object{"__typename": "Issue", "title": issue["title"], "body": issue["body"], "url": issue["html_url"],
				"state": strings.ToUpper(fmt.Sprint(issue["state"]))}
			answer(w, http.StatusOK, Object{"data": Object{"repository": Object{"hasIssuesEnabled": true, "issue": view}}})
			return
		}
	}
	missing := fmt.Sprintf("Could not resolve to an issue or pull request with the number of %d.", request.Variables.Number)
	answer(w, http.StatusOK, Object{"data": Object{"repository": Object{"hasIssuesEnabled": true, "issue": nil}},
		"errors": []Object{{"type": "NOT_FOUND", "path": []string{"repository", "issue"}, "message": missing}}})
}

// git reports false if git fails. It runs in a request's goroutine, which must not end the test.
func (h *Hub) git(args ...string) (string, bool) {
	out, err := exec.Command("git", append([]string{"-C", h.Bare}, args...)...).Output()
	return strings.TrimSpace(string(out)), err == nil
}

func (h *Hub) open(w http.ResponseWriter, r *http.Request) {
	pull := &Pull{updated: time.Now()}
	_ = json.NewDecoder(r.Body).Decode(pull) // What is missing is refused below.
	pull.Head = strings.TrimPrefix(pull.Head, "me:")
	_, hasBranches := h.git("rev-parse", "refs/heads/"+pull.Head, "refs/heads/"+pull.Base, "--")
	switch {
	case !hasBranches:
		invalid(w, "head or base is invalid")
	case pull.Title == "" || len([]rune(pull.Title)) > 256 || len([]rune(pull.Body)) > 65536:
		invalid(w, "title or body is too long")
	case slices.ContainsFunc(h.pulls, func(p *Pull) bool { return p.Head == pull.Head && !p.Closed }):
		invalid(w, "A pull request already exists for me:"+pull.Head)
	default:
		h.pulls = append(h.pulls, pull)
		answer(w, http.StatusCreated, h.view(len(h.pulls)))
	}
}

func (h *Hub) listPulls(w http.ResponseWriter, r *http.Request) {
	var found []Object
	for i, pull := range slices.Backward(h.pulls) {
		isShown := !pull.Closed || r.FormValue("state") == "all"
		if isShown && "me:"+pull.Head == r.FormValue("head") {
			found = append(found, h.view(i+1))
		}
	}
	answer(w, http.StatusOK, page(w, r, found))
}

func (h *Hub) viewOrChange(w http.ResponseWriter, r *http.Request, number int) {
	if number < 1 || number > len(h.pulls) {
		refuse(w, http.StatusNotFound, "Not Found")
		return
	}
	pull := h.pulls[number-1]
	if r.Method == http.MethodPatch {
		var change struct{ State, Body string }
		_ = json.NewDecoder(r.Body).Decode(&change) // An empty change is none.
		pull.Body, pull.Closed = cmp.Or(change.Body, pull.Body), pull.Closed && change.State != "open"
	}
	view := h.view(number)
	view["comments"] = len(h.lists[fmt.Sprintf("issues/%d/comments", number)])
	view["review_comments"] = len(h.lists[fmt.Sprintf("pulls/%d/comments", number)])
	view["mergeable_state"] = "clean"
	if h.conflicts(pull) {
		view["mergeable_state"] = "dirty"
	}
	answer(w, http.StatusOK, view)
}

// conflicts uses the form of merge-tree that the oldest git has too.
func (h *Hub) conflicts(pull *Pull) bool {
	base, _ := h.git("merge-base", pull.Base, pull.Head)
	merged, _ := h.git("merge-tree", base, pull.Base, pull.Head)
	return strings.Contains(merged, "+<<<<<<<")
}

func (h *Hub) view(number int) Object {
	pull := h.pulls[number-1]
	head, _ := h.git("rev-parse", "--verify", "--quiet", pull.Head)
	view := Object{"number": number, "html_url": fmt.Sprint("https://github.com/me/shop/pull/", number), "state": "open", "body": pull.Body,
		"head": Object{"ref": pull.Head, "sha": cmp.Or(pull.mergedHead, head)}, "base": Object{"ref": pull.Base},
		"updated_at": pull.updated, "merged_at": nil, "merge_commit_sha": cmp.Or(pull.MergeCommit, strings.Repeat("7", 40))}
	if pull.Closed {
		view["state"] = "closed"
	}
	if pull.MergeCommit != "" {
		view["merged_at"] = pull.updated
	}
	return view
}
