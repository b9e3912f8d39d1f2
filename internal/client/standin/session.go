package standin

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"handoff/internal/platform/proc"
	"handoff/internal/platform/watch"
)

// Rule scripts the stand-in's model: it applies to each match of When in what the model is newly given.
type Rule struct {
	When   string   `json:"when"`
	Say    string   `json:"say,omitempty"`
	Run    []string `json:"run,omitempty"`    // It is a tool call, in which $1 and so on stand for the groups of When.
	Dialog bool     `json:"dialog,omitempty"` // The stand-in asks before the tool call, and any key answers.
	Limit  bool     `json:"limit,omitempty"`  // The stand-in fails once with a usage limit.
}

// Options are the stand-in's flags.
type Options struct {
	Dir    string // Its transcripts go there.
	Resume string
	Prompt string
	Rules  []Rule
	Pace   time.Duration // It pauses this long before each reply, for a person who watches.
	// DeafFor drops Enter for this long after a paste, as clients that detect bursts do.
	DeafFor time.Duration
	// Lose names a file. When it appears, the stand-in removes it and discards a hook's output, as after a timeout.
	Lose string
}

type session struct {
	Options
	ui      *ui
	self    string
	id      string
	unseen  string // The model has not yet replied to it.
	limited bool
	lost    bool // The last hook with something to say was discarded.
}

// Run is the stand-in's program. It returns at /exit, or when its terminal closes.
func Run(ctx context.Context, options Options) error {
	self, err := proc.Self()
	if err != nil {
		return err
	}
	s := &session{Options: options, self: self}
	if s.ui, err = openUI(options.DeafFor); err != nil {
		return err
	}
	defer s.ui.close()
	s.start(ctx, options.Resume)
	defer s.hook(context.WithoutCancel(ctx), "end", nil)
	if s.Prompt != "" {
		s.turn(ctx, s.Prompt)
	}
	for {
		s.ui.work(false)
		select {
		case <-ctx.Done():
			return nil
		case prompt, open := <-s.ui.prompts:
			switch {
			case !open || prompt == "/exit":
				return nil
			case prompt == "/clear":
				s.start(ctx, "")
			default:
				s.turn(ctx, prompt)
			}
		}
	}
}

func (s *session) start(ctx context.Context, id string) {
	s.id, s.unseen = cmp.Or(id, strings.ToLower(rand.Text())), ""
	s.record("context", s.hook(ctx, "start", nil).Context)
}

func (s *session) turn(ctx context.Context, prompt string) {
	s.ui.work(true)
	answer := s.hook(ctx, "prompt", map[string]any{"prompt": prompt})
	if answer.Block != "" {
		return
	}
	s.record("prompt", prompt)
	s.give(prompt, answer)
	for s.unseen != "" && watch.Pause(ctx, s.Pace) == nil {
		steps := s.steps()
		if len(steps) > 0 && steps[0].Limit {
			s.limited = true
			s.ui.show("usage limit reached")
			s.hook(ctx, "fail", map[string]any{"error": "limit"})
			return
		}
		s.unseen = ""
		said, stopped := s.reply(ctx, steps)
		if stopped {
			return
		}
		if s.unseen == "" {
			s.give("", s.hook(ctx, "stop", map[string]any{"last_assistant_message": said}))
		}
	}
}

// steps returns the rules that apply to the unseen text, with their groups filled in.
func (s *session) steps() (steps []Rule) {
	for _, rule := range s.Rules {
		if rule.Limit && s.limited {
			continue
		}
		pattern, err := regexp.Compile(rule.When)
		if err != nil {
			continue
		}
		for _, match := range pattern.FindAllStringSubmatchIndex(s.unseen, -1) {
			step := rule
			step.Run = nil
			for _, word := range rule.Run {
				step.Run = append(step.Run, string(pattern.ExpandString(nil, word, s.unseen, match)))
			}
			steps = append(steps, step)
		}
	}
	return steps
}

// reply reports whether a hook has ended the turn.
func (s *session) reply(ctx context.Context, steps []Rule) (said string, stopped bool) {
	s.record("reply", "ok")
	ranTool := false
	for _, step := range steps {
		if step.Say != "" {
			said = step.Say
			s.ui.show("● " + said)
		}
		if step.Dialog {
			s.hook(ctx, "ask", nil)
			s.record("dialog", s.ui.ask(ctx))
		}
		if len(step.Run) > 0 {
			s.ui.show("$ " + strings.Join(step.Run, " "))
			out, _ := s.command(ctx, step.Run...).CombinedOutput()
			s.record("tool", string(out))
			s.ui.show("  " + string(out))
			ranTool = true
		}
	}
	if !ranTool {
		return said, false
	}
	answer := s.hook(ctx, "tools", nil)
	s.give("", answer)
	s.ui.show(answer.Stop)
	return said, answer.Stop != ""
}

type hookAnswer struct{ Context, Notice, Block, Stop string }

func (s *session) give(prompt string, answer hookAnswer) {
	s.record("context", answer.Context)
	s.ui.show(answer.Notice)
	s.unseen += prompt + answer.Context
}

func (s *session) hook(ctx context.Context, event string, fields map[string]any) (answer hookAnswer) {
	if fields == nil {
		fields = map[string]any{}
	}
	fields["session_id"], fields["transcript_path"] = s.id, s.transcript()
	fields["cwd"], _ = os.Getwd()
	input, _ := json.Marshal(fields)
	cmd := s.command(ctx, s.self, "hook", Name, event)
	cmd.Stdin = bytes.NewReader(input)
	if out, err := cmd.Output(); err == nil {
		_ = json.Unmarshal(out, &answer) // Like a real client, it drops output that it cannot read.
	}
	// It never discards twice in a row, so that no message is lost often enough to die.
	if answer.Context != "" && event != "start" {
		s.lost = !s.lost && os.Remove(s.Lose) == nil
		if s.lost {
			return hookAnswer{}
		}
	}
	return answer
}

func (s *session) command(ctx context.Context, argv ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Env = append(os.Environ(), sessionVar+"="+s.id)
	return cmd
}

func (s *session) transcript() string { return filepath.Join(s.Dir, s.id+".jsonl") }

func (s *session) record(kind, text string) {
	if text == "" {
		return
	}
	line := Line{Type: kind, Text: text}
	if kind == "reply" {
		line.Request, line.Time = rand.Text(), time.Now()
	}
	if err := appendLine(s.transcript(), line); err != nil {
		s.ui.show(fmt.Sprint("cannot write the transcript: ", err))
	}
}

func appendLine(path string, line Line) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer f.Close()
	return json.NewEncoder(f).Encode(line)
}
