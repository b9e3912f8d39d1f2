package succession

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"handoff/internal/brief"
	"handoff/internal/platform/git"
	"handoff/internal/platform/github"
)

// githubTime is how long a handoff waits for GitHub in all.
const githubTime = 5 * time.Second

// mostBoardItems is as many as GitHub lets a board hold.
const mostBoardItems = "50000"

type issue struct {
	Number int
	Title  string
	Labels []label
}

type label struct{ Name string }

func (i issue) hasLabelWith(word string) bool {
	return slices.ContainsFunc(i.Labels, func(l label) bool { return strings.Contains(strings.ToLower(l.Name), word) })
}

type boardItem struct {
	Title, Status string
	Content       struct {
		Number     int
		Repository string // It is OWNER/NAME, or empty for a draft.
	}
}

// backlog is the work that GitHub knows of.
type backlog struct {
	p0, p1 []issue
	board  []boardItem
}

// fetchBacklog returns what it could get, and the first failure.
func fetchBacklog(ctx context.Context, dir, board string) (backlog, error) {
	ctx, cancel := context.WithTimeout(ctx, githubTime)
	defer cancel()
	var b backlog
	var work sync.WaitGroup
	var p0Err, p1Err, boardErr error
	work.Go(func() { b.p0, p0Err = fetchIssues(ctx, dir, "P0") })
	work.Go(func() { b.p1, p1Err = fetchIssues(ctx, dir, "P1") })
	if board != "" {
		b.board, boardErr = fetchBoard(ctx, dir, board)
	}
	work.Wait()
	for _, err := range []error{p0Err, p1Err, boardErr} {
		if err != nil {
			return b, err
		}
	}
	return b, nil
}

func fetchIssues(ctx context.Context, dir, label string) ([]issue, error) {
	var issues []issue
	err := github.JSON(ctx, dir, &issues,
		"issue", "list", "--label", label, "--state", "open", "--limit", "20", "--json", "number,title,labels")
	return issues, err
}

// missesGitHub reports whether a failure of gh is worth a remark, which it is if the user has a board or the project has a remote.
func missesGitHub(ctx context.Context, dir, board string) bool {
	if board != "" {
		return true
	}
	remotes, _ := git.Repo{Dir: dir}.Run(ctx, "remote")
	return remotes != ""
}

func fetchBoard(ctx context.Context, dir, number string) ([]boardItem, error) {
	if strings.Trim(number, "0123456789") != "" {
		return nil, fmt.Errorf("HANDOFF_PROJECT_NUM is %q, and not a number", number)
	}
	var repository struct {
		Owner         struct{ Login string }
		NameWithOwner string
	}
	if err := github.JSON(ctx, dir, &repository, "repo", "view", "--json", "owner,nameWithOwner"); err != nil {
		return nil, err
	}
	var board struct{ Items []boardItem }
	err := github.JSON(ctx, dir, &board,
		"project", "item-list", number, "--owner", repository.Owner.Login, "--limit", mostBoardItems, "--format", "json")
	// A board spans repositories, and another one's number means something else here.
	return slices.DeleteFunc(board.Items, func(item boardItem) bool {
		return item.Content.Repository != "" && !strings.EqualFold(item.Content.Repository, repository.NameWithOwner)
	}), err
}

// candidates lists blocked P1 bugs, board items in progress, P0 issues, the plan's next item, and then the other P1 issues.
func (b backlog) candidates(planned string) []string {
	var all []string
	seen := map[int]bool{}
	add := func(number int, title, why string) {
		switch {
		case number == 0:
			all = append(all, fmt.Sprintf("%s (%s)", brief.CleanLine(title), why))
		case !seen[number]:
			seen[number] = true
			all = append(all, fmt.Sprintf("#%d %s (%s)", number, brief.CleanLine(title), why))
		}
	}
	for _, i := range b.p1 {
		if i.hasLabelWith("bug") && i.hasLabelWith("block") {
			add(i.Number, i.Title, "blocked P1 bug")
		}
	}
	for _, item := range b.board {
		if strings.EqualFold(item.Status, "In Progress") {
			add(item.Content.Number, item.Title, "in progress on the board")
		}
	}
	// The board's order says which P0 is at the top.
	for _, item := range b.board {
		if slices.ContainsFunc(b.p0, func(i issue) bool { return i.Number == item.Content.Number }) {
			add(item.Content.Number, item.Title, "P0")
		}
	}
	for _, i := range b.p0 {
		add(i.Number, i.Title, "P0")
	}
	if planned != "" {
		all = append(all, planned)
	}
	for _, i := range b.p1 {
		add(i.Number, i.Title, "P1")
	}
	return all
}
