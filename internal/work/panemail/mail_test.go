package panemail

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/proc"
	"handoff/internal/rig/fixture"
	"handoff/internal/storage/home"
)

func TestMain(m *testing.M) { fixture.Main(m) }

// newRequest returns a person's request in the scope shop, on a machine without tmux.
func newRequest(t *testing.T) *delivery.Request {
	fixture.Slow(t)
	user := fixture.Home(t)
	t.Setenv("PATH", user)
	h, err := home.Find()
	fixture.Must(t, err)
	service, err := delivery.Open(h)
	fixture.Must(t, err)
	t.Cleanup(func() { _ = service.DB.Close() })
	_, err = team.EnsureScope(service.DB, "shop", "")
	fixture.Must(t, err)
	caller := delivery.Caller{Kind: delivery.KindPerson, Dir: user, Env: proc.Env{"HOME=" + user, "PATH=" + user}}
	return &delivery.Request{Service: service, Caller: caller, Scope: "shop"}
}

func unreadAt(t *testing.T, r *delivery.Request, target string) int {
	t.Helper()
	box, err := Count(t.Context(), r, target)
	fixture.Must(t, err)
	return box.Unread
}

func TestMailForAPaneThatDoesNotExistIsKeptOnlyOnDemand(t *testing.T) {
	r := newRequest(t)
	_, err := Send(t.Context(), r, delivery.Draft{To: "shop:1.2", Body: "hello"})
	fixture.WantRefusal(t, err, "there is no pane shop:1.2")
	_, err = Send(t.Context(), r, delivery.Draft{To: "shop:1.2", Body: "hello", ForceTarget: true})
	fixture.Must(t, err)
	fixture.Want(t, "unread", unreadAt(t, r, "shop:1.2"), 1)
}

func TestATargetThatTmuxWouldGuessAtIsRefused(t *testing.T) {
	r := newRequest(t)
	for _, target := range []string{"shop", "shop:1", "shop:main.2", "nobody"} {
		_, err := Send(t.Context(), r, delivery.Draft{To: target, Body: "hello", ForceTarget: true})
		fixture.WantRefusal(t, err, "is neither SESSION:WINDOW.PANE")
	}
}

func TestAddressesThatLookAlikeAsFileNamesKeepTheirMailApart(t *testing.T) {
	r := newRequest(t)
	for _, target := range []string{"a.b:1.2", "a_b:1.2", "a_b:1.2"} {
		_, err := Send(t.Context(), r, delivery.Draft{To: target, Body: "hello", ForceTarget: true})
		fixture.Must(t, err)
	}
	fixture.Want(t, "unread", []int{unreadAt(t, r, "a.b:1.2"), unreadAt(t, r, "a_b:1.2")}, []int{1, 2})
}

func TestSilentPaneMailStillWakesItsAgent(t *testing.T) {
	r := newRequest(t)
	fixture.Must(t, team.Save(r.DB, &team.Agent{Scope: "shop", Name: "impl", Client: "claude"}))
	_, err := Send(t.Context(), r, delivery.Draft{To: "impl", Body: "hello", Type: mail.TypeDone, Silent: true})
	fixture.Must(t, err)
	count, err := mail.Box{Scope: "shop", Name: "impl"}.Count(r.DB)
	fixture.Must(t, err)
	fixture.Want(t, "waking", count.Waking, 1)
}

func TestForwardedMailCanStillBeAnswered(t *testing.T) {
	for sender, want := range map[string]string{"impl": "old/impl", "new/impl": "impl", "other/impl": "other/impl", team.File: team.File} {
		fixture.Want(t, sender, senderAsSeenFrom("new", sender, "old"), want)
	}
}

func TestOldMailIsImportedOnceAndItsFilesStay(t *testing.T) {
	r := newRequest(t)
	const lines = `{"from":"a","to":"shop:1.2","body":"read"}` + "\nbroken\n" + `{"from":"a","to":"shop:1.2","body":"unread"}` + "\n"
	inbox := filepath.Join(os.Getenv("HOME"), ".claude/tmux-state/mailbox/shop_1_2")
	fixture.Write(t, inbox+".inbox.jsonl", lines)
	fixture.Write(t, inbox+".offset", "1\n")
	old := FindOldMail(r.Home, r.Env, r.Dir)
	fixture.Want(t, "messages and warnings", []int{old.Len(), len(old.Warnings)}, []int{1, 1})
	fixture.Must(t, old.Import(t.Context(), r.Service))
	fixture.Must(t, old.Import(t.Context(), r.Service))
	fixture.Want(t, "unread", unreadAt(t, r, "shop:1.2"), 1)
	fixture.Want(t, "found again", FindOldMail(r.Home, r.Env, r.Dir).Len(), 0)
	fixture.Want(t, "the old file", fixture.Read(t, inbox+".inbox.jsonl"), lines)
}

func TestOnlyATextOfTheNodeCLIThatHasNotExpiredIsImported(t *testing.T) {
	now := time.Date(2026, 1, 2, 3, 10, 0, 0, time.UTC)
	for text, want := range map[string]bool{
		`{"type":"text","timestamp":"2026-01-02T03:06:00Z"}`:                  true,
		`{"type":"text","timestamp":"2026-01-02T03:04:00Z"}`:                  false,
		`{"type":"text","timestamp":"2026-01-02T03:04:00Z","ttl_ms":3600000}`: true,
		`{"type":"event","timestamp":"2026-01-02T03:09:00Z"}`:                 false,
	} {
		_, imported := parseBridgeMessage(text, now)
		fixture.Want(t, text, imported, want)
	}
}
