package relay

import (
	"net"
	"net/url"
	"strings"

	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
)

// checkURLs reports whether any of a server's addresses is off loopback, and refuses those that are not safe to use.
// A refusal never quotes a whole address, since that may hold a password.
func checkURLs(s team.Server) (offLoopback bool, err error) {
	for address := range strings.SplitSeq(s.URL, ",") {
		if strings.Contains(address, "@") {
			return false, fault.Refuse("the URL holds credentials, which would show in process lists and logs").
				WithHint("put USER:PASSWORD in a file, and give that with --creds")
		}
		u, err := url.Parse(address)
		if err != nil || !isServerURL(u) {
			return false, fault.Refuse("that is not the URL of a NATS server").
				WithHint("write tls://NAME:4222, or nats://127.0.0.1:4222; for a cluster, several with commas between")
		}
		if isLoopback(u.Hostname()) {
			continue
		}
		if u.Scheme != "tls" || s.Creds == "" {
			return false, fault.Refuse("%s is off loopback, so it needs TLS and credentials", u.Hostname()).
				WithHint("use tls://%s with --creds FILE; `handoff relay init` sets such a server up", u.Host)
		}
		offLoopback = true
	}
	return offLoopback, nil
}

func isServerURL(u *url.URL) bool {
	hasKnownScheme := u.Scheme == "nats" || u.Scheme == "tls"
	hasMoreThanAHost := strings.Trim(u.Path, "/") != "" || u.RawQuery != "" || u.Fragment != ""
	return hasKnownScheme && u.Hostname() != "" && !hasMoreThanAHost
}

func isLoopback(name string) bool { return name == "localhost" || net.ParseIP(name).IsLoopback() }
