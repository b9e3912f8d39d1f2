package e2e

import (
	"fmt"
	"strconv"

	"handoff/internal/rig"
)

// killingGit stands in for git. It numbers its calls, and kills its caller before or after the one that KILL_AT names.
const killingGit = `
[ -n "$KILL_AT" ] || exec "$real" "$@"
n=1
until mkdir "$KILL_COUNT/$n" 2>/dev/null; do n=$((n + 1)); done
[ "$n" = "$KILL_AT" ] || exec "$real" "$@"
[ "$KILL_WHEN" = before ] || "$real" "$@"
echo "git $*" >"$KILL_COUNT/call"
kill -9 $PPID`

// killAtEveryGitCall runs handoff again and again from the home as it is now, and kills it before and after each of its
// calls to git in turn. After every kill it calls check, and names the step if that fails. It ends with a run that is not killed.
func (c *crew) killAtEveryGitCall(args []string, check func()) {
	c.T.Helper()
	c.Setenv("HANDOFF_COURIER", "off")
	c.Program("git", fmt.Sprintf("real='%s'", c.Run("sh", "-c", "command -v git").OK())+killingGit)
	saved, count := c.Root+"/saved-home", c.Root+"/git-calls"
	c.Run("cp", "-a", c.Home, saved).OK()
	step := ""
	defer func() {
		if c.T.Failed() {
			c.T.Logf("handoff %v was killed %s", args, step)
		}
	}()
	for n := 1; !c.T.Failed(); n++ {
		for _, when := range []string{"before", "after"} {
			c.Do(rig.Cmd{Args: []string{"sh", "-c", `rm -rf "$HOME" "$1" && cp -a "$0" "$HOME" && mkdir "$1"`, saved, count}, Dir: c.Root}).OK()
			env := []string{"KILL_AT=" + strconv.Itoa(n), "KILL_WHEN=" + when, "KILL_COUNT=" + count}
			result := c.Do(rig.Cmd{Args: append([]string{"handoff"}, args...), Env: env})
			if !c.Exists(count + "/call") {
				step = "at no step"
				result.OK()
				if n == 1 {
					c.T.Fatal("it never called git")
				}
				return
			}
			step = fmt.Sprintf("%s call %d: %s", when, n, c.Read(count+"/call"))
			check()
			if c.T.Failed() {
				return
			}
		}
	}
}
