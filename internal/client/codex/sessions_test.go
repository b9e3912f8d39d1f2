package codex

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"handoff/internal/client"
	"handoff/internal/client/transcript"
	"handoff/internal/client/transcript/transcripttest"
	"handoff/internal/platform/files"
	"handoff/internal/platform/proc"
)

func TestFreshArgsDropTheSessionAndThePrompt(t *testing.T) {
	for _, args := range [][]string{{"resume", "--last", "-m", "big"}, {"-m", "big", "resume", "an-id", "a prompt"}} {
		if got := (Client{}).FreshArgs(args); !slices.Equal(got, []string{"-m", "big"}) {
			t.Errorf("%q became %q", args, got)
		}
	}
}

const sessionID = "00000000-0000-7000-8000-00000000000a"

// writeRollouts gives a session a first file and, on the next day, the file in which it goes on after a rewind.
func writeRollouts(t *testing.T, first, rewound string) (env proc.Env, latest string) {
	t.Helper()
	dir := t.TempDir()
	latest = filepath.Join(files.Real(dir), "sessions/2026/01/02/rollout-T-"+sessionID+"_00000000-0000-7000-8000-00000000000b.jsonl")
	// The first file is written last, as when Codex closes it late.
	for _, file := range [][2]string{{latest, rewound}, {filepath.Join(dir, "sessions/2026/01/01/rollout-T-"+sessionID+".jsonl"), first}} {
		if err := os.MkdirAll(filepath.Dir(file[0]), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file[0], []byte(file[1]+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return proc.Env{"CODEX_HOME=" + dir}, latest
}

func TestARewoundSessionIsFoundOnceUnderItsFirstID(t *testing.T) {
	const header = `{"type":"session_meta","payload":{"cwd":"/shop"}}`
	env, latest := writeRollouts(t, header, header)
	if got := (Client{}).TranscriptOf(env, sessionID); got != latest {
		t.Errorf("its transcript is %s, want %s", got, latest)
	}
	if found := (Client{}).Transcripts(env, "/shop", 5); len(found) != 1 || found[0].Session != sessionID {
		t.Errorf("found %+v", found)
	}
}

func TestARewindFindsItsBaseInTheFolderOfAnotherDay(t *testing.T) {
	kept := said("Keep cents") + "\n"
	header := fmt.Sprintf(`{"type":"session_meta","payload":{"history_base":{"thread_id":%q,"end_byte_offset":%d}}}`, sessionID, len(kept))
	_, latest := writeRollouts(t, kept+said("Use floats"), header+"\n"+said("Round up"))
	transcripttest.ReadFile(t, Client{}.TranscriptFormat(), latest, transcript.Options{}).
		WantDialogue("person prompt: Keep cents", "person prompt: Round up")
}

func TestTheSandboxOfARewoundSessionIsThatOfItsLatestFile(t *testing.T) {
	const turn = `{"type":"turn_context","payload":{"cwd":%q,"permission_profile":{"type":%q}}}`
	env, _ := writeRollouts(t, fmt.Sprintf(turn, "/old", "disabled"), fmt.Sprintf(turn, "/new", "managed"))
	if got := (Client{}).Sandbox(env, sessionID); got != (client.Sandbox{Dir: "/new"}) {
		t.Errorf("got %+v", got)
	}
}
