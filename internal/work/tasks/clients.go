package tasks

import (
	"slices"
	"strings"

	"handoff/internal/client/clients"
	"handoff/internal/core/delivery"
	"handoff/internal/core/task"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/redact"
	"handoff/internal/storage/config"
	"handoff/internal/work/workspace"
)

// The reviewers that are no clients.
const (
	reviewByPerson = "me"
	reviewByNobody = "none"
)

// checkClient refuses a client, given with its arguments, that could not be started or stored.
func checkClient(r *delivery.Request, settings *config.Config, root, spec string) (workspace.Launch, error) {
	m, err := memberOf(r, root, spec)
	if err != nil {
		return workspace.Launch{}, err
	}
	return workspace.Check(r.Service, settings, r.Scope, m)
}

func memberOf(r *delivery.Request, root, spec string) (workspace.Member, error) {
	if redact.Text(spec) != spec || workspace.HoldsSecret(r.Env, spec) {
		return workspace.Member{}, refuseSecret("the client's command")
	}
	members, err := workspace.ParseMembers(r.Env, []string{"worker=" + spec}, root, false)
	if err != nil {
		return workspace.Member{}, err
	}
	members[0].Env = workspace.EnvFor(r, nil)
	return members[0], nil
}

func refuseSecret(where string) error {
	return fault.Refuse("%s holds a secret, and would be stored", where).
		WithHint("export it as a variable instead: workers and gates get your environment")
}

// installedClients lists the built-in clients that are installed, and can report their turns.
func installedClients(r *delivery.Request, settings *config.Config, root string) (names []string) {
	for _, c := range clients.ForUnattendedWork() {
		name := c.Traits().Name
		if _, err := checkClient(r, settings, root, name); err == nil {
			names = append(names, name)
		}
	}
	return names
}

func refuseNoClient() error {
	return fault.Refuse("no coding agent is installed, or none is on PATH").
		WithHint("install Claude Code or Codex, or name yours with --client; `handoff demo` needs none")
}

// setReviewers reads the words of --review. With none, another vendor's client reviews if one is installed.
// The workers' own clients come after it, for when there is none or it is at its limit.
func setReviewers(o *task.Options, words, installed []string) error {
	o.Reviewers, o.PersonReviews = nil, false
	if len(words) == 0 {
		isOtherVendor := func(name string) bool { return name != vendorOf(o.Clients[0]) }
		hasTwoVendors := slices.ContainsFunc(o.Clients, func(spec string) bool { return isOtherVendor(vendorOf(spec)) })
		if at := slices.IndexFunc(installed, isOtherVendor); at >= 0 && !hasTwoVendors {
			o.Reviewers = []string{installed[at]}
		}
		o.Reviewers = append(o.Reviewers, o.Clients...)
		return nil
	}
	for _, word := range words {
		switch strings.ToLower(strings.TrimSpace(word)) {
		case reviewByPerson:
			o.PersonReviews = true
		case reviewByNobody:
			if len(words) > 1 {
				return fault.Refuse("--review none cannot go with another reviewer").WithHint("give one of them")
			}
		default:
			o.Reviewers = append(o.Reviewers, word)
		}
	}
	return nil
}

// vendorOf returns the built-in client that a command starts, also behind a path or a wrapper.
func vendorOf(spec string) string {
	if c, _ := clients.StartedBy(strings.Fields(spec)); c != nil {
		return c.Traits().Name
	}
	return task.ClientName(spec)
}
