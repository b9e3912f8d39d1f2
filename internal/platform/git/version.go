package git

import (
	"fmt"
	"strings"
)

// OldestVersion is the oldest git that handoff works with.
const OldestVersion = "2.31"

// AtLeast reports whether a version, such as "git version 2.39.5 (Apple Git-154)", is the wanted one or later.
func AtLeast(version, wanted string) bool {
	major, minor := parseVersion(version)
	wantedMajor, wantedMinor := parseVersion(wanted)
	if major != wantedMajor {
		return major > wantedMajor
	}
	return minor >= wantedMinor
}

// parseVersion gives zeros for text that is no version.
func parseVersion(version string) (major, minor int) {
	_, _ = fmt.Sscanf(strings.TrimPrefix(version, "git version "), "%d.%d", &major, &minor)
	return major, minor
}
