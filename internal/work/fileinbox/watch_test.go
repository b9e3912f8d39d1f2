package fileinbox

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/rig/fixture"
	"handoff/internal/storage/home"
)

func TestMain(m *testing.M) { fixture.Main(m) }

const implInbox = "to-impl.shop.txt"

// drop is a drop directory and its watcher, for the scope shop with the agent impl.
type drop struct {
	*watcher
	t *testing.T
}

func newDrop(t *testing.T) drop {
	fixture.Slow(t)
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells at once that a writer is done")
	}
	service, err := delivery.Open(home.Home{Dir: fixture.Dir(t), Drop: fixture.Dir(t)})
	fixture.Must(t, err)
	t.Cleanup(func() { _ = service.DB.Close() })
	d := drop{watcher: &watcher{Service: service}, t: t}
	_, err = team.EnsureScope(d.DB, "shop", "")
	fixture.Must(t, err)
	d.enrol("impl")
	return d
}

func (d drop) enrol(name string) {
	fixture.Must(d.t, team.Save(d.DB, &team.Agent{Scope: "shop", Name: name}))
}

func (d drop) path(name string) string { return filepath.Join(d.Home.Drop, name) }

func (d drop) writeAndScan(name, text string) {
	fixture.Write(d.t, d.path(name), text)
	fixture.Must(d.t, d.scan())
}

func (d drop) unread(name string) []*mail.Message {
	messages, err := mail.Box{Scope: "shop", Name: name}.Unread(d.DB)
	fixture.Must(d.t, err)
	fixture.Must(d.t, mail.LoadBodies(d.DB, messages...))
	return messages
}

func (d drop) bodies(name string) []string {
	var bodies []string
	for _, m := range d.unread(name) {
		bodies = append(bodies, m.Body)
	}
	return bodies
}

// logged counts the lines of the log that have these words.
func (d drop) logged(words string) int {
	lines, err := linesAfter(d.DB, "", 0, keptLines)
	fixture.Must(d.t, err)
	return strings.Count(fmt.Sprint(lines), words)
}

func (d drop) filesEndingIn(suffix string) []string {
	paths, err := filepath.Glob(d.path("*" + suffix))
	fixture.Must(d.t, err)
	return paths
}

func TestAFileBecomesMailAndIsLeftEmpty(t *testing.T) {
	d := newDrop(t)
	d.writeAndScan(implInbox, "hello")
	fixture.Must(t, d.scan())
	fixture.Want(t, "the mail", d.bodies("impl"), []string{"hello"})
	fixture.Want(t, "its sender", d.unread("impl")[0].From, team.File)
	fixture.Want(t, "the file", fixture.Read(t, d.path(implInbox)), "")
	fixture.Want(t, "copies", d.filesEndingIn(takenSuffix), []string{})
}

func TestTextsWaitInOrderUntilTheirAgentExists(t *testing.T) {
	d := newDrop(t)
	d.writeAndScan("to-audit.shop.txt", "first")
	d.writeAndScan("to-audit.shop.txt", "second")
	fixture.Want(t, "warnings", d.logged("no target bound for audit"), 1)
	d.enrol("audit")
	fixture.Must(t, d.scan())
	fixture.Want(t, "the mail", d.bodies("audit"), []string{"first", "second"})
}

func TestAFileThatIsStillBeingWrittenIsSentWholeAndFirst(t *testing.T) {
	d := newDrop(t)
	writer, err := os.Create(d.path(implInbox))
	fixture.Must(t, err)
	fmt.Fprint(writer, "one half")
	fixture.Must(t, d.scan())
	d.writeAndScan(implInbox, "later")
	fixture.Want(t, "while it is open", d.bodies("impl"), []string{})
	fmt.Fprint(writer, " and the other")
	fixture.Must(t, writer.Close())
	fixture.Must(t, d.scan())
	fixture.Want(t, "once it is closed", d.bodies("impl"), []string{"one half and the other", "later"})
}

func TestACopyThatAKilledCourierLeftIsNotSentTwice(t *testing.T) {
	d := newDrop(t)
	left := d.path(copyName(implInbox, 7))
	for range 2 {
		fixture.Write(t, left, "hello")
		fixture.Must(t, os.Chtimes(left, time.Unix(1, 0), time.Unix(1, 0)))
		fixture.Must(t, d.scan())
	}
	fixture.Want(t, "the mail", d.bodies("impl"), []string{"hello"})
}

func TestATextThatCannotBeMailIsKeptAndExplained(t *testing.T) {
	for _, c := range []struct{ file, text, reason string }{
		{"to-impl.txt", "hello", "refusing unscoped"},
		{"to-handoff.shop.txt", "hello", "no agent can have the name"},
		{implInbox, "caf\xe9", "not UTF-8"},
		{implInbox, strings.Repeat("x", mail.MaxBody+1), "1 MiB"},
	} {
		d := newDrop(t)
		d.writeAndScan(c.file, c.text)
		kept := d.filesEndingIn(refusedSuffix)
		if len(kept) != 1 || fixture.Read(t, kept[0]) != c.text || d.logged(c.reason) != 1 {
			t.Errorf("for %q it keeps %v, and gives the reason %d times", c.reason, kept, d.logged(c.reason))
		}
	}
}

func TestALinkIsNeverFollowed(t *testing.T) {
	d := newDrop(t)
	private := filepath.Join(t.TempDir(), "private")
	fixture.Write(t, private, "not for an agent")
	fixture.Must(t, os.Symlink(private, d.path(implInbox)))
	fixture.Must(t, os.Symlink(private, d.path(copyName(implInbox, 7))))
	fixture.Must(t, d.scan())
	fixture.Want(t, "the mail", d.bodies("impl"), []string{})
	fixture.Want(t, "warnings", d.logged("refusing symlink"), 1)
}

func TestDeliveredIsLoggedOnlyWithTheProofAndOnce(t *testing.T) {
	d := newDrop(t)
	d.writeAndScan(implInbox, "hello")
	m := d.unread("impl")[0]
	var counts []int
	for _, state := range []mail.State{mail.Sent, mail.Delivered, mail.Read} {
		fixture.Must(t, mail.Move(d.DB, state, m))
		fixture.Must(t, d.scan())
		counts = append(counts, d.logged("delivered to IMPL/shop"))
	}
	fixture.Want(t, "lines after each state", counts, []int{0, 1, 1})
}

func TestAFollowerSeesItsOwnScopeAndWhatConcernsAll(t *testing.T) {
	d := newDrop(t)
	for _, scope := range []string{"shop", "blog", ""} {
		fixture.Must(t, Log(d.DB, scope, "for "+scope))
	}
	lines, err := Follow(t.Context(), &delivery.Request{Service: d.Service, Scope: "shop"}, 0)
	fixture.Must(t, err)
	fixture.Want(t, "the lines", lines, []Line{{1, "for shop"}, {3, "for "}})
}

func TestCopiesKeepTheirOrderWhenTheClockIsSetBack(t *testing.T) {
	fixture.Want(t, "the next stamp", nextStamp([]string{copyName(implInbox, 500)}, time.Unix(0, 100)), 501)
}
