package lane

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"handoff/internal/platform/files"
)

// ownedBranchPrefix starts the branch of a lane that is made for an owner.
const ownedBranchPrefix = "handoff/"

// OwnedSpec is a lane that is made for one owner, such as a task, and goes when that ends.
type OwnedSpec struct {
	// Owner is an id that never changes.
	Owner string
	// Name is the wanted name. If anything has taken it, the lane gets another.
	Name string
	// Former is the name that the owner's lane had before, if any. The work that was kept of it is taken up again.
	Former string
	Start  Start
}

// Start is where an owned lane begins.
type Start struct {
	Commit string `json:"commit"`
	// Conflicts are the files in which Commit has conflict markers. See Join.
	Conflicts []string `json:"conflicts,omitempty"`
}

// ownership says whose a lane's name and branch are. It is written before the lane is made, and lasts as long as the branch,
// so that a branch of the same name that somebody else made is never taken for the owner's.
type ownership struct {
	Owner  string `json:"owner"`
	Branch string `json:"branch"`
	Start  Start  `json:"start"`
	// Unfinished is a commit of what was uncommitted when the lane was closed.
	Unfinished string `json:"unfinished,omitempty"`
}

func (r *Repo) ownershipFile(name string) string {
	return filepath.Join(r.commonDir, "handoff-owners", strings.ToLower(name))
}

// ownershipOf returns the record that a name is this owner's, and whether there is one.
func (r *Repo) ownershipOf(owner, name string) (ownership, bool) {
	var d ownership
	if checkName(name) != nil || !readJSON(r.ownershipFile(name), &d) || d.Owner != owner {
		return ownership{}, false
	}
	return d, true
}

func (r *Repo) saveOwnership(name string, d ownership) error {
	if err := os.MkdirAll(filepath.Dir(r.ownershipFile(name)), 0o755); err != nil {
		return diskError(err, "cannot note whose the lane %s is", name)
	}
	return diskError(writeJSON(files.Write, r.ownershipFile(name), d, 0o644), "cannot note whose the lane %s is", name)
}

// Owned returns the owner's lane.
func (r *Repo) Owned(owner string) (Lane, bool) {
	return r.first(func(l Lane) bool { return owner != "" && l.record.Owner == owner })
}

// StartOf returns where an owned lane began. It is zero for any other.
func (r *Repo) StartOf(l Lane) Start {
	d, _ := r.ownershipOf(l.record.Owner, l.Name)
	return d.Start
}

// HasOwner reports whether the lane was made for an owner, which alone decides when its work lands.
func (l Lane) HasOwner() bool { return l.record.Owner != "" }

// MadeWith returns the branch that the lane was made with, which its agent may have left since.
func (l Lane) MadeWith() string { return l.record.Branch }

// CreateOwned makes and sets up the owner's lane, or finishes and returns the one that it has.
// A set-up that fails is a FailedError, and the lane stays.
func (r *Repo) CreateOwned(ctx context.Context, spec OwnedSpec) (Lane, error) {
	if r.Settings.LaneSetup != "" {
		if err := r.Settings.MayRun(r.Home, "lane_setup"); err != nil {
			return Lane{}, err
		}
	}
	toCopy, err := r.filesToCopy(ctx)
	if err != nil {
		return Lane{}, err
	}
	m, err := r.addOwned(ctx, spec, toCopy)
	if err != nil {
		return Lane{}, err
	}
	if err := r.reopenUnfinished(ctx, &m.Lane); err != nil {
		return Lane{}, err
	}
	if !m.record.Pending {
		return m.Lane, nil
	}
	watcher := watchOutput(m.Lane, true)
	defer watcher.noteSetUp()
	return m.Lane, r.finishSetup(ctx, &m, toCopy, nil)
}

// addOwned does git's part of CreateOwned. The name is chosen under the lock, so that two owners never choose the same.
func (r *Repo) addOwned(ctx context.Context, spec OwnedSpec, toCopy []string) (CreateResult, error) {
	lock, err := r.lock(lanesLock)
	if err != nil {
		return CreateResult{}, err
	}
	defer lock.Close()
	if err := r.resumeClose(ctx); err != nil {
		return CreateResult{}, err
	}
	if err := r.recoverCreation(ctx, nil); err != nil {
		return CreateResult{}, err
	}
	if l, ok := r.Owned(spec.Owner); ok && !l.Missing {
		return CreateResult{Lane: l}, nil
	}
	all, err := r.refs(ctx)
	if err != nil {
		return CreateResult{}, err
	}
	m, d, err := r.planOwned(spec, all)
	if err != nil {
		return m, err
	}
	if err := r.saveOwnership(m.Name, d); err != nil {
		return m, err
	}
	r.clearStaleLocks(ctx, m.Dir, r.refLock("refs/heads/"+m.Branch))
	m.New = true
	m.record = record{Name: m.Name, Branch: m.Branch, NewBranch: true, Independent: true, Owner: spec.Owner}
	m.planSetup(toCopy, r.Settings.LaneSetup)
	err = r.add(ctx, &m)
	return m, err
}

