package cli

import (
	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/platform/plain"
	"handoff/internal/storage/config"
)

// askForTrust shows a person the repository's settings, and trusts them if the person agrees.
func (a *app) askForTrust(d *delivery.Request, settings *config.Config) (trusted bool, err error) {
	path, text := settings.RepoFile()
	a.remark("%s:\n\n%s", path, plain.Text(text))
	if !a.agree("It will override your own settings, and the commands in it will run as you, outside any sandbox. Trust it?") {
		return false, nil
	}
	if err := settings.Trust(d.Home); err != nil {
		return false, err
	}
	a.print("Trusted, until it changes.")
	return true, nil
}

// offerTrust asks about a gate or set-up command that may not run yet, if mayAsk and there is a person to answer.
// It returns what is then still to be said of it, or "".
func (a *app) offerTrust(d *delivery.Request, dir string, mayAsk bool) (remark string, err error) {
	settings, untrusted := lane.UntrustedCommand(d.Home, dir)
	if untrusted == "" {
		return "", nil
	}
	if mayAsk && d.IsPerson() && isTerminal(a.in) && isTerminal(a.err) {
		a.remark("%s.", untrusted)
		if trusted, err := a.askForTrust(d, settings); trusted || err != nil {
			return "", err
		}
	}
	return untrustedLine(untrusted), nil
}

func untrustedLine(untrusted string) string { return untrusted + ". Review it with `handoff trust`" }
