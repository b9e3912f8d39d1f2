package lane

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"hash"
	"io"
	"slices"
	"strings"
)

// ownCommit is a commit that the integration branch lacks.
type ownCommit struct {
	id      string
	parents []string
	title   string
}

func (c ownCommit) isMerge() bool { return len(c.parents) > 1 }

// commitsOnlyIn lists the commits of tips that base lacks, oldest first.
func (g gitRunner) commitsOnlyIn(ctx context.Context, base string, tips ...string) ([]ownCommit, error) {
	log := []string{"log", "-z", "--no-show-signature", "--reverse", "--topo-order", "--format=%H %P%n%h %s", "^" + base}
	rows, err := g.paths(ctx, slices.Concat(log, tips, []string{"--"})...)
	if err != nil {
		return nil, err
	}
	var commits []ownCommit
	for _, row := range rows {
		line, title, _ := strings.Cut(row, "\n")
		ids := strings.Fields(line)
		commits = append(commits, ownCommit{id: ids[0], parents: ids[1:], title: title})
	}
	return commits, nil
}

// longestRun bounds the search for a squashed run of commits, which costs one diff for each commit.
const longestRun = 50

// notLanded returns those of a lane's commits whose changes base has in no form: not squashed, rebased or cherry-picked.
// Changes are compared exactly, white space included.
func (g gitRunner) notLanded(ctx context.Context, own []ownCommit, base string) ([]ownCommit, error) {
	if len(own) == 0 || len(own[0].parents) == 0 {
		return own, nil
	}
	fork, head := own[0].parents[0], own[len(own)-1].id
	if fork == base {
		return own, nil
	}
	touched, err := g.paths(ctx, "log", "-z", "--no-show-signature", "--format=", "--name-only", "--no-renames", "--cc", base+".."+head, "--")
	if err != nil || len(touched) == 0 {
		return own, err
	}
	// These are the changes that base has made to those files since the lane began.
	limits := "--\n" + strings.Join(touched, "\n") + "\n"
	theirs, err := g.fingerprints(ctx, limits, "--literal-pathspecs", "log", "--stdin", "--no-merges", "--full-history",
		"--no-show-signature", "--no-follow", "--format=%x00", fork+".."+base)
	if err != nil || len(theirs) == 0 {
		return own, err
	}
	waiting, err := g.afterLandedRuns(ctx, own, slices.Clone(theirs))
	if err != nil {
		return own, err
	}
	partly := len(waiting) < len(own) && !slices.ContainsFunc(waiting, ownCommit.isMerge)
	if partly {
		return waiting, nil
	}
	whole, err := g.landedAsAWhole(ctx, fork, head, base, touched, theirs)
	if whole {
		return nil, err
	}
	return waiting, err
}

// afterLandedRuns drops the oldest commits for as long as one of them, or a run of them, equals one of the changes in theirs.
func (g gitRunner) afterLandedRuns(ctx context.Context, own []ownCommit, theirs []string) ([]ownCommit, error) {
	last := 0 // The run that is tried is own[0] to own[last].
	for last < min(len(own), longestRun) && len(own[last].parents) == 1 {
		change, err := g.fingerprints(ctx, "", "diff", own[0].parents[0], own[last].id)
		if err != nil {
			return nil, err
		}
		at := slices.IndexFunc(theirs, func(other string) bool { return slices.Contains(change, other) })
		if at < 0 {
			last++
			continue
		}
		own, last = own[last+1:], 0
		theirs = slices.Delete(theirs, at, at+1) // Each change counts once.
	}
	return own, nil
}

// landedAsAWhole compares all of the lane's work at once, which also suits a lane that has merged base.
func (g gitRunner) landedAsAWhole(ctx context.Context, fork, head, base string, touched, theirs []string) (bool, error) {
	shared, err := g.MergeBase(ctx, base, head)
	if err != nil || shared == "" {
		return false, err
	}
	change, err := g.fingerprints(ctx, "", "diff", shared, head)
	if err != nil {
		return false, err
	}
	if len(change) == 0 {
		return shared != fork, nil // The lane was synced after its work had landed.
	}
	if slices.Contains(theirs, change[0]) {
		return true, nil
	}
	differ, err := g.paths(ctx, "diff", "--name-only", "-z", "--no-renames", "--ignore-submodules=none", head, base, "--")
	if err != nil {
		return false, err
	}
	return len(within(differ, setOf(touched))) == 0, nil
}

// fingerprints runs a diff, or a log whose commits each begin with NUL, and returns a digest of each patch that is not empty.
func (g gitRunner) fingerprints(ctx context.Context, input string, args ...string) ([]string, error) {
	exact := []string{"--patch", "--unified=0", "--full-index", "--no-renames", "--no-ext-diff", "--no-textconv", "--no-color",
		"--submodule=short", "--ignore-submodules=none"}
	patches, out := io.Pipe()
	go func() {
		_ = out.CloseWithError(g.pipe(ctx, strings.NewReader(input), out, slices.Concat(args, exact)...))
	}()
	return digestPatches(patches)
}

// digestPatches returns a digest of each patch. It leaves out line numbers and the files' ids,
// which differ once another change has come in between.
func digestPatches(patches io.Reader) ([]string, error) {
	var (
		digests []string
		sum     hash.Hash // It is nil until the current patch has content.
		ids     string
	)
	endPatch := func() {
		if sum != nil {
			digests, sum = append(digests, string(sum.Sum(nil))), nil
		}
	}
	lines := bufio.NewReader(patches)
	for {
		line, err := lines.ReadString('\n')
		switch {
		case strings.HasPrefix(line, "\x00"):
			endPatch()
		case strings.HasPrefix(line, "index "):
			ids = line
		case strings.HasPrefix(line, "@@"), strings.TrimSpace(line) == "":
		default:
			if sum == nil {
				sum = sha256.New()
			}
			// The ids are all that a patch says about a binary file.
			if strings.HasPrefix(line, "Binary files ") {
				line = ids
			}
			sum.Write([]byte(line))
		}
		if errors.Is(err, io.EOF) {
			endPatch()
			return digests, nil
		}
		if err != nil {
			return nil, err
		}
	}
}
