package orchestrate

import (
	"cmp"
	"context"

	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
	"handoff/internal/platform/proc"
)

// CheckOptions are the arguments of Mercury's lane-assertion.sh.
type CheckOptions struct {
	// Lane, if it is not nil, is a lane's name or its marker, and no other marker is looked for.
	Lane *string
	// Marker is a text whose first word may be a marker.
	Marker string
	// ReadPrompt, if set, is the last source of a marker. It is called only if no other has one.
	ReadPrompt func() string
	// LanesFile and MemoryDir say where LANES.md is, if not in one of its usual places.
	LanesFile, MemoryDir string
	// Root is a folder of the repository, Dir is the directory to check, and Branch is the branch to check.
	// By default all three are the caller's.
	Root, Dir, Branch string
	Local             Local
}

// Check asserts that a marker's lane, a directory and a branch belong together. A mismatch is a result, and no error.
func Check(ctx context.Context, r *delivery.Request, opts CheckOptions) (lane.CheckResult, error) {
	if r.Env.Get(lane.CheckDisabledVar) == "1" {
		return lane.CheckResult{Verdict: lane.VerdictDisabled}, nil
	}
	opts.Dir = cmp.Or(opts.Dir, r.Dir)
	repo, err := openForCheck(ctx, r, opts)
	if err != nil {
		return lane.CheckResult{}, err
	}
	opts.Local.warn(repo.LanesFile.Problems)
	return repo.Check(opts.laneName(r.Env), opts.Dir, opts.Branch), nil
}

// openForCheck also serves a directory outside any repository, if there is a LANES.md to check it against.
func openForCheck(ctx context.Context, r *delivery.Request, opts CheckOptions) (*lane.Repo, error) {
	dir := cmp.Or(opts.Root, opts.Dir)
	if _, inGit := git.Find(dir); !inGit && opts.Root == "" {
		dir = r.Dir
	}
	repo, openErr := lane.Open(ctx, r.Home, dir)
	if openErr != nil {
		repo = &lane.Repo{Root: files.Real(dir)}
	}
	var err error
	if repo.LanesFile, err = lane.FindLanesFile(r.Env, repo.Root, opts.LanesFile, opts.MemoryDir); err != nil {
		return nil, err
	}
	if openErr != nil && repo.LanesFile.Path == "" {
		return nil, openErr
	}
	return repo, nil
}

// laneName returns the lane of the first source that has a marker, or "".
func (opts CheckOptions) laneName(env proc.Env) string {
	if opts.Lane != nil {
		return cmp.Or(lane.Marker(*opts.Lane), lane.Marker("[LANE="+*opts.Lane+"]"))
	}
	for _, text := range []string{opts.Marker, env.Get("MERCURY_LANE_MARKER"), env.Get("BOOTSTRAP_PROMPT")} {
		if name := lane.Marker(text); name != "" {
			return name
		}
	}
	if opts.ReadPrompt == nil {
		return ""
	}
	return lane.Marker(opts.ReadPrompt())
}
