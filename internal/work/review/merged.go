package review

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/core/team"
	"handoff/internal/platform/git"
	"handoff/internal/storage/home"
)

// move is an entry of a reflog.
type move struct {
	to, how string
	at      int64 // in Unix seconds
}

// movesOf returns a ref's latest moves, the newest first.
func movesOf(ctx context.Context, repo git.Repo, ref string) ([]move, error) {
	log, err := repo.Run(ctx, "log", "--walk-reflogs", "-1000", "--no-show-signature", "--date=unix", "--format=%H %gd %gs", ref, "--")
	return readMoves(log), err
}

func readMoves(log string) (moves []move) {
	for line := range strings.Lines(log) {
		to, rest, _ := strings.Cut(line, " ")
		name, how, _ := strings.Cut(rest, "} ")
		at, _ := strconv.ParseInt(name[strings.LastIndexByte(name, '{')+1:], 10, 64)
		moves = append(moves, move{to, how, at})
	}
	return moves
}

func (m move) by(commands ...string) bool {
	return slices.ContainsFunc(commands, func(command string) bool { return strings.HasPrefix(m.how, command) })
}

// commits reports whether the move made the commit that it went to.
func (m move) commits() bool {
	command, _, _ := strings.Cut(m.how, ": ")
	replays := slices.ContainsFunc([]string{"(pick)", "(reword)", "(edit)", "(squash)", "(fixup)", "(continue)"},
		func(step string) bool { return strings.HasSuffix(command, step) })
	return replays || m.by("commit", "cherry-pick", "revert", "am:")
}

func (m move) pulls() bool {
	return m.by("pull", "merge origin/", "merge upstream/", "merge refs/remotes/", "merge FETCH_HEAD", "merge @{u")
}

// mergedSince reports whether the implementer has brought the integration branch work that is not approved.
func mergedSince(ctx context.Context, o *delivery.Service, a *team.Agent, w watch, since int64) (merged bool, err error) {
	if merged = w.pulled >= since; !merged {
		merged, err = moved(ctx, o.Home, git.Repo{Dir: delivery.LaneDir(a)}, since/1000, w.merging >= since)
	}
	if !merged || err != nil {
		return false, err
	}
	last, err := latest(o.DB, "scope = ? AND author = ?", a.Scope, a.Name)
	return last == nil || last.verdict != Approve || edited(ctx, o.Home, last), err
}

// moved reports whether the integration branch has taken a merge of repo's since a time. After a command that is seen
// to merge, any move counts. A script shows no command, so then the move must bring a commit that was made in repo.
func moved(ctx context.Context, h home.Home, repo git.Repo, since int64, seen bool) (bool, error) {
	moves := integrationMoves(ctx, h, repo)
	for i, m := range moves {
		switch {
		case m.at < since || m.at > horizon()/1000 || m.pulls():
		case seen:
			return true, nil
		case i+1 < len(moves) && m.by("merge", "commit (merge)", "branch", "push", "fetch"):
			if own, err := bringsOwn(ctx, repo, moves[i+1].to+".."+m.to); own || err != nil {
				return own, err
			}
		}
	}
	return false, nil
}

// integrationAt is "" where there is no such branch, as in a folder without git.
func integrationAt(ctx context.Context, h home.Home, dir string) string {
	set, err := lane.Open(ctx, h, dir)
	if err != nil {
		return ""
	}
	branch, _ := set.Integration(ctx)
	return branch.Name
}

// integrationMoves is empty where there is no integration branch. Nothing can be merged there.
func integrationMoves(ctx context.Context, h home.Home, repo git.Repo) (moves []move) {
	if branch := integrationAt(ctx, h, repo.Dir); branch != "" {
		moves, _ = movesOf(ctx, repo, "refs/heads/"+branch)
	}
	return moves
}

// bringsOwn reports whether a range holds a commit that was made in this worktree.
func bringsOwn(ctx context.Context, repo git.Repo, span string) (bool, error) {
	brought, err := repo.Run(ctx, "rev-list", span, "--")
	if err != nil {
		return false, err
	}
	made, err := movesOf(ctx, repo, "HEAD")
	return slices.ContainsFunc(made, func(m move) bool {
		return m.commits() && strings.Contains(brought, m.to)
	}), err
}
