# The git, tmux and gate calls that handoff makes for the task $1, in its order, with its turns, and side by side where its own are.
# Looks at a pane that handoff repeats while it waits are made once. It runs in the main worktree.
set -e
exec >/dev/null
key=$1 lane=~/shop_$1 scratch=~/merge_$1 branch=handoff/$1

gate() { (cd "$1" && sh -c 'test -f README.md'); }
# Git can fail to list the worktrees while one is being added or removed.
worktrees() { git worktree list --porcelain 2>&1 || flock ~/lanes git worktree list --porcelain; }
refs() { git for-each-ref --format='%(refname) %(objectname) %(symref)' refs/heads refs/remotes; }
tip() {
	all=$(refs)
	all=${all#*refs/heads/main }
	base=${all%% *}
}
hooks() { git config --path -z --get-regexp '^(core\.hookspath|hook\..*\.event)$' || true; }
status() { git -C "$1" --no-optional-locks status --porcelain -z --no-renames --untracked-files=all --ignore-submodules=dirty; }
commit() { git -C "$1" -c core.hooksPath=/dev/null -c maintenance.auto=false commit --quiet --no-verify --allow-empty -m "Add $key"; }
# handoff removes a worktree without git.
remove() { flock ~/lanes rm -rf "$1" ".git/worktrees/${1##*/}"; }
panes() { tmux list-panes -a -F '#{pid} #{pane_id} #{session_name} #{@handoff_label} #{pane_current_command}'; }
look() { tmux display-message -p -t "$pane" '#{pane_pid} #{cursor_x} #{cursor_y}' \; capture-pane -p -e -t "$pane"; }
border() { panes && tmux set-option -p -t "$pane" @handoff_facts "$1"; }

# Make the lane.
worktrees
tip
hooks
(
	flock 9
	git worktree list --porcelain
	refs
	git worktree add --quiet --force -b "$branch" "$lane" "$base"
) 9>~/lanes

# Launch the worker, ring it, and wait for its work.
panes
pane=$(
	exec 9>~/panes
	flock 9
	panes >/dev/null
	id=$(tmux new-window -d -P -F '#{pane_id}' -n "$key" -c "$lane" "read ring; sleep 1; echo >$key; tmux wait-for -S $key; exec sleep 600")
	tmux set-option -w -t "$id" pane-border-status top \; set-option -p -t "$id" @handoff_label "$key"
	echo "$id"
)
look
look
printf 'You have mail.' | tmux load-buffer -b "$key" - \; paste-buffer -d -b "$key" -t "$pane"
look
tmux send-keys -t "$pane" Enter
look
border "mail:1 $branch"
border "$branch"
tmux wait-for "$key"

# Commit and check the work.
worktrees
status "$lane"
printf '%s\0' "$key" | git -C "$lane" update-index --add --remove --replace -z --stdin
hooks
commit "$lane"
work=$(git -C "$lane" rev-parse HEAD)
start=$base
tip
start=$(git merge-base --all "$work" "$start" "$base")
git rev-parse "$work^{tree}" &
git diff-tree -r --numstat --find-renames "$start" "$work" -- &
git diff-tree -r --raw -z --find-renames "$start" "$work" --
echo "$work:$key" | git cat-file --batch --buffer
wait
gate "$lane"
status "$lane"

# Land it, in its turn.
(
	flock 9
	worktrees
	tip
	status . &
	hooks &
	git merge-base --is-ancestor "$work" "$base" || true
	wait
	flock ~/lanes git worktree add --quiet --detach "$scratch" "$base"
	git -C "$scratch" merge --no-ff --quiet --no-commit "$work" 2>&1
	commit "$scratch"
	merged=$(git -C "$scratch" rev-parse HEAD)
	gate "$scratch"
	remove "$scratch"
	worktrees
	status .
	git diff --name-only -z --no-renames "$base...$merged" -- &
	git ls-files -z -v --stage
	wait
	git merge --ff-only --quiet "$merged"
) 9>~/queue

# Clean up.
panes
tmux kill-pane -t "$pane"
worktrees
git -C "$lane" log --walk-reflogs --format=%gs HEAD --
git ls-tree -r -z --full-tree "$work"
git -C "$lane" ls-files -z -v --stage
remove "$lane"
git rev-parse --verify --quiet "refs/heads/$branch"
git update-ref -d "refs/heads/$branch" "$work"
