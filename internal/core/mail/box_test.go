package mail

import (
	"testing"
	"time"

	"handoff/internal/rig/fixture"
	"handoff/internal/storage/store"
)

var auditBox = Box{Scope: "shop", Name: "audit"}

// queueMessage adds a message in the scope shop. By default it is from impl to audit.
func queueMessage(t *testing.T, db *store.DB, m Message) *Message {
	t.Helper()
	m.Scope, m.Body = "shop", "hello"
	if m.From == "" {
		m.From = "impl"
	}
	if m.To == "" {
		m.To = "audit"
	}
	fixture.Must(t, db.Write(func(tx store.Q) error {
		_, err := Add(tx, &m)
		return err
	}))
	return &m
}

func TestEachSendersMailToABoxIsNumberedByItself(t *testing.T) {
	db := open(t)
	var numbers []int
	for _, m := range []Message{{}, {From: "docs"}, {}, {To: "docs"}} {
		numbers = append(numbers, queueMessage(t, db, m).Seq)
	}
	fixture.Want(t, "the numbers", numbers, []int{1, 1, 2, 1})
}

func TestABoxCountsOnlyUnreadMailAndKnowsWhichOfItWakes(t *testing.T) {
	db := open(t)
	queueMessage(t, db, Message{})
	queueMessage(t, db, Message{Silent: true})
	for _, state := range []State{Sent, Delivered, Read, Done, Dead} {
		fixture.Must(t, Move(db, state, queueMessage(t, db, Message{})))
	}
	count, err := auditBox.Count(db)
	fixture.Must(t, err)
	fixture.Want(t, "unread, in flight and waking", []int{count.Unread(), count.InFlight(), count.Waking}, []int{4, 2, 1})
}

func TestATaskIsOwedUntilItIsDoneAndNotOnlyRead(t *testing.T) {
	db := open(t)
	task := queueMessage(t, db, Message{Type: TypeTask})
	for _, step := range []struct {
		state State
		owed  int
	}{{Read, 1}, {Done, 0}} {
		fixture.Must(t, Move(db, step.state, task))
		owed, err := auditBox.Owed(db)
		fixture.Must(t, err)
		openBoxes, err := OpenBoxes(db)
		fixture.Must(t, err)
		counted, err := auditBox.CountOwed(db)
		fixture.Must(t, err)
		fixture.Want(t, "owed, counted and open when "+string(step.state),
			[]int{len(owed), counted, len(openBoxes)}, []int{step.owed, step.owed, step.owed})
	}
}

func TestQueuedMailFromOtherHostsIsFoundAmongTheRest(t *testing.T) {
	db := open(t)
	queueMessage(t, db, Message{})
	fixture.Must(t, Move(db, Sent, queueMessage(t, db, Message{From: "impl@desk"})))
	waiting := queueMessage(t, db, Message{From: "impl@desk"})
	found, err := auditBox.QueuedFromOtherHosts(db)
	fixture.Must(t, err)
	if len(found) != 1 || found[0].ID != waiting.ID {
		t.Errorf("it finds %+v", found)
	}
}

func TestSilentMailNeverGoesStale(t *testing.T) {
	db := open(t)
	queueMessage(t, db, Message{})
	queueMessage(t, db, Message{Silent: true})
	for age, want := range map[time.Duration]int{time.Minute: 1, 2 * time.Hour: 0, 0: 0} {
		stale, err := auditBox.Stale(db, age, time.Now().Add(time.Hour))
		fixture.Must(t, err)
		fixture.Want(t, "older than "+age.String(), stale, want)
	}
}

func TestAFollowerSeesAChangeToAnOlderMessage(t *testing.T) {
	db := open(t)
	older := queueMessage(t, db, Message{})
	queueMessage(t, db, Message{})
	seen, err := Rev(db)
	fixture.Must(t, err)
	fixture.Must(t, Move(db, Read, older))
	changed, err := ChangedSince(db, "shop", seen)
	fixture.Must(t, err)
	if len(changed) != 1 || changed[0].ID != older.ID {
		t.Errorf("it sees %+v", changed)
	}
}

func TestPruningKeepsWhatIsUnreadOrOwed(t *testing.T) {
	db := open(t)
	unread, owed, finished := queueMessage(t, db, Message{}), queueMessage(t, db, Message{Type: TypeTask}), queueMessage(t, db, Message{})
	fixture.Must(t, Move(db, Read, finished, owed))
	queueMessage(t, db, Message{}) // The latest change is always kept.
	_, err := Prune(db, "shop", time.Now().Add(time.Hour), 100)
	fixture.Must(t, err)
	left, err := GetAll(db, []string{unread.ID, owed.ID, finished.ID})
	fixture.Must(t, err)
	if len(left) != 2 || left[0].ID != unread.ID || left[1].ID != owed.ID {
		t.Errorf("it keeps %+v", left)
	}
}

func TestMailForAnotherHostStaysInTheOutboxUntilItsReceiptComes(t *testing.T) {
	db := open(t)
	m := queueMessage(t, db, Message{To: "audit@build"})
	wantInTransit := func(when string, want ...int) {
		t.Helper()
		here, there, err := CountInTransit(db)
		fixture.Must(t, err)
		fixture.Want(t, when, []int{here, there}, want)
	}
	wantInTransit("queued", 1, 0)
	outbox, err := Outbox(db, "build", 10)
	fixture.Must(t, err)
	fixture.Must(t, MarkPublished(db, "build", outbox[0].N))
	wantInTransit("published", 0, 1)
	fixture.Must(t, Republish(db))
	wantInTransit("after the server has lost its data", 1, 0)
	fixture.Must(t, SettleRemote(db, m, Read, 1, ""))
	wantInTransit("with its receipt", 0, 0)
}

func TestOnlyTheLatestStateOfAnotherHostsMailWaitsToBeReported(t *testing.T) {
	db := open(t)
	m := queueMessage(t, db, Message{From: "impl@build", Seq: 1})
	fixture.Must(t, Move(db, Read, m))
	outbox, err := Outbox(db, "build", 10)
	fixture.Must(t, err)
	if len(outbox) != 1 || outbox[0].State != Read {
		t.Errorf("the receipts are %+v", outbox)
	}
}
