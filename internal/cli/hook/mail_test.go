package hook

import (
	"strings"
	"testing"

	"handoff/internal/client"
	"handoff/internal/client/standin"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/proc"
	"handoff/internal/rig/fixture"
	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
)

// homeWithMail makes a home in which one message waits for impl, whose session is "one".
func homeWithMail(t *testing.T) (home.Home, func() mail.State) {
	fixture.Slow(t)
	dir := fixture.Home(t)
	h, err := home.Find()
	fixture.Must(t, err)
	db, err := store.Open(h)
	fixture.Must(t, err)
	t.Cleanup(func() { _ = db.Close() })
	_, err = team.EnsureScope(db, "shop", "")
	fixture.Must(t, err)
	fixture.Must(t, h.Arm(true))
	// Mail is handed only to a session whose transcript can prove it.
	session := client.Session{ID: "one", Dir: dir, Transcript: dir + "/one.jsonl"}
	fixture.Write(t, session.Transcript, "")
	a := &team.Agent{Scope: "shop", Name: "impl", Client: standin.Name, State: team.Idle, Hooked: true, Session: session}
	a.Process = proc.NonShellParent().ID
	fixture.Must(t, team.Save(db, a))
	fixture.Must(t, team.BindSession(db, a))
	m := &mail.Message{Scope: "shop", From: team.User, To: "impl", Body: "round the totals"}
	_, err = mail.Add(db, m)
	fixture.Must(t, err)
	return h, func() mail.State {
		stored, err := mail.Get(db, m.ID)
		fixture.Must(t, err)
		return stored.State
	}
}

// handsOver runs a prompt's hook, and reports whether it has printed the mail.
func handsOver(t *testing.T, h home.Home, payload string) bool {
	t.Helper()
	out, err := runPrompt(h, payload)
	fixture.Must(t, err)
	return strings.Contains(string(out.Stdout), "round the totals")
}

func TestMailIsRecordedAsHandedOverBeforeAHookPrintsIt(t *testing.T) {
	h, state := homeWithMail(t)
	fixture.Want(t, "printed, and its state", []any{handsOver(t, h, prompt), state()}, []any{true, mail.Sent})
}

func TestASessionThatIsNoAgentGetsNobodysMail(t *testing.T) {
	h, state := homeWithMail(t)
	printed := handsOver(t, h, `{"session_id": "another", "prompt": "hello"}`)
	fixture.Want(t, "printed, and its state", []any{printed, state()}, []any{false, mail.Queued})
}

func TestAHaltKeepsMailFromAHook(t *testing.T) {
	h, state := homeWithMail(t)
	fixture.Must(t, h.Halt("shop", "the database is down"))
	fixture.Want(t, "printed, and its state", []any{handsOver(t, h, prompt), state()}, []any{false, mail.Queued})
}

func TestAnEventThatDoesNotParseBlocksNothingAndTakesNoMail(t *testing.T) {
	h, state := homeWithMail(t)
	out, err := runPrompt(h, `{"session_id": "one", `)
	fixture.Want(t, "failed, exit and state", []any{err != nil, out.Exit, state()}, []any{true, 0, mail.Queued})
}
