package relay

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"handoff/internal/core/team"
)

func TestOffLoopbackNeedsTLSAndCredentials(t *testing.T) {
	const unsafe, garbled = "needs TLS and credentials", "not the URL"
	for _, c := range []struct{ url, creds, refusal string }{
		{"nats://127.0.0.1:4222", "", ""},
		{"nats://[::1]:4222,tls://localhost", "", ""},
		{"tls://relay.example:4222", "f", ""},
		{"tls://relay.example:4222", "", unsafe},
		{"nats://relay.example:4222", "f", unsafe},
		{"nats://127.0.0.1,nats://192.0.2.1", "f", unsafe},
		{"nats://127.0.0.1.example", "f", unsafe},
		{"nats://0.0.0.0", "", unsafe},
		{"tls://me:hunter2@relay.example", "f", "holds credentials"},
		{"ws://localhost", "", garbled},
		{"tls://localhost?token=hunter2", "", garbled},
		{"localhost:4222", "", garbled},
		{"", "", garbled},
	} {
		_, err := checkURLs(team.Server{URL: c.url, Creds: c.creds})
		said := fmt.Sprint(err)
		if (err == nil) != (c.refusal == "") || !strings.Contains(said, c.refusal) || strings.Contains(said, "hunter2") {
			t.Errorf("%q with credentials %q: %v, want %q", c.url, c.creds, err, c.refusal)
		}
	}
}

func TestStreamThatRewritesSubjectsIsRefused(t *testing.T) {
	if checkProvesSenders(jetstream.StreamConfig{}) != nil || checkProvesSenders(jetstream.StreamConfig{SubjectTransform: &jetstream.SubjectTransformConfig{}}) == nil {
		t.Error("only the second should be refused")
	}
}
