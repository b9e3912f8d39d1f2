package install

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"handoff/internal/platform/git"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/config"
	"handoff/internal/storage/project"
	"handoff/internal/terminal/terminals"
)

// checkPrograms checks the settings of the caller's project, and the programs that handoff drives.
func (m Machine) checkPrograms(ctx context.Context) []Finding {
	root := project.Root(m.Dir)
	found := m.checkSettings(root)
	found = append(found, m.checkGit(ctx), m.checkTmux(ctx))
	found = append(found, m.checkTerminal(ctx)...)
	return append(found, m.checkClients(ctx, root)...)
}

func (m Machine) checkSettings(root string) []Finding {
	settings, err := config.Load(m.Home, root)
	if err != nil {
		return []Finding{fromError("settings", Fail, err)}
	}
	found := []Finding{passed("settings", "they are valid")}
	for _, keys := range settings.Unknown() {
		found = append(found, warning("settings", "these keys set nothing, in "+keys, "mend their spelling, or remove them"))
	}
	if withheld := settings.Withheld(); withheld != "" {
		found = append(found, warning("settings", withheld, "handoff trust"))
	}
	return found
}

func (m Machine) checkGit(ctx context.Context) Finding {
	version, err := m.version(ctx, "git", "--version")
	if err != nil {
		return missingProgram("git", err)
	}
	return judgeGit(version)
}

func judgeGit(version string) Finding {
	switch {
	case !git.AtLeast(version, git.OldestVersion):
		return Finding{
			Check: "git", Status: Fail,
			Text: version + " is too old: briefs and lanes need " + git.OldestVersion + " or later",
			Fix:  "install a newer git: https://git-scm.com/downloads",
		}
	case !git.AtLeast(version, "2.38"):
		return passed("git", version+"; `handoff conflicts` needs 2.38")
	}
	return passed("git", version)
}

func (m Machine) checkTmux(ctx context.Context) Finding {
	version, err := m.version(ctx, "tmux", "-V")
	if err != nil {
		return missingProgram("tmux", err)
	}
	return passed("tmux", version)
}

func missingProgram(name string, err error) Finding {
	return warning(name, strings.TrimSpace(err.Error()), fmt.Sprintf("brew install %s  # or: sudo apt install %[1]s", name))
}

// checkTerminal tries to read the caller's pane, if it is in one.
func (m Machine) checkTerminal(ctx context.Context) []Finding {
	pane := terminals.Here(m.Env)
	if pane.ID == "" {
		return nil
	}
	if _, err := terminals.Of(pane, m.Env).Look(ctx, pane); err != nil {
		return []Finding{fromError("terminal", Warn, err)}
	}
	return []Finding{passed("terminal", "this "+pane.Terminal+" pane can be read")}
}

// version runs a program, and returns the first version number that it prints.
func (m Machine) version(ctx context.Context, argv ...string) (string, error) {
	if !m.hasProgram(argv[0]) {
		return "", fmt.Errorf("%s is not on your PATH", argv[0])
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	out, err := proc.Output(ctx, "", m.Env, argv...)
	version := regexp.MustCompile(`\d+(\.\d+)+[a-z]?`).FindString(out)
	if err != nil || version == "" {
		return "", fmt.Errorf("`%s` gives no version: %s", strings.Join(argv, " "), plain.Line(out, 200))
	}
	return version, nil
}

// isNewer compares two versions by their numbers, and ignores a last letter.
func isNewer(version, than string) bool {
	return slices.Compare(versionNumbers(version), versionNumbers(than)) > 0
}

func versionNumbers(version string) []int {
	var numbers []int
	for part := range strings.SplitSeq(strings.TrimRightFunc(version, unicode.IsLetter), ".") {
		n, _ := strconv.Atoi(part) // Versions hold only digits and dots by now.
		numbers = append(numbers, n)
	}
	return numbers
}
