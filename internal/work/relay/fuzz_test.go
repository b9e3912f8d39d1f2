package relay

import (
	"slices"
	"strings"
	"testing"

	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/rig/fixture"
	"handoff/internal/storage/home"
)

// Whatever a host sends, it must not fail the queue, nor be stored as from anybody but that host.
func FuzzEnvelope(f *testing.F) {
	fixture.Slow(f)
	const letter = `"from_scope":"shop","from":"impl","scope":"shop","to":"user","type":"note"`
	for _, seed := range []string{"", "{}", `{"items":[7,null]}`, `{"items":[{"id":"aaaaaaaaaaaa",` + letter + `,"body":"aGk=","size":2}]}`,
		`{"items":[{"id":"bbbbbbbbbbbb",` + letter + `,"body":"aGk=","size":4},{"id":"bbbbbbbbbbbb",` + letter + `,"body":"aGk=","offset":2,"size":4}]}`,
		`{"items":[{"id":"cccccccccccc","state":"dead","version":9,"reason":"no"}]}`, `{"items":[{"id":"dddddddddddd","offset":9223372036854775807,"size":-1}]}`} {
		f.Add([]byte(seed))
	}
	service, err := delivery.Open(home.Home{Dir: f.TempDir(), Drop: f.TempDir()})
	if err != nil {
		f.Fatal(err)
	}
	defer service.DB.Close()
	if _, err = team.EnsureScope(service.DB, "shop", ""); err != nil || team.SetShared(service.DB, "shop", true) != nil {
		f.Fatal("cannot share", err)
	}
	w := &worker{Service: service, server: team.Server{Host: "here"}}
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := w.receive(t.Context(), "there", data); err != nil {
			t.Fatal(err)
		}
		stored, err := mail.Latest(service.DB, "", 5)
		if err != nil || slices.ContainsFunc(stored, func(m *mail.Message) bool { return mail.Host(m.From) != "there" || m.Scope != "shop" }) {
			t.Errorf("stored %+v: %v", stored, err)
		}
	})
}

func FuzzCredentials(f *testing.F) {
	seed := "SU" + strings.Repeat("A", 56)
	for _, text := range []string{"", "a:b", "host: a\n" + seed + "\n-----BEGIN CERTIFICATE-----\n-----END CERTIFICATE-----", "-----BEGIN NATS USER JWT-----\na.e30.c\n" + seed} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if c, ok := parseCreds(text); ok && len(c.options()) == 0 {
			t.Errorf("%q is taken for credentials, and logs in as nobody", text)
		}
	})
}
