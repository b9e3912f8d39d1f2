package e2e

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// oddSettings each change what some git command shows or does.
var oddSettings = []string{
	"status.showUntrackedFiles no", "diff.ignoreSubmodules all", "submodule.recurse true", "core.ignoreStat true", "core.fileMode false",
	"core.trustctime false", "core.checkStat minimal", "core.untrackedCache true", "core.splitIndex true", "core.ignoreCase true",
	"core.logAllRefUpdates false", "merge.autoStash true", "rerere.enabled true", "status.relativePaths true", "color.ui always",
	"diff.noprefix true", "log.showSignature true", "submodule.parts.ignore all",
}

// laneWork is ways to leave work in a lane. Each @ becomes a word that occurs nowhere else, and each % one that also must stay out of git.
// The blockers make even --force refuse.
var (
	laneWork = []string{
		"echo @ >>one",
		"echo @ >new; git add new; git commit -qm New -- new",
		"git update-index --no-assume-unchanged two; echo @ >two; git add two; echo @ >two",
		"echo @ >three; git stash push -q -- three",
		`mkdir -p 'odd dir'; echo @ >'odd dir/:(é) *'; echo @ >"$(printf 'line\nbreak')"`,
		"echo @ >ONE.txt",
		"ln -s @ link",
		"echo % >.env",
		"echo % >forced.log; git add -f forced.log; echo % >forced.log",
		"mkdir -p out/deep; echo % >out/deep/result; echo % >run.log",
		"mkdir -p data; echo % >data/000001.log; chmod a-w data",
		"mkdir -p node_modules/own; echo % >node_modules/own/index.js",
		"mkdir -p out/__pycache__; echo % >out/__pycache__/only.pyc; git add -f out/__pycache__",
		"mkdir -p venv/lib; touch venv/pyvenv.cfg venv/lib/x; echo % >venv/train.py",
		"mkdir -p .handoff/ipc; echo @ >.handoff/ipc/mail; echo @ >.handoff/plan.md",
		`mkdir -p .handoff/decisions; echo @ >.handoff/decisions/x.yaml`,
		`printf -- '---\nhandoff_version: 2\n@\n' >HANDOFF.md`,
		"git update-index --assume-unchanged four; echo @ >four",
		"git update-index --skip-worktree five; echo @ >five",
		"git clone -q ~/parts vendor/dep; echo % >vendor/dep/a.key",
		"echo % >parts/b.key",
		"cd parts; was=$(git rev-parse HEAD); echo @ >washer; git add washer; git commit -qm Washer -- washer; git checkout -q $was",
	}
	blockers = []string{
		"git init -q inner; echo @ >inner/file",
		"git clone -q ~/parts vendor/fork; cd vendor/fork; echo @ >bolt; git commit -qam Mend",
		"echo @ >parts/nut",
		"cd parts; echo @ >bolt; git stash -q",
	}
)

// randomLane fills the lane with this work and perhaps a blocker, and returns the words that it wrote.
func (c *crew) randomLane(r *rand.Rand, name string, steps []string) (words []string) {
	c.T.Helper()
	if r.IntN(6) == 0 {
		steps = append(slices.Clone(steps), blockers[r.IntN(len(blockers))])
	}
	script := regexp.MustCompile(`[@%]`).ReplaceAllStringFunc("("+strings.Join(steps, ")\n(")+")", func(mark string) string {
		words = append(words, fmt.Sprintf("%s-%016x", map[string]string{"@": "work", "%": "hush"}[mark], r.Uint64()))
		return words[len(words)-1]
	})
	c.T.Logf("the lane %s:\n%s", name, script)
	c.inShell("~/shop_"+name, "git submodule -q update --init\n"+script)
	return words
}

// findable prints all that a person can still get at: the files in the home, with the trash, and what a ref, a reflog or an index
// reaches in any repository there. An object that is merely not yet pruned does not count.
const findable = `
find . -type l -exec readlink {} \;
grep -rahoE '(work|hush)-[0-9a-f]{16}' . || true
find . -name HEAD -not -path '*/logs/*' -not -path '*/refs/*' | while read -r head; do
	export GIT_DIR="$PWD/${head%/HEAD}" GIT_WORK_TREE="$PWD"
	reflog=; case $head in */modules/*) reflog=--reflog;; esac
	git rev-list --objects --no-object-names --all $reflog --indexed-objects | git cat-file --batch | grep -aoE '(work|hush)-[0-9a-f]{16}' || true
done`

func TestNoRemovingCommandLosesAByte(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			c, r := newCrew(t), rand.New(rand.NewPCG(seed, 1))
			c.withParts()
			c.inShell(".", `printf '.env\n*.log\nout/\ndata/\nvendor/\nnode_modules/\nvenv/\n' >.gitignore
				for f in one one.txt two three four five; do echo $f >$f; done; git add .; git commit -qm Stock`)
			for _, i := range r.Perm(len(oddSettings))[:4] {
				// Without a reflog, a commit that nothing points at is lost before any command of ours runs.
				if setting := oddSettings[i]; strings.HasPrefix(setting, "core.logAllRefUpdates") {
					c.inShell(".", "git config "+setting)
				} else {
					c.inShell(".", "git config --global "+setting)
				}
				t.Log(oddSettings[i])
			}
			c.start("--worktrees", c.standIn("a"))
			c.Handoff("lane", "add", "b").OK()
			c.Handoff("lane", "add", "c").OK()
			// Every seed deals out all kinds of work. The lane c gets so few that it may sync, merge or close without --force.
			deck := slices.Clone(laneWork)
			r.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
			cut := 3 + r.IntN(len(deck)-4)
			words := slices.Concat(c.randomLane(r, "c", deck[:2]), c.randomLane(r, "a", deck[2:cut]), c.randomLane(r, "b", deck[cut:]))
			// Main now brings files over tracked, hidden and ignored ones.
			for _, file := range []string{"four", "new", "run.log", "HANDOFF.md", "other"} {
				if file == "other" || r.IntN(3) == 0 {
					c.inShell(".", fmt.Sprintf("rm -f %[1]s; echo main >%[1]s; git update-index --add --cacheinfo 100644,$(git hash-object -w %[1]s),%[1]s; git commit -qm Main", file))
				}
			}
			for _, command := range []string{"sync", "merge c", "lane close c", "remove a", "lane close b", "remove a --force", "lane close b --force", "lane close c --force"} {
				result := c.Handoff(strings.Fields(command)...)
				found := c.inShell("~", findable)
				for _, word := range words {
					if !strings.Contains(found, word) {
						t.Fatalf("%s is lost after %v", word, result)
					}
				}
				kept := strings.Contains(result.Stderr, "is kept:")
				if result.Code > 1 || strings.Contains(result.Stderr, "git cannot") {
					t.Fatalf("it failed: %v", result)
				}
				if kept && strings.HasSuffix(command, "--force") {
					c.mentions(result.Stderr, "repositories with work of their own")
				}
			}
			lacks(t, "the refs", c.inShell(".", "git rev-list --objects --no-object-names --glob=refs/handoff | git cat-file --batch"), "hush-")
		})
	}
}
