package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"handoff/internal/rig"
)

var faultSeed = flag.Uint64("seed", 1, "the seed of the faults")

// storm sends mail to three agents while it kills senders, hooks, the courier, agents and tmux, and a person types and opens dialogs.
// The pauses in it are the seeded timing of faults, and no waits for a state.
type storm struct {
	*crew
	random *rand.Rand
	names  []string
	drafts []string // all that the person has submitted
	faults map[string]int
	adapt  func([]blow) []blow // changes the list of faults
}

type blow struct {
	name string
	do   func()
}

const stormSenders = 4

func newStorm(t *testing.T, program string) *storm {
	s := &storm{crew: newCrew(t), random: rand.New(rand.NewPCG(*faultSeed, 0)), names: []string{"a", "b", "c"}, faults: map[string]int{}}
	rig.Need(t, s.Exists("/proc/self/cmdline"), "this test finds hooks in /proc")
	if program != "" {
		s.Run("sh", "-c", `rm "$1" && cp "$0" "$1"`, program, s.Bin+"/handoff").OK()
	}
	s.Write("~/.handoffrc", `{"mail": {"max_rings_per_hour": 0}}`)
	s.Setenv("SHELL", s.Program("recorder", `stty raw; exec cat >> ~/shell-keys`))
	var team []string
	for _, name := range s.names {
		team = append(team, s.standIn(name, rule{"when": "ask me", "dialog": true})+" --lose "+s.Path("~/lose"))
	}
	s.start(team...)
	return s
}

// sendAll sends each message until a send is seen to succeed, killing some on the way.
func (s *storm) sendAll(sender, count int, sent *atomic.Int64) {
	random := rand.New(rand.NewPCG(*faultSeed, uint64(sender+1)))
	for i := 0; i < count && !s.T.Failed(); {
		to := s.names[i%len(s.names)]
		body := fmt.Sprintf("(for %s from %d number %d)", to, sender, i)
		cmd := s.Command(rig.Cmd{Args: []string{"handoff", "send", to, "--id", body, body}})
		var stderr strings.Builder
		cmd.Stderr = &stderr
		if err := cmd.Start(); err != nil {
			s.T.Error(err)
			return
		}
		if random.IntN(8) == 0 {
			time.Sleep(time.Duration(random.IntN(30_000)) * time.Microsecond)
			_ = cmd.Process.Kill()
		}
		if err := cmd.Wait(); err == nil {
			i++
			sent.Add(1)
		} else if cmd.ProcessState.Exited() {
			s.T.Errorf("send: %v: %s", err, &stderr)
		}
		time.Sleep(time.Duration(random.IntN(100)) * time.Millisecond)
	}
}

func (s *storm) linger() { time.Sleep(time.Duration(s.random.IntN(700)) * time.Millisecond) }

// kill ends this World's processes whose command line matches.
func (s *storm) kill(pattern string) {
	for _, pid := range s.Processes() {
		args, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
		if p, err := os.FindProcess(pid); err == nil && regexp.MustCompile(pattern).Match(args) {
			_ = p.Kill()
		}
	}
}

// revive starts the agents that are gone, in new sessions or in their old ones.
func (s *storm) revive() {
	s.Handoff([]string{"start", "restore"}[s.random.IntN(2)], "--json").OK()
	for _, name := range s.names {
		s.Eventually(name+" is back", func() bool { return slices.Contains([]string{"idle", "busy"}, s.stored(name).State) })
	}
}

// typeAt has a person sit down at a pane, type and get up again.
func (s *storm) typeAt(pane *rig.Pane, text string) {
	person := pane.Attach()
	person.WaitFor("stand-in")
	person.Keys("C-u")
	s.Eventually("the input is empty", func() bool {
		person.Keys("C-u") // a ring that was pasted just before the person came is theirs to remove
		return regexp.MustCompile(`─\n» *\n─`).MatchString(pane.Screen())
	})
	person.Type(text)
	pane.WaitFor(text)
	person.Close()
	s.drafts = append(s.drafts, text)
}

