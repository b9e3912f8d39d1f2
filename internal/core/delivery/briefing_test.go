package delivery

import (
	"fmt"
	"strings"
	"testing"

	"handoff/internal/brief/tokens"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/rig/fixture"
	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
)

func TestABriefingStaysShortInALargeTeam(t *testing.T) {
	fixture.Slow(t)
	s, err := Open(home.Home{Dir: t.TempDir(), Drop: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer s.DB.Close()
	var a *team.Agent
	err = s.DB.Write(func(tx store.Q) error {
		for i := range 100 {
			a = &team.Agent{Scope: "the-shop-and-its-admin-pages", Name: fmt.Sprint("w", i), Client: "codex"}
			if err := team.Save(tx, a); err != nil {
				return err
			}
		}
		if text, err := Briefing(tx, a); err != nil || (tokens.Counter{}).Count(text) >= 400 || !strings.Contains(text, "w0 (codex)") || !strings.Contains(text, " more.") {
			t.Errorf("%d tokens, %v: %s", tokens.Counter{}.Count(text), err, text)
		}
		for range 50 {
			m := &mail.Message{Scope: a.Scope, From: "w0", To: a.Name, Type: mail.TypeTask, Body: strings.Repeat("漢", 5000)}
			if _, err := mail.Add(tx, m); err != nil {
				return err
			}
			if err := mail.Move(tx, mail.Read, m); err != nil {
				return err
			}
		}
		text, err := Briefing(tx, a)
		if len(text) > mail.MaxHandover/2 || !strings.Contains(text, "and 38 more") {
			t.Errorf("with open requests it has %d bytes: %s", len(text), text)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
