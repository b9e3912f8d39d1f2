package delivery

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"handoff/internal/client"
	"handoff/internal/client/standin"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/proc"
	"handoff/internal/rig/fixture"
)

// The simulation plays a sender, a courier and a client in a seeded random order, and lets each of them fail.
// All decisions are made by the product's own code. It is judged only by what the client's transcripts hold.
//
// It assumes one thing, as the product does: a record that a client does write is on disk before settleTime has passed
// by the product's clock. So the client writes out what it has before the clock jumps.

const writeLag = 500 * time.Millisecond

// simulated is the delivery under test.
type simulated interface {
	send(body string, silent bool) error
	hook(e client.Event, from Origin) (client.Answer, error)
	// advance commits an observation, and reports whether a ring is due.
	advance(seen observation) (bool, error)
	noteRing(at time.Time) error
	process() proc.ID
	// states returns the state of each message that was sent, in order.
	states() ([]mail.State, error)
}

type unwrittenLine struct {
	standin.Line
	due time.Time
}

type simulation struct {
	t        *testing.T
	random   *rand.Rand
	now      time.Time
	delivery simulated
	dir      string
	faults   bool
	happened map[string]int
	sent     int
	handed   map[int]int  // how often each message was in a hook's answer
	look     *observation // what the courier has seen and not yet committed

	// hidesTranscript makes the hooks name a file that stays empty.
	hidesTranscript bool

	// These are the client's.
	pid, session  int
	running, busy bool
	rings         int
	personWaits   bool
	unwritten     []unwrittenLine
	written       []standin.Line // of all its sessions
}

func newSimulation(t *testing.T, seed uint64) *simulation {
	log.SetOutput(io.Discard)
	t.Cleanup(func() { log.SetOutput(os.Stderr) })
	return &simulation{
		t: t, random: rand.New(rand.NewPCG(seed, 16)), now: time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC), dir: t.TempDir(),
		happened: map[string]int{}, handed: map[int]int{}, pid: 1 << 29, // No real process has such a number.
	}
}

func (s *simulation) clock() time.Time { return s.now }

// fails reports whether a fault strikes now, which it does one time in so many.
func (s *simulation) fails(name string, oneIn int) bool {
	if !s.faults || s.random.IntN(oneIn) != 0 {
		return false
	}
	s.happened[name]++
	return true
}

// run sends so many messages under faults, lets the rest of the mail flow without any, and returns what is wrong.
func (s *simulation) run(messages int) error {
	s.faults = true
	for s.sent < messages {
		switch s.random.IntN(10) {
		case 0:
			s.sent++
			silent := s.sent < messages && s.random.IntN(8) == 0
			padding := strings.Repeat("x", 1<<s.random.IntN(13))
			fixture.Must(s.t, s.delivery.send(fmt.Sprintf("{message %d} %s", s.sent, padding), silent))
		case 1, 2, 3:
			s.stepCourier()
		case 4, 5, 6:
			s.stepClient()
		default:
			s.stepClock()
		}
	}
	s.faults = false
	for range 1000 {
		states, err := s.delivery.states()
		fixture.Must(s.t, err)
		open := slices.ContainsFunc(states, func(state mail.State) bool { return state != mail.Read && state != mail.Dead })
		if !open {
			s.write(len(s.unwritten))
			return s.judge(states)
		}
		s.stepCourier()
		s.stepClient()
		s.pass(time.Second)
	}
	return errors.New("mail is stuck")
}

func (s *simulation) stepClock() {
	if !s.fails("clock jump", 25) {
		s.pass(time.Duration(s.random.IntN(1500)) * time.Millisecond)
		return
	}
	s.write(len(s.unwritten))
	jumps := []time.Duration{5 * time.Second, 90 * time.Second, time.Hour, 30 * 24 * time.Hour}
	s.now = s.now.Add(jumps[s.random.IntN(len(jumps))] * time.Duration(1-2*s.random.IntN(2)))
}

func (s *simulation) pass(d time.Duration) {
	s.now = s.now.Add(d)
	for len(s.unwritten) > 0 && !s.unwritten[0].due.After(s.now) {
		s.write(1)
	}
}

// stepCourier either looks at the agent or acts on its last look, so that anything can happen between the two.
func (s *simulation) stepCourier() {
	if s.look == nil {
		seen := observation{at: s.now, process: s.delivery.process(), alive: s.running, screenRead: s.running}
		seen.Activity = map[bool]client.Activity{true: client.Working, false: client.Waiting}[s.busy]
		seen.screen.Activity = seen.Activity
		s.look = &seen
		return
	}
	seen := *s.look
	s.look = nil
	due, err := s.delivery.advance(seen)
	fixture.Must(s.t, err)
	if !due {
		return
	}
	if s.running && !s.fails("ring lost", 8) {
		s.rings++
	}
	if !s.fails("courier killed after its ring", 8) {
		fixture.Must(s.t, s.delivery.noteRing(s.now))
	}
}

