package github

import (
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Trouble is the kind of a failure of gh.
type Trouble int

// The kinds of trouble. The zero one is that of an error that did not come from gh.
const (
	NoTrouble   Trouble = iota
	Unreachable         // The network or GitHub itself failed.
	RateLimited
	NotInstalled
	LoggedOut
	NotFound
	Forbidden
	Refused // GitHub or gh turned the request down for another reason, and would again.
)

// failure is what gh said when it failed.
type failure struct {
	trouble Trouble
	text    string
}

func (f failure) Error() string { return f.text }

// TroubleOf returns the kind of failure that caused err.
func TroubleOf(err error) Trouble {
	f, _ := errors.AsType[failure](err)
	return f.trouble
}

// troubleIn reads gh's message, since gh exits with 1 for nearly everything.
func troubleIn(stderr string) Trouble {
	says := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(stderr, word) })
	}
	switch {
	case says("rate limit", "HTTP 429", "submitted too quickly"):
		return RateLimited
	case says("none of the git remotes", "no git remotes", "Could not resolve to"):
		return Refused
	case says("HTTP 401", "gh auth login", "set the GH_TOKEN environment variable"):
		return LoggedOut
	case says("HTTP 404"):
		return NotFound
	case says("HTTP 403"):
		return Forbidden
	case says("HTTP 4") && !says("HTTP 408"):
		return Refused
	}
	return Unreachable
}

// validationErrors returns the reasons that GitHub gave for refusing a request. `gh api` prints them with the answer.
func validationErrors(answer []byte) string {
	var reasons []string
	for _, reason := range gjson.GetBytes(answer, "errors.#.message").Array() {
		reasons = append(reasons, reason.String())
	}
	return strings.Join(reasons, "; ")
}
