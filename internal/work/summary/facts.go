// Package summary puts what a person wants to know of one session into one line, for a status line or a pane's border.
package summary

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"time"

	"handoff/internal/core/activity"
	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
	"handoff/internal/storage/config"
	"handoff/internal/storage/home"
)

// Facts are what is known of a session. Only files are read for them, and no lock is taken.
type Facts struct {
	Settings config.StatusLine
	Dir      string
	Own      git.Worktree // unset outside a repository
	Touched  git.Worktree // set if it last touched another worktree
	Model    string
	Context  *int

	Agent         string
	Stuck         team.State // blocked or limited
	Unread, Stale int
	Halted, Off   bool
}

// FactsAt returns the facts of a session that works in dir.
func FactsAt(h home.Home, session, dir string) Facts {
	f := Facts{Dir: dir}
	f.Own, _ = git.Find(dir)
	if root := activity.Touched(h, session); root != "" && root != f.Own.Root {
		if w, _ := git.Find(root); w.Root == root {
			f.Touched = w
		}
	}
	return f
}

// AddAgent adds what the team knows of the session's agent. A store that does not answer leaves the mail out.
func (f *Facts) AddAgent(o *delivery.Service, a *team.Agent, settings *config.Config) {
	f.Agent, f.Halted, f.Off = a.Name, o.Home.Halted(a.Scope) != "", !o.Home.Armed()
	if count, _ := delivery.Box(a).Count(o.DB); count.Unread() > 0 {
		f.Unread = count.Unread()
		f.Stale, _ = delivery.Box(a).Stale(o.DB, settings.StaleAfter(), time.Now())
	}
}

// shortDir writes the home as ~ and cuts the user's prefixes: those of the settings, and those of the file that older status lines read.
func (f Facts) shortDir() string {
	user, _ := os.UserHomeDir()
	tilde := func(path string) string {
		if rest, ok := strings.CutPrefix(path+"/", strings.TrimSuffix(user, "/")+"/"); ok && len(user) > 1 {
			return strings.TrimSuffix("~/"+rest, "/")
		}
		return path
	}
	dir := tilde(filepath.ToSlash(f.Dir))
	listed, _ := files.ReadText(filepath.Join(user, ".claude", "statusline-trim-prefixes"))
	for _, prefix := range append(strings.Split(listed, "\n"), f.Settings.TrimPrefixes...) {
		if prefix = strings.TrimSpace(prefix); prefix == "" || prefix[0] == '#' {
			continue
		}
		if rest, ok := strings.CutPrefix(dir, tilde(prefix)); ok {
			dir = strings.TrimPrefix(rest, "/")
		}
	}
	return cmp.Or(dir, "~")
}