func (s *simulation) stepClient() {
	switch {
	case !s.running:
		s.pid++
		s.running = true
		s.start(s.session == 0 || s.random.IntN(2) == 0)
	case s.fails("client killed", 30):
		s.write(s.random.IntN(len(s.unwritten) + 1))
		s.running, s.busy, s.rings, s.unwritten = false, false, 0, nil
	case s.busy:
		s.stepTurn()
	case s.fails("conversation cleared", 40):
		s.write(len(s.unwritten))
		s.start(true)
	case s.rings > 0:
		s.rings--
		s.busy = s.hook(client.Event{Kind: client.Prompted, Ring: client.ByKeys}).Block == ""
	case s.personWaits || s.fails("person's prompt", 10):
		s.personWaits, s.busy = false, true
		s.hook(client.Event{Kind: client.Prompted, Human: true})
	}
}

func (s *simulation) start(newSession bool) {
	if newSession {
		s.session++
		s.written = append(s.written, standin.Line{Type: "forgotten"})
	}
	s.hook(client.Event{Kind: client.Started})
}

func (s *simulation) stepTurn() {
	switch {
	case s.fails("Esc", 20):
		s.busy, s.personWaits = false, true
	case s.fails("compaction", 20):
		s.record("forgotten", "")
		s.write(len(s.unwritten))
		s.hook(client.Event{Kind: client.Started, Compacted: true, Dropped: true})
	case s.random.IntN(2) == 0:
		s.record("reply", "ok")
		s.hook(client.Event{Kind: client.ToolsDone})
	default:
		s.record("reply", "ok")
		s.busy = s.hook(client.Event{Kind: client.Stopping}).Context != ""
	}
}

// hook runs a hook, and returns what the client got of its answer.
func (s *simulation) hook(e client.Event) client.Answer {
	if e.Kind != client.Started && s.fails("hook killed before its commit", 15) {
		return client.Answer{}
	}
	e.Session, e.Transcript = fmt.Sprint("session-", s.session), s.transcript()
	if s.hidesTranscript {
		e.Transcript += ".empty"
	}
	from := Origin{Client: standin.Client{}, Process: proc.Info{ID: proc.ID{PID: s.pid, Start: "simulated"}, TTY: 1}}
	answer, err := s.delivery.hook(e, from)
	fixture.Must(s.t, err)
	numbers := messagesIn(answer.Context)
	for _, n := range numbers {
		s.handed[n]++
	}
	if len(numbers) > 0 && s.fails("hook's output discarded", 5) {
		return client.Answer{}
	}
	if answer.Context != "" {
		s.record("context", answer.Context)
	}
	return answer
}

func (s *simulation) transcript() string {
	return filepath.Join(s.dir, fmt.Sprint(s.session, ".jsonl"))
}

// record adds a line that reaches the disk a little later, or at once.
func (s *simulation) record(kind, text string) {
	s.unwritten = append(s.unwritten, unwrittenLine{standin.Line{Type: kind, Text: text}, s.now.Add(writeLag)})
	s.write(s.random.IntN(len(s.unwritten) + 1))
}

// write puts the n oldest unwritten lines on disk.
func (s *simulation) write(n int) {
	for _, line := range s.unwritten[:n] {
		appendLines(s.t, s.transcript(), line.Line)
		s.written = append(s.written, line.Line)
	}
	s.unwritten = s.unwritten[n:]
}

func messagesIn(text string) (numbers []int) {
	for _, rest := range strings.Split(text, "{message ")[1:] {
		digits, _, _ := strings.Cut(rest, "}")
		n, _ := strconv.Atoi(digits)
		numbers = append(numbers, n)
	}
	return numbers
}

// judge demands that the model has replied to each message once and in order. Only a message whose hand-overs
// have failed too often may be dead instead.
func (s *simulation) judge(states []mail.State) error {
	var inContext, answered []int
	for _, line := range s.written {
		switch line.Type {
		case "context":
			inContext = append(inContext, messagesIn(line.Text)...)
		case "reply":
			answered, inContext = append(answered, inContext...), nil
		case "forgotten":
			inContext = nil
		}
	}
	times := map[int]int{}
	for _, n := range answered {
		if times[n]++; times[n] > 1 {
			return fmt.Errorf("message %d arrived twice", n)
		}
	}
	for i, state := range states {
		n := i + 1
		rightlyDead := state == mail.Dead && s.handed[n] >= mail.MaxFailures
		switch {
		case times[n] == 0 && !rightlyDead:
			return fmt.Errorf("message %d is lost, and shows as %s", n, state)
		case times[n] == 1 && state != mail.Read:
			return fmt.Errorf("message %d arrived, and shows as %s", n, state)
		}
	}
	if !slices.IsSorted(answered) {
		return fmt.Errorf("mail arrived out of order: %v", answered)
	}
	return nil
}

