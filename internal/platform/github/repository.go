package github

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"handoff/internal/platform/git"
	"handoff/internal/platform/proc"
)

// remotes are a repository's remotes, as gh sees them.
type remotes struct {
	urls       map[string]string // By the remote's name.
	hasDefault bool              // The user has run `gh repo set-default`.
	base       string            // This is the remote that they chose.
}

func readRemotes(ctx context.Context, dir string) remotes {
	r := remotes{urls: map[string]string{}}
	out, _ := git.Repo{Dir: dir}.Run(ctx, "config", "-z", "--get-regexp", `^remote\..*\.(url|gh-resolved)$`) // It fails if there are none.
	for _, setting := range git.Fields(out) {
		key, value, _ := strings.Cut(setting, "\n")
		if name, isURL := strings.CutSuffix(strings.TrimPrefix(key, "remote."), ".url"); isURL {
			r.urls[name] = value
		} else {
			r.hasDefault = true
			r.base = strings.TrimSuffix(name, ".gh-resolved")
		}
	}
	return r
}

// BaseRemote names the remote that pull requests go to: the one chosen with `gh repo set-default`, else origin.
func BaseRemote(ctx context.Context, dir string) string {
	return cmp.Or(readRemotes(ctx, dir).base, "origin")
}

// OriginOwner returns the owner in origin's URL, or "" if there is no such remote.
func OriginOwner(ctx context.Context, dir string) string {
	owner, _, _ := strings.Cut(shortName(readRemotes(ctx, dir).urls["origin"]), "/")
	return owner
}

// preferOrigin returns an environment that makes origin gh's default repository, unless the user has chosen one.
// Left to itself, gh would take upstream, and write to a repository that is somebody else's.
func preferOrigin(ctx context.Context, dir string, env proc.Env) proc.Env {
	r := readRemotes(ctx, dir)
	if r.hasDefault || r.urls["origin"] == "" {
		return env
	}
	return git.AddConfig(env, "remote.origin.gh-resolved", "base")
}

// repositoryOf returns HOST/OWNER/NAME from the URL of an issue or a pull request, or "" for any other text.
func repositoryOf(url string) string {
	if _, rest, ok := strings.Cut(url, "://"); ok {
		url = rest
	}
	parts := strings.Split(strings.TrimPrefix(strings.TrimSpace(url), "www."), "/")
	kind := len(parts) - 1
	for kind >= 2 && !slices.Contains([]string{"issues", "pull"}, parts[kind]) {
		kind--
	}
	if kind < 2 {
		return ""
	}
	return strings.Join(parts[:kind], "/")
}

// shortName returns OWNER/NAME in lower case, from HOST/OWNER/NAME or from a remote's URL in any of git's forms.
// The host is left out because an SSH alias hides it.
func shortName(repository string) string {
	parts := strings.FieldsFunc(strings.ToLower(repository), func(r rune) bool { return r == '/' || r == ':' })
	return strings.TrimSuffix(strings.Join(parts[max(0, len(parts)-2):], "/"), ".git")
}

// hostOf returns the host in a remote's URL, without a user or a port.
func hostOf(url string) string {
	if _, rest, ok := strings.Cut(url, "://"); ok {
		url = rest
	}
	url, _, _ = strings.Cut(url, "/")
	host, _, _ := strings.Cut(url[strings.LastIndex(url, "@")+1:], ":")
	return strings.ToLower(host)
}

// has reports whether a remote is this HOST/OWNER/NAME. The host must match, since gh would talk to any that it is given.
func (r remotes) has(repository string) bool {
	for _, url := range r.urls {
		sameHost := hostOf(url) == hostOf(repository) || hostOf(repository) == "github.com"
		if sameHost && shortName(url) == shortName(repository) {
			return true
		}
	}
	return false
}
