package lane

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/git"
)

// teardownFile, in the git directory of a merge's worktree, holds its name from before its set-up until its teardown.
const teardownFile = "handoff-teardown"

func (r *Repo) hasTeardown() bool { return strings.TrimSpace(r.Settings.LaneTeardown) != "" }

// tearDown runs the teardown command in the worktree of this name.
func (r *Repo) tearDown(ctx context.Context, dir, name string, out io.Writer) error {
	if !r.hasTeardown() {
		return nil
	}
	if err := r.Settings.MayRun(r.Home, "lane_teardown"); err != nil {
		return err
	}
	command := RunningCommand{Kind: KindTeardown, Command: r.Settings.LaneTeardown, Dir: dir, Limit: r.Settings.GateTimeoutSeconds}
	o, err := command.run(ctx, r.Home, runningDir(r.Home), r.commandEnv(name), out)
	return failureOf(KindTeardown, o, err)
}

// tearDownForClose runs the teardown unless the close will be refused. Processes are no reason, since it may end them.
// If it fails, the lane stays unless the close is forced.
func (r *Repo) tearDownForClose(ctx context.Context, name string, force bool) error {
	l, found := r.lookUp(name)
	if !r.hasTeardown() || !found || l.Missing {
		return nil
	}
	if loss, err := r.checkClosable(ctx, l, force); err != nil {
		onlyProcesses := len(loss.Processes) > 0 && len(loss.Lines()) == 1
		if !onlyProcesses {
			return nil // The close itself refuses.
		}
	}
	err := r.tearDown(ctx, l.Dir, l.Name, nil)
	if err == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	if force {
		r.Notices = append(r.Notices, "the lane "+l.Name+" was not torn down: "+err.Error())
		return nil
	}
	return fault.Refuse("the lane %s is kept: %w", l.Name, err).
		WithHint("mend or trust the setting lane_teardown; or add --force to close anyway")
}

// expectTeardown notes that a merge's worktree is about to be set up, so that it is torn down even after a kill.
func (r *Repo) expectTeardown(w scratch) error {
	if !r.hasTeardown() {
		return nil
	}
	return diskError(os.WriteFile(filepath.Join(w.GitDir, teardownFile), []byte(w.name), 0o644), "cannot set up a temporary worktree")
}

// tearDownScratch tears down a merge's worktree if that is due. A failure is only a notice.
func (r *Repo) tearDownScratch(ctx context.Context, w git.Worktree) {
	note := filepath.Join(w.GitDir, teardownFile)
	name, err := os.ReadFile(note)
	if err != nil {
		return
	}
	if err := r.tearDown(ctx, w.Root, string(name), nil); err != nil {
		r.Notices = append(r.Notices, "the merge's worktree was not torn down: "+err.Error())
	}
	_ = os.Remove(note) // The worktree goes next.
}
