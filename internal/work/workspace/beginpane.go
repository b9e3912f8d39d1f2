package workspace

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"handoff/internal/client/clients"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/home"
	"handoff/internal/terminal"
)

// PaneCommand is the hidden command with which each of our panes begins.
const PaneCommand = "begin-pane"

// BeginPane takes the person's environment from the pipe, and replaces this process with a script that runs argv and then
// the person's shell. If the pipe is gone it says so on out, and the pane gets only the shell. It returns only on failure.
func BeginPane(terminalEnv proc.Env, pipe string, argv []string, out io.Writer) error {
	personEnv, err := proc.TakeEnv(pipe)
	if err != nil {
		fmt.Fprintf(out, "handoff: the command that opened this pane has ended, so run it again (%v)\n", err)
		personEnv, argv = terminalEnv, nil
	}
	// The terminal knows best which shell the person wants in it.
	program := cmp.Or(terminalEnv.Get("SHELL"), personEnv.Get("SHELL"))
	command := slices.Concat([]string{"/bin/sh", "-c", paneScript(), "sh", program}, argv)
	return proc.Exec("/bin/sh", command, envForPane(personEnv, terminalEnv))
}

// envForPane returns the person's environment, with the terminal's values for the variables that describe the pane.
func envForPane(personEnv, terminalEnv proc.Env) proc.Env {
	paneVars := []string{
		"TERM", "COLORTERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TERM_SESSION_ID", "TMUX", "TMUX_PANE", "ITERM_SESSION_ID",
		"COLUMNS", "LINES", "PWD", "OLDPWD", "SHLVL",
	}
	return personEnv.Without(paneVars...).With(terminalEnv.Only(paneVars...)...)
}

// paneScript runs a client, and then the shell that is its first argument. Job control gives the client the terminal, and
// gives it back after Ctrl-Z, since no shell is there to type `fg` into. A killed client leaves unread keys and its terminal
// modes behind, so the script discards the keys and resets the modes.
func paneScript() string {
	reset := strings.ReplaceAll(terminal.Reset, "\x1b", `\033`)
	return "unset " + strings.Join(append(clients.NestedEnv(), home.SpoolVar), " ") + `
handoff_shell=$1; shift
trap : INT QUIT; set -m; "$@"
while jobs %1 >/dev/null 2>&1; do fg %1 >/dev/null; done
[ $# = 0 ] || {
stty -icanon min 0 time 0 && cat >/dev/null
stty sane; printf '` + reset + `'
} 2>/dev/null
` + loginScript
}

// loginScript executes the person's shell. That reads its login profile, and then gets our PATH back in front,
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
