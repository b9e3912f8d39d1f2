package install

import "handoff/internal/platform/git"

// gitFinding judges the version of git.
func gitFinding(version string) Finding {
	switch {
	case !git.AtLeast(version, git.OldestVersion):
		return Finding{Check: "git", Status: Fail, Text: version + " is too old: briefs and lanes need " + git.OldestVersion + " or later",
			Fix: "install a newer git: https://git-scm.com/downloads"}
	case !git.AtLeast(version, "2.38"):
		return Finding{Check: "git", Status: OK, Text: version + "; `handoff conflicts` needs 2.38"}
	}
	return Finding{Check: "git", Status: OK, Text: version}
}
