package claude

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"handoff/internal/client"
	"handoff/internal/platform/proc"
)

// sessionWith returns a session whose home holds these files.
func sessionWith(t *testing.T, files map[string]string) client.Session {
	home := t.TempDir()
	t.Setenv("HOME", home)
	for name, text := range files {
		path := filepath.Join(home, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return client.Session{Dir: t.TempDir(), Env: proc.Env{"HOME=" + home}, Transcript: filepath.Join(home, "transcript")}
}

const allowing = `{"permissions": {"allow": ["Bash(handoff send:*)", "Bash(handoff verdict:*)"], "ask": ["Bash(handoff send *--force-target*)"]}}`

func TestOnlyOneFixedCommandOfOursIsApproved(t *testing.T) {
	s := sessionWith(t, map[string]string{".claude/settings.json": allowing})
	for script, want := range map[string]bool{
		"handoff handback":                                        true,
		`handoff handback 'It'\''s {"total": 1}'`:                 true,
		"handoff send audit 'one\n# two' --type=task":             true,
		"handoff verdict changes <<'END'\n{\"a\": `b` $(c)}\nEND": true,
		"handoff diff --since 5e1f09a2c4":                         true,

		"handoff diff --dir /etc":                        false,
		"cd /etc; handoff diff":                          false,
		"handoff reply abc 'no rule allows it'":          false,
		"handoff send x --force-target 'a rule asks'":    false,
		"handoff merge":                                  false,
		"handoff handbackx":                              false,
		"handoff send x y; touch z":                      false,
		"handoff send x y\ntouch z":                      false,
		"handoff send x y > z":                           false,
		`handoff send x "$(touch z)"`:                    false,
		"handoff send x \"`touch z`\"":                   false,
		`handoff send x \'; touch z; \'`:                 false,
		"handoff send x *":                               false,
		"X=1 handoff send x y":                           false,
		"handoff send x <<END\n$(touch z)\nEND":          false,
		"handoff send x <<'END' | sh\ny\nEND":            false,
		"handoff send x <<'END'\ny\nEND\ntouch z":        false,
		"handoff send x <<'END'\ny\nEND\ntouch z\nEND":   false,
		"handoff send x ' <<'END'\n'; touch z #'\nEND'x": false,
	} {
		if got := approves(script, s); got != want {
			t.Errorf("%q is approved: %v", script, got)
		}
	}
}

func TestAHandBackIsApprovedOnlyWhereItsGateNeedsNoWord(t *testing.T) {
	for name, test := range map[string]struct {
		claude, ours string
		want         bool
	}{
		"no gate":         {allowing, `{}`, true},
		"a gate":          {allowing, `{"gate": "make"}`, false},
		"an allowed gate": {allowing, `{"gate": "make", "allow_gate": true}`, true},
		"no rules":        {`{}`, `{}`, false},
		"a rule denies":   {`{"permissions": {"allow": ["Bash(handoff verdict:*)"], "deny": ["Bash(handoff handback:*)"]}}`, `{}`, false},
	} {
		s := sessionWith(t, map[string]string{".claude/settings.json": test.claude, ".handoffrc": test.ours})
		if got := approves("handoff handback 'Done'", s); got != test.want {
			t.Errorf("%s: approved is %v", name, got)
		}
	}
}

func TestTheSkillIsActiveOnlyInItsOwnTurn(t *testing.T) {
	text, _ := json.Marshal("Base directory for this skill: /skills/handoff\n\n" + skillTitle)
	prompt := `{"type":"user","message":{"content":"go on"}}`
	skill := `{"type":"user","isMeta":true,"message":{"content":` + string(text) + `}}`
	printed := `{"type":"user","toolUseResult":{},"message":{"content":` + string(text) + `}}`
	for want, transcripts := range map[bool][][]string{
		true:  {{prompt, skill}, {prompt, skill, printed}},
		false: {{prompt}, {prompt, printed}, {skill, prompt}},
	} {
		for _, lines := range transcripts {
			s := sessionWith(t, map[string]string{"transcript": strings.Join(lines, "\n") + "\n"})
			if got := skillIsActive(s.Transcript); got != want {
				t.Errorf("active is %v in %q", got, lines)
			}
		}
	}
}
