package github

import (
	"context"
	"fmt"
	"net/url"
	"slices"
)

// CommentKind says where on a pull request something was written. Each kind has ids of its own.
type CommentKind string

// The kinds of comment.
const (
	Review       CommentKind = "review"
	LineComment  CommentKind = "review comment"
	Conversation CommentKind = "comment"
)

// User is the author of a comment. One whose account is gone has no login.
type User struct {
	Login string `json:"login"`
	Type  string `json:"type"`
}

// Comment is a review, a comment on a line, or a comment in the conversation.
type Comment struct {
	Kind        CommentKind `json:"-"`
	ID          int64       `json:"id"`
	Body        string      `json:"body"`
	User        User        `json:"user"`
	Association string      `json:"author_association"`

	// State is a review's.
	State string `json:"state"`
	// These are a line comment's. Line is 0 if the code has changed since, or the comment is on a whole file.
	Review int64  `json:"pull_request_review_id"`
	Path   string `json:"path"`
	Line   int    `json:"line"`
}

// AsksForChanges reports whether the comment is a review that blocks the merge.
func (c Comment) AsksForChanges() bool { return c.State == "CHANGES_REQUESTED" }

// Comments lists what has been said on a pull request that PullAt gave. It leaves out dismissed reviews, and those
// that the user is still writing, which GitHub shows to their own token.
func (r Repository) Comments(ctx context.Context, pull Pull) ([]Comment, error) {
	var all []Comment
	for _, list := range []struct {
		kind    CommentKind
		path    string
		isEmpty bool
	}{
		// Line comments are read before reviews, so that the review of each is known.
		{LineComment, "pulls/%d/comments", pull.ReviewComments == 0},
		{Review, "pulls/%d/reviews", false},
		{Conversation, "issues/%d/comments", pull.Comments == 0},
	} {
		if list.isEmpty {
			continue
		}
		found, err := pages[[]Comment](ctx, r, fmt.Sprintf(list.path, pull.Number)+"?per_page=100")
		if err != nil {
			return nil, err
		}
		for _, c := range slices.Concat(found...) {
			c.Kind = list.kind
			all = append(all, c)
		}
	}
	pending := map[int64]bool{}
	for _, c := range all {
		if c.State == "PENDING" {
			pending[c.ID] = true
		}
	}
	return slices.DeleteFunc(all, func(c Comment) bool {
		return c.State == "PENDING" || c.State == "DISMISSED" || pending[c.Review]
	}), nil
}

// IsByWriter reports whether a comment is by a person who may write to the repository.
// A member of its organisation, or a collaborator, may well have no such right, so GitHub is asked.
func (r Repository) IsByWriter(ctx context.Context, c Comment) (bool, error) {
	if c.User.Login == "" || c.User.Type == "Bot" {
		return false, nil
	}
	if c.Association == "OWNER" {
		return true, nil
	}
	var answer struct{ Permission string } // The role "maintain" is given as "write", and "triage" as "read".
	err := r.get(ctx, "collaborators/"+url.PathEscape(c.User.Login)+"/permission", &answer)
	if trouble := TroubleOf(err); trouble == NotFound || trouble == Forbidden {
		return false, nil
	}
	return answer.Permission == "admin" || answer.Permission == "write", err
}
