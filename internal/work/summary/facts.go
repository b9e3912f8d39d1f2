// Package summary puts what a person wants to know of one session into one line, for a status line or a pane's border.
package summary

import (
	"cmp"
	"path/filepath"
	"strings"

	"handoff/internal/core/activity"
	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/task"
	"handoff/internal/core/team"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
	"handoff/internal/storage/config"
	"handoff/internal/storage/home"
)

// Facts are what is known of a session. Only files are read for them, and no lock is taken.
type Facts struct {
	Settings config.StatusLine
	UserHome string
	Dir      string
	Own      git.Worktree // It is unset outside a repository.
	Touched  git.Worktree // It is set if the session last touched another worktree.
	Model    string
	Context  *int

	Scope, Agent  string
	Stuck         team.State // It is blocked, limited or empty.
	Unread, Stale int
	Halted, Off   bool

	Tasks   task.Progress // It is zero while no run is open.
	RunHeld bool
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
func (f *Facts) AddAgent(service *delivery.Service, a team.Key, settings *config.Config) {
	f.Scope, f.Agent = a.Scope, a.Name
	f.Halted = service.Home.Halted(a.Scope) != ""
	f.Off = !service.Home.Armed()
	box := mail.Box(a)
	if count, _ := box.Count(service.DB); count.Unread() > 0 {
		f.Unread = count.Unread()
		f.Stale, _ = box.Stale(service.DB, settings.StaleAfter(), service.Now())
	}
}

// shortDir writes the home as ~ and cuts the user's prefixes, which are in the settings and in the file that older status lines read.
func (f Facts) shortDir() string {
	listed, _ := files.ReadText(filepath.Join(f.UserHome, ".claude", "statusline-trim-prefixes")) // Few people have this file.
	dir := f.withTilde(filepath.ToSlash(f.Dir))
	for _, prefix := range append(strings.Split(listed, "\n"), f.Settings.TrimPrefixes...) {
		prefix = strings.TrimSpace(prefix)
		if prefix == "" || strings.HasPrefix(prefix, "#") {
			continue
		}
		if rest, ok := strings.CutPrefix(dir, f.withTilde(prefix)); ok {
			dir = strings.TrimPrefix(rest, "/")
		}
	}
	return cmp.Or(dir, "~")
}

func (f Facts) withTilde(path string) string {
	if len(f.UserHome) <= 1 { // A home of "" or "/" would match every path.
		return path
	}
	rest, ok := strings.CutPrefix(path+"/", strings.TrimSuffix(f.UserHome, "/")+"/")
	if !ok {
		return path
	}
	return strings.TrimSuffix("~/"+rest, "/")
}