// planOwned takes up the owner's kept branch in its old place if it can, and otherwise finds a free place.
func (r *Repo) planOwned(spec OwnedSpec, all refs) (CreateResult, ownership, error) {
	lost, isListed := r.Owned(spec.Owner)
	if isListed {
		if err := r.checkNotLost(lost); err != nil {
			return CreateResult{}, ownership{}, err
		}
		spec.Former = lost.Name
	}
	d, _ := r.ownershipOf(spec.Owner, spec.Former)
	head := all.local(d.Branch)
	if head == "" {
		d, head = ownership{Owner: spec.Owner, Start: spec.Start}, spec.Start.Commit
	}
	_, checkedOut := r.laneOnBranch(d.Branch)
	hasPlace := isListed || r.isNameFree(spec.Former)
	if d.Branch != "" && hasPlace && !checkedOut {
		m := CreateResult{Lane: Lane{Name: spec.Former, Dir: r.ownedDir(spec.Former), Branch: d.Branch, Head: head}, recreated: isListed}
		m.gitArgs = []string{"worktree", "add", "--quiet", "--force", m.Dir, m.Branch}
		return m, d, nil
	}
	m := CreateResult{Lane: r.freePlace(spec.Name, all)}
	if isListed {
		m.Name, m.Dir, m.recreated = lost.Name, lost.Dir, true
	}
	m.Head, d.Branch = head, m.Branch
	m.gitArgs = []string{"worktree", "add", "--quiet", "--force", "-b", m.Branch, m.Dir, head}
	return m, d, nil
}

func (r *Repo) ownedDir(name string) string { return r.Root + "_" + name }

func (r *Repo) isNameFree(name string) bool {
	_, isLane := r.named(name)
	_, isListed := r.LanesFile.lane(name)
	_, hasFolder := r.first(func(l Lane) bool { return l.Dir == r.ownedDir(name) })
	return !isLane && !isListed && !hasFolder && !files.Exists(r.ownedDir(name))
}

// freePlace returns the first of NAME, NAME-2 and so on whose name, folder and branch nobody has, here or on a remote.
func (r *Repo) freePlace(wanted string, all refs) Lane {
	prefix := ownedBranchPrefix
	if all.hasBranch(func(branch string) bool { return branch+"/" == prefix }) {
		prefix = "handoff-" // Git cannot have both a branch and a folder of branches under one name.
	}
	base := folderName("", strings.ReplaceAll(wanted, "/", "-"))
	for n, name := 2, base; ; n, name = n+1, fmt.Sprintf("%s-%d", base, n) {
		folder := strings.ToLower(prefix+name) + "/"
		isTaken := all.hasBranch(func(branch string) bool { return strings.HasPrefix(branch+"/", folder) })
		if !isTaken && r.isNameFree(name) {
			return Lane{Name: name, Dir: r.ownedDir(name), Branch: prefix + name}
		}
	}
}

// hasBranch reports whether the name of a local or remote branch, in lower case and without its remote, matches.
func (all refs) hasBranch(matches func(branch string) bool) bool {
	for ref := range all {
		branch, isLocal := strings.CutPrefix(ref, "refs/heads/")
		if !isLocal {
			_, branch, _ = strings.Cut(strings.TrimPrefix(ref, "refs/remotes/"), "/")
		}
		if matches(strings.ToLower(branch)) {
			return true
		}
	}
	return false
}

// reopenUnfinished makes the work that a close committed uncommitted again, since no hook has seen it.
func (r *Repo) reopenUnfinished(ctx context.Context, l *Lane) error {
	d, _ := r.ownershipOf(l.record.Owner, l.Name)
	if d.Unfinished == "" || d.Unfinished != l.Head {
		return nil
	}
	r.clearLaneLocks(ctx, *l)
	g := r.git(l.Dir).withoutHooks()
	if _, err := g.run(ctx, "reset", "--quiet", "HEAD^", "--"); err != nil {
		return gitRefusal(err, "git cannot take up the unfinished work of the lane %s", l.Name)
	}
	var err error
	l.Head, err = g.run(ctx, "rev-parse", "HEAD")
	return err
}

// KeptWork returns the commit of the branch that was kept of the owner's lane, or "".
func (r *Repo) KeptWork(ctx context.Context, owner, name string) string {
	d, ok := r.ownershipOf(owner, name)
	if !ok {
		return ""
	}
	head, _ := r.git(r.Root).Resolve(ctx, "refs/heads/"+d.Branch) // The person may have deleted it.
	return head
}
