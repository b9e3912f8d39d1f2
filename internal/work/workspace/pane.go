package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"handoff/internal/client/clients"
	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/home"
	"handoff/internal/terminal"
)

// PaneCommand is the hidden command with which each of our panes begins.
const PaneCommand = "begin-pane"

// opening describes new panes, and holds the person's environment out to each until it has taken it.
// A terminal server's own environment may be days old, or that of another team.
type opening struct {
	office *delivery.Service
	offers []*proc.EnvPipe
}

// shell describes a pane that runs argv, if there is one, and then a shell that finds this home and scope.
func (o *opening) shell(scope, label, dir string, env proc.Env, argv ...string) (terminal.PaneSpec, error) {
	self, err := proc.Self()
	if err != nil {
		return terminal.PaneSpec{}, err
	}
	ours := o.office.Home.Env()
	if own, _ := team.ScopeAt(o.office.DB, dir); own.Name != scope {
		ours = append(ours, "HANDOFF_SCOPE="+scope)
	}
	offer, err := proc.OfferEnv(o.office.Home.Path("pane-"+mail.NewID()+".pipe"), finding(env, self).With(ours...))
	if err != nil {
		return terminal.PaneSpec{}, fault.Refuse("%w", err).WithHint("set HANDOFF_HOME to a folder on a local disk")
	}
	o.offers = append(o.offers, offer)
	return terminal.PaneSpec{Label: label, Dir: dir, Env: ours, Argv: append([]string{self, PaneCommand, offer.Path}, argv...)}, nil
}

// client describes the pane of a launch.
func (o *opening) client(l Launch, u *undo) (terminal.PaneSpec, error) {
	self, err := proc.Self()
	if err != nil {
		return terminal.PaneSpec{}, err
	}
	ticket, err := l.Save()
	u.add(func() error {
		if err := os.Remove(ticket); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	})
	if err != nil {
		return terminal.PaneSpec{}, err
	}
	return o.shell(l.Scope, labelOf(l.Key).or(o.office.DB, l.Name), l.Session.Dir, l.shellEnv, self, "launch", ticket)
}

// wait returns once every pane has taken its environment.
func (o *opening) wait(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, launchTime)
	defer cancel()
	for _, offer := range o.offers {
		if err := offer.Wait(ctx); err != nil {
			return fault.Refuse("a new pane did not start: %w", err).WithHint("check that the terminal can open one, with `handoff bridge doctor`")
		}
	}
	return nil
}

func (o *opening) close() {
	for _, offer := range o.offers {
		offer.Close()
	}
}

// BeginPane takes the environment from the pipe, and becomes a script that runs argv and then the person's shell.
// It returns only on failure. Without that environment it says so on out, and the pane gets only the shell.
func BeginPane(pipe string, argv []string, out io.Writer) error {
	own := proc.Env(os.Environ())
	env, err := proc.TakeEnv(pipe)
	if err != nil {
		fmt.Fprintf(out, "handoff: the command that opened this pane has ended, so run it again (%v)\n", err)
		env, argv = own, nil
	}
	// These describe the pane, so the terminal's word on them counts.
	ofPane := []string{"TERM", "COLORTERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TERM_SESSION_ID", "TMUX", "TMUX_PANE", "ITERM_SESSION_ID",
		"COLUMNS", "LINES", "PWD", "OLDPWD", "SHLVL"}
	env = env.Without(ofPane...).With(own.Only(ofPane...)...)
	// The terminal also knows which shell the person wants in it.
	shell := cmp.Or(own.Get("SHELL"), env.Get("SHELL"))
	return proc.Exec("/bin/sh", slices.Concat([]string{"/bin/sh", "-c", paneScript(), "sh", shell}, argv), env)
}

// paneScript runs a client and then the shell that is its first argument. Job control gives the client the terminal, and gives it
// back after Ctrl-Z, since nobody else could. A client that is killed leaves unread keys and its modes, and the shell gets neither.
func paneScript() string {
	return "unset " + strings.Join(append(clients.NestedEnv(), home.SpoolVar), " ") + `
handoff_shell=$1; shift
trap : INT QUIT; set -m; "$@"
while jobs %1 >/dev/null 2>&1; do fg %1 >/dev/null; done
[ $# = 0 ] || { stty -icanon min 0 time 0 && cat >/dev/null; stty sane; printf '` + strings.ReplaceAll(terminal.Reset, "\x1b", `\033`) + `'; } 2>/dev/null
` + loginScript
}

// loginScript becomes the person's shell. That reads its login profile, and then gets our PATH back in front,
// since a profile may replace it, as Debian's /etc/profile does.
const loginScript = `command -v "$handoff_shell" >/dev/null || handoff_shell=/bin/sh
export SHELL="$handoff_shell"
case ${SHELL##*/} in
bash) exec "$SHELL" --rcfile /dev/fd/9 9<<'END'
exec 9<&-
handoff_path=$PATH
[ ! -r /etc/profile ] || . /etc/profile
if [ -r ~/.bash_profile ]; then . ~/.bash_profile
elif [ -r ~/.bash_login ]; then . ~/.bash_login
elif [ -r ~/.profile ]; then . ~/.profile
fi
[ "$PATH" = "$handoff_path" ] || PATH=$handoff_path:$PATH
unset handoff_path
END
;;
zsh | sh | dash | ash | ksh | mksh) exec "$SHELL" -l -c '[ "$PATH" = "$1" ] || PATH=$1:$PATH; exec "$0" -i' "$SHELL" "$PATH" ;;
fish) HANDOFF_PATH=$PATH exec "$SHELL" -l -C 'test "$PATH" = "$HANDOFF_PATH"; or set -gx PATH $HANDOFF_PATH $PATH; set -e HANDOFF_PATH' ;;
esac
exec "$SHELL" -l`