func (s *storm) strike(n int) {
	name := s.names[s.random.IntN(len(s.names))]
	faults := []blow{
		{"courier killed", func() { s.kill("courier\x00run") }},
		{"hooks killed and one discarded", func() { s.kill("handoff\x00hook\x00"); s.Write("~/lose", "") }},
		{"agent killed", func() {
			pane := s.pane(name)
			s.kill("^[^\x00]*\x00stand-in\x00.*/" + name + `\.rules`)
			s.becomes(name, "gone")
			s.linger()
			pane.Close()
			s.revive()
		}},
		{"tmux killed", func() {
			s.Tmux("kill-server")
			for _, name := range s.names {
				s.becomes(name, "gone")
			}
			s.revive()
		}},
		{"draft", func() {
			pane := s.pane(name)
			s.typeAt(pane, fmt.Sprintf("draft %d.", n))
			s.linger()
			pane.Keys("Enter")
			s.Eventually("the draft is taken up", func() bool {
				return strings.Contains(strings.Join(s.transcript(name, "prompt"), ""), fmt.Sprintf("draft %d.", n))
			})
		}},
		{"dialog", func() {
			pane, before := s.pane(name), len(s.transcript(name, "dialog"))
			s.typeAt(pane, fmt.Sprintf("ask me %d.", n))
			pane.Keys("Enter")
			s.Eventually("the dialog opens", func() bool { return pane.Shows("Allow this") || len(s.transcript(name, "dialog")) > before })
			if s.linger(); pane.Shows("Allow this") {
				pane.Type("y")
			}
			s.Eventually("the dialog is answered", func() bool { return len(s.transcript(name, "dialog")) > before })
		}},
	}
	if s.adapt != nil {
		faults = s.adapt(faults)
	}
	fault := faults[n%len(faults)] // each at least once
	if n >= len(faults) {
		fault = faults[s.random.IntN(len(faults))]
	}
	s.faults[fault.name]++
	fault.do()
}

// run returns every way in which a promise was broken.
func (s *storm) run(messages int) []string {
	var senders sync.WaitGroup
	var sent atomic.Int64
	defer senders.Wait()
	for sender := range stormSenders {
		senders.Go(func() { s.sendAll(sender, messages/stormSenders, &sent) })
	}
	for n := 0; int(sent.Load()) < messages || n < 6; n++ {
		if s.T.Failed() {
			break
		}
		s.strike(n)
		s.linger()
	}
	s.Run("rm", "-f", s.Path("~/lose")).OK()
	for _, name := range s.names {
		s.Eventually(name+" has no unread mail", func() bool { a := s.stored(name); return a.Unread == 0 && a.State == "idle" })
	}
	s.T.Logf("%d messages, seed %d: %v", messages, *faultSeed, s.faults)
	return s.judge(messages)
}

func (s *storm) judge(messages int) (broken []string) {
	got := 0
	for _, name := range s.names {
		next := map[int]int{}
		for _, line := range s.answered(name, &broken) {
			var to string
			var sender, i int
			_, _ = fmt.Sscanf(line, "(for %s from %d number %d)", &to, &sender, &i)
			if to != name || i/len(s.names) != next[sender] {
				broken = append(broken, fmt.Sprintf("mail: %s got %s as that sender's number %d to it", name, line, next[sender]))
			}
			next[sender] = i/len(s.names) + 1
			got++
		}
	}
	if got != messages {
		broken = append(broken, fmt.Sprintf("mail: the models answered %d of %d messages", got, messages))
	}
	if s.Exists("~/shell-keys") && s.Read("~/shell-keys") != "" {
		broken = append(broken, fmt.Sprintf("keys: a shell got %q", s.Read("~/shell-keys")))
	}
	return broken
}

// answered returns the bodies that an agent's model replied to, over all its sessions. Those that a session died
// on before any reply are for the next one.
func (s *storm) answered(name string, broken *[]string) (bodies []string) {
	paths, _ := filepath.Glob(s.Path("~/.local/state/handoff/agents/shop/" + name + "/*.jsonl"))
	written := func(path string) time.Time { info, _ := os.Stat(path); return info.ModTime() }
	slices.SortFunc(paths, func(a, b string) int { return written(a).Compare(written(b)) })
	body, ring := regexp.MustCompile(`\(for \w from \d+ number \d+\)`), regexp.MustCompile(`^handoff ring \w{8}: [a-z, ]+ inbox$`)
	for _, path := range paths {
		var unanswered []string
		for line := range strings.Lines(s.Read(path)) {
			var r struct{ Type, Text string }
			_ = json.Unmarshal([]byte(line), &r)
			switch {
			case r.Type == "context":
				unanswered = append(unanswered, body.FindAllString(r.Text, -1)...)
			case r.Type == "reply":
				bodies, unanswered = append(bodies, unanswered...), nil
			case r.Type == "prompt" && !ring.MatchString(r.Text) && !slices.Contains(s.drafts, r.Text):
				*broken = append(*broken, fmt.Sprintf("keys: %s was prompted with %q", name, r.Text))
			case r.Type == "dialog" && r.Text != "y":
				*broken = append(*broken, fmt.Sprintf("keys: %s's dialog was answered with %q", name, r.Text))
			}
		}
	}
	return bodies
}

func (s *storm) demand(messages int) {
	if broken := s.run(messages); len(broken) > 0 {
		s.T.Errorf("%d broken promises, first:\n%s", len(broken), strings.Join(broken[:min(10, len(broken))], "\n"))
	}
}

func TestFaultsBreakNoPromise(t *testing.T) { newStorm(t, "").demand(400) }