// inMemory runs the product's transactions on an agent and a mailbox in memory.
type inMemory struct{ agentTx }

func newInMemory(box mailbox, clock func() time.Time) inMemory {
	return inMemory{agentTx{agent: &team.Agent{Scope: "shop", Name: "impl", Client: standin.Name}, box: box, now: clock}}
}

func (m inMemory) send(body string, silent bool) error {
	m.box.(interface{ add(string) *mail.Message }).add(body).Silent = silent
	return nil
}

func (m inMemory) hook(e client.Event, from Origin) (answer client.Answer, err error) {
	m.agent.FollowClock(m.now())
	if needsBinding(m.agent, e, from) {
		if err := m.bind(e, from); err != nil {
			return answer, err
		}
	}
	_, err = m.followHook(unrestricted(e), &answer)
	return answer, err
}

func (m inMemory) advance(seen observation) (bool, error) {
	m.agent.FollowClock(m.now())
	exited, err := m.followObservation(seen)
	if err != nil {
		return false, err
	}
	if exited {
		return false, m.followExit()
	}
	if err := m.requeueOverdue(); err != nil {
		return false, err
	}
	count, err := m.box.CountUpToOne()
	return isRingDue(m.agent, count, ringInput{}, m.now()), err
}

func (m inMemory) noteRing(at time.Time) error {
	recordRing(m.agent, at, client.TypedRing().Timeout, m.now())
	return nil
}

func (m inMemory) process() proc.ID { return m.agent.Process }

func (m inMemory) states() ([]mail.State, error) {
	return m.box.(interface{ states() []mail.State }).states(), nil
}

// onStore runs the Service on a real store.
type onStore struct{ bench }

func (o onStore) send(body string, silent bool) error {
	_, err := o.asPerson().Send(o.t.Context(), Draft{To: "impl", Body: body, Silent: silent})
	return err
}

func (o onStore) hook(e client.Event, from Origin) (client.Answer, error) {
	// The clock stands still during a hook, so the hook must not wait for a proof.
	ctx, cancel := context.WithCancel(o.t.Context())
	cancel()
	return o.OnEvent(ctx, o.agent(), e, from)
}

func (o onStore) advance(seen observation) (bool, error) {
	state, err := o.commitLook(o.key, seen)
	if err != nil {
		return false, err
	}
	return o.shouldRing(state), nil
}

func (o onStore) noteRing(at time.Time) error {
	return o.Service.noteRing(o.agent(), at, client.TypedRing().Timeout)
}

func (o onStore) process() proc.ID { return o.agent().Process }

func (o onStore) states() (states []mail.State, err error) {
	all, err := mail.Latest(o.DB, "shop", -1)
	for _, m := range all {
		if m.To == "impl" {
			states = append(states, m.State)
		}
	}
	return states, err
}

func TestMailArrivesOnceAndInOrderThroughCrashesAndClockJumps(t *testing.T) {
	seeds := uint64(40)
	if testing.Short() {
		seeds = 12
	}
	happened := map[string]int{}
	for seed := range seeds {
		s := newSimulation(t, seed)
		s.delivery = newInMemory(&memoryBox{}, s.clock)
		if err := s.run(60); err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
		for fault, n := range s.happened {
			happened[fault] += n
		}
	}
	const kindsOfFault = 10
	if len(happened) != kindsOfFault {
		t.Errorf("some faults never struck: %v", happened)
	}
	t.Log(happened)
}

func TestMailArrivesOnceAndInOrderOnTheRealStore(t *testing.T) {
	b := newBench(t, standin.Name)
	s := newSimulation(t, 1)
	b.Clock, s.delivery = s.clock, onStore{b}
	if err := s.run(100); err != nil {
		t.Error(err)
	}
}

// trustingBox takes the proof step out: what a hook has handed over counts as read.
type trustingBox struct{ *memoryBox }

func (b trustingBox) Move(state mail.State, messages ...*mail.Message) error {
	if state == mail.Sent {
		state = mail.Read
	}
	return b.memoryBox.Move(state, messages...)
}

func TestTheSimulationFindsLostMailWithoutTheProofStep(t *testing.T) {
	s := newSimulation(t, 0)
	s.delivery = newInMemory(trustingBox{&memoryBox{}}, s.clock)
	if err := s.run(60); err == nil || !strings.Contains(err.Error(), "is lost") {
		t.Errorf("the simulation found %v", err)
	}
}

func TestTheSimulationFindsRepeatedMailIfTheTranscriptIsNotRead(t *testing.T) {
	s := newSimulation(t, 0)
	s.delivery, s.hidesTranscript = newInMemory(&memoryBox{}, s.clock), true
	if err := s.run(10); err == nil || !strings.Contains(err.Error(), "twice") {
		t.Errorf("the simulation found %v", err)
	}
}
