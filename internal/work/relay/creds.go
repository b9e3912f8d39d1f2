package relay

import (
	"encoding/base64"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
)

const maxCreds = 1 << 20

// credentials is what a --creds file holds. No error or log may quote it.
type credentials struct {
	host         string // It is empty unless the file names one.
	password     string
	jwt          string
	key          nkeys.KeyPair
	certificates string // They are in PEM.
}

// readCreds reads a file of `relay init`, a NATS credentials or seed file, or one line: USER:PASSWORD.
func readCreds(path string) (credentials, error) {
	if path == "" {
		return credentials{}, nil
	}
	data, err := files.Read(path, maxCreds)
	if err != nil {
		return credentials{}, fault.Refuse("cannot read the credentials: %w", err).WithHint("give --creds the file that was made for this host")
	}
	c, ok := parseCreds(files.Text(data))
	if !ok {
		return credentials{}, fault.Refuse("%s holds no credentials", path).
			WithHint("use a file from `handoff relay init`, a NATS .creds file, or one line: USER:PASSWORD")
	}
	return c, nil
}

func parseCreds(text string) (credentials, bool) {
	find := func(pattern string) string {
		if match := regexp.MustCompile(pattern).FindStringSubmatch(text); match != nil {
			return match[1]
		}
		return ""
	}
	seed := find(`(?m)^\s*(SU[A-Z2-7]{56})\s*$`)
	if seed == "" {
		return parsePassword(text)
	}
	key, err := nkeys.FromSeed([]byte(seed))
	if err != nil {
		return credentials{}, false
	}
	c := credentials{
		key:          key,
		host:         find(`(?m)^\s*host:\s*([\w-]+)\s*$`),
		jwt:          find(`USER JWT-+\s+(\S+)`),
		certificates: find(`(?s)(-----BEGIN CERTIFICATE.*END CERTIFICATE-----)`),
	}
	if c.host == "" {
		c.host = userOf(c.jwt)
	}
	return c, true
}

func parsePassword(text string) (credentials, bool) {
	line := strings.TrimSpace(text)
	user, password, _ := strings.Cut(line, ":")
	if user == "" || password == "" || strings.Contains(line, "\n") {
		return credentials{}, false
	}
	return credentials{host: user, password: password}, true
}

// userOf returns the name in a user's JWT, or "". The server checks the token; the name is only a default.
func userOf(jwt string) string {
	var claims struct{ Name string }
	if parts := strings.Split(jwt, "."); len(parts) == 3 {
		data, _ := base64.RawURLEncoding.DecodeString(parts[1])
		_ = json.Unmarshal(data, &claims)
	}
	return claims.Name
}

func (c credentials) options() []nats.Option {
	switch {
	case c.jwt != "":
		return []nats.Option{nats.UserJWT(func() (string, error) { return c.jwt, nil }, c.key.Sign)}
	case c.key != nil:
		public, _ := c.key.PublicKey()
		return []nats.Option{nats.Nkey(public, c.key.Sign)}
	case c.password != "":
		return []nats.Option{nats.UserInfo(c.host, c.password)}
	}
	return nil
}
