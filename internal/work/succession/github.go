package succession

import (
	"cmp"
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

// githubTime is all that a handoff waits for GitHub.
const githubTime = 5 * time.Second

// mostBoardItems is as many as GitHub lets a board hold.
const mostBoardItems = "50000"

type issue struct {
	Number int
	Title  string
	Labels []struct{ Name string }
}

func (i issue) labelled(word string) bool {
	return slices.ContainsFunc(i.Labels, func(l struct{ Name string }) bool { return strings.Contains(strings.ToLower(l.Name), word) })
}

type boardItem struct {
	Title, Status string
	Content       struct {
		Number     int
		Repository string // OWNER/NAME; a draft has none
	}
}

// backlog is the work that GitHub knows of.
type backlog struct {
	p0, p1 []issue
	board  []boardItem
}

// fetchBacklog returns what it could get, and the first failure.
func fetchBacklog(ctx context.Context, dir, board string) (b backlog, err error) {
	ctx, cancel := context.WithTimeout(ctx, githubTime)
	defer cancel()
	var work sync.WaitGroup
	var errs [3]error
	for i, into := range []*[]issue{&b.p0, &b.p1} {
		work.Go(func() {
			errs[i] = github.JSON(ctx, dir, into, "issue", "list", "--label", fmt.Sprintf("P%d", i), "--state", "open", "--limit", "20", "--json", "number,title,labels")
		})
	}
	if board != "" {
		b.board, errs[2] = fetchBoard(ctx, dir, board)
	}
	work.Wait()
	return b, cmp.Or(errs[:]...)
}

// hasRemote tells a project that may be on GitHub from one whose owner does not miss it.
func hasRemote(ctx context.Context, dir string) bool {
	names, _ := git.Repo{Dir: dir}.Run(ctx, "remote")
	return names != ""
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
	err := github.JSON(ctx, dir, &board, "project", "item-list", number, "--owner", repository.Owner.Login, "--limit", mostBoardItems, "--format", "json")
	// A board spans repositories, and another one's number means something else here.
	return slices.DeleteFunc(board.Items, func(item boardItem) bool {
		return item.Content.Repository != "" && !strings.EqualFold(item.Content.Repository, repository.NameWithOwner)
	}), err
}

// candidates lists blocked P1 bugs, board items in progress, P0 issues, the plan's next item, and then the other P1 issues.
func (b backlog) candidates(planned string) (all []string) {
	seen := map[int]bool{}
	add := func(number int, title, why string) {
		switch {
		case number == 0:
			all = append(all, fmt.Sprintf("%s (%s)", brief.CleanLine(title), why))
		case !seen[number]:
			all, seen[number] = append(all, fmt.Sprintf("#%d %s (%s)", number, brief.CleanLine(title), why)), true
		}
	}
	for _, i := range b.p1 {
		if i.labelled("bug") && i.labelled("block") {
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
