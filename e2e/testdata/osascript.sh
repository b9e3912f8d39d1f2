# A stand-in for osascript and iTerm2. It records each call, and keeps each pane in a session of a hidden tmux server.
# It answers as drive.applescript is written to; it cannot run that script.
# Set above: $state, a folder, and $tmux. The file $state/mode makes it misbehave; $state/front names the pane that has the keyboard.
t() { "$tmux" -u -f /dev/null -S "$state/socket" "$@"; }
[ "$1" = - ] || exit 2
shift
cksum >>"$state/scripts"
jq -cn '$ARGS.positional' --args -- "$@" >>"$state/calls"
case $(cat "$state/mode") in
deny) echo 'execution error: Not authorized to send Apple events to iTerm. (-1743)' >&2; exit 1 ;;
fail) echo 'execution error: iTerm got an error: Invalid index. (-1719)' >&2; exit 1 ;;
mute) exit 0 ;;
hang) exec sleep 1000 ;;
esac

describe() {
	selected=false
	[ "$(cat "$state/front")" = "$1" ] && selected=true
	t display-message -p -t "=$1:" "$1	#{pane_tty}	#{pane_width}	#{pane_height}	$selected	true	#{@scope}	#{@label}	#{pane_current_command}	#{pane_title}	"
}

# open COMMAND starts a pane with no more environment than iTerm2 would give it.
open() {
	id=$(printf '%08X-0000-4000-8000-000000000000' $$)
	# shellcheck disable=SC2086 # iTerm2 splits the command itself
	t new-session -d -s "$id" -x 120 -y 40 -- /usr/bin/env -i HOME="$HOME" PATH=/usr/bin:/bin LANG=C.UTF-8 TERM=xterm-256color \
		TERM_PROGRAM=iTerm.app ITERM_SESSION_ID="w0t0p0:$id" $1
}

verb=$1 id=$2
case $verb in
window) open "$2"; echo "$id"; exit ;; # the person opens one
list) echo ok; for id in $(t list-sessions -F '#S' 2>/dev/null); do describe "$id"; done; exit ;;
esac
t has-session -t "=$id" 2>/dev/null || { echo gone; exit; }
[ "$verb" = offer ] && [ "$(cat "$state/front")" = "$id" ] && { echo attended; exit; }
echo ok
case $verb in
look) describe "$id"; t capture-pane -p -N -S -20 -t "=$id:" ;;
write | offer) printf %s "$3" | t load-buffer -b "$id" - \; paste-buffer -d -r -b "$id" -t "=$id:" ;;
split) open "$4"; t set-option -t "=$id:" @label "$5" \; set-option -t "=$id:" @scope "$6"; echo "$id" ;;
label) t set-option -t "=$id:" @label "$3" ;;
focus) echo "$id" >"$state/front" ;;
close) t kill-session -t "=$id" ;;
*) exit 1 ;;
esac
