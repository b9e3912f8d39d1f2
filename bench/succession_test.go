//go:build bench

package bench

import (
	"bufio"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"handoff/internal/rig"
)

const (
	longSession = "00000000-0000-4000-8000-000000000000"
	// oldRule is said once, in the second turn of a long transcript.
	oldRule = "Never touch the vendor folder"
)

// turns holds one turn for each client: a prompt, the model's words, a command and its output.
var turns = map[string]string{
	"claude": `{"parentUuid":"%[1]d","isSidechain":false,"type":"user","message":{"role":"user","content":%[6]q},"origin":{"kind":"human"},"version":"2.1.358"}
{"type":"assistant","message":{"role":"assistant","content":[{"type":"text","text":%[2]q}],"usage":{"input_tokens":1000,"output_tokens":5}},"uuid":"%[1]d"}
{"type":"assistant","message":{"content":[{"type":"tool_use","id":"toolu_%[1]d","name":"Bash","input":{"command":"go test ./..."}}],"usage":{"input_tokens":1000}}}
{"type":"user","message":{"content":[{"tool_use_id":"toolu_%[1]d","type":"tool_result","content":%[3]q,"is_error":%[4]t}]},"toolUseResult":{"stdout":%[3]q,"stderr":""}}
`,
	"codex": `{"type":"event_msg","payload":{"type":"item_completed","item":{"type":"UserMessage","content":[{"type":"text","text":%[6]q}]}}}
{"type":"event_msg","payload":{"type":"item_completed","item":{"type":"AgentMessage","content":[{"type":"Text","text":%[2]q}]}}}
{"type":"response_item","payload":{"type":"message","role":"assistant","content":[{"type":"output_text","text":%[2]q}]}}
{"type":"response_item","payload":{"type":"function_call","name":"exec_command","arguments":"{\"cmd\": \"go test ./...\"}","call_id":"call_%[1]d"}}
{"type":"event_msg","payload":{"type":"item_completed","item":{"type":"CommandExecution","id":"call_%[1]d","command":["bash","-c","go test ./..."],"aggregated_output":%[3]q,"exit_code":%[5]d}}}
{"type":"response_item","payload":{"type":"function_call_output","call_id":"call_%[1]d","output":%[3]q}}
`,
}

// writeLongTranscript writes a session of about size bytes that began in the world's repository, and returns its path.
func writeLongTranscript(w *rig.World, client string, size int) string {
	path := "~/.claude/projects/" + regexp.MustCompile(`[^A-Za-z0-9]`).ReplaceAllString(w.Repo, "-") + "/" + longSession + ".jsonl"
	header := ""
	if client == "codex" {
		path = "~/.codex/sessions/2026/01/02/rollout-" + longSession + ".jsonl"
		header = fmt.Sprintf(`{"type":"session_meta","payload":{"id":%q,"cwd":%q,"source":"cli"}}`+"\n", longSession, w.Repo)
	}
	path = w.Write(path, header)
	f, err := os.OpenFile(path, os.O_APPEND|os.O_WRONLY, 0)
	if err != nil {
		w.T.Fatal(err)
	}
	output := strings.Repeat("ok  \tshop/cart\t0.012s \"coverage\": 81.5% of statements\n", 40)
	words := strings.Repeat("The total is computed before tax, so the rounding has to move. ", 5)
	out := bufio.NewWriter(f)
	for i, written := 0, 0; written < size; i++ {
		prompt := fmt.Sprintf("Step %d, please", i)
		if i == 1 {
			prompt = oldRule
		}
		n, _ := fmt.Fprintf(out, turns[client], i, words, output, i%10 == 9, i%10/9, prompt) // Flush reports an error.
		written += n
	}
	if out.Flush() != nil || f.Close() != nil {
		w.T.Fatal("cannot write the transcript")
	}
	return path
}

// The whole of `handoff next`, git and the token count included, and `handoff search`, against jq's reading of the same transcript.
func TestNextAndSearchOnALongTranscript(t *testing.T) {
	rig.NeedProgram(t, "jq")
	for _, client := range []string{"claude", "codex"} {
		t.Run(client, func(t *testing.T) {
			w := rig.New(t, rig.Without("gh"))
			jq := command(w, rig.Cmd{Args: []string{"jq", "-c", ".type", writeLongTranscript(w, client, 100e6)}})
			measure := func(what string, maxRatio float64, want string, args ...string) {
				cmd := rig.Cmd{Args: append([]string{"handoff"}, args...)}
				if out := w.Do(cmd).OK(); !strings.Contains(out, want) {
					t.Fatalf("%s lacks %q:\n%s", what, want, out)
				}
				ours, baseline := interleave(3, command(w, cmd), jq)
				name := what + ", 100 MB transcript of " + client
				report(row{name: name + ", against jq", unit: "ms", ours: ours.wall, baseline: baseline.wall, maxRatio: maxRatio})
				report(row{name: name + ", CPU", unit: "ms", ours: ours.cpu, baseline: baseline.cpu})
				report(row{name: name + ", memory", unit: "MB", ours: ours.rss, max: 100})
			}
			measure("next", 1, oldRule, "next", "--session", longSession)
			measure("search for a rare word", 0.5, oldRule, "search", "VENDOR", "folder")
			measure("search for a word of every reply", 0.5, "before tax", "search", "rounding")
			measure("search for a word of every output", 0.5, "81.5%", "search", "coverage")
		})
	}
}

func TestNextOnAHugeTranscript(t *testing.T) {
	for _, client := range []string{"claude", "codex"} {
		t.Run(client, func(t *testing.T) {
			w := rig.New(t, rig.Without("gh"))
			writeLongTranscript(w, client, 1e9)
			ours, _ := interleave(1, command(w, rig.Cmd{Args: []string{"handoff", "next", "--session", longSession}}), emptyProgram(w))
			report(row{name: "next, 1 GB transcript of " + client + ", memory", unit: "MB", ours: ours.rss, max: 100})
			if found := w.Run("grep", "-rl", oldRule, w.Path("~/.local/state/handoff/documents")).OK(); found == "" {
				t.Error("the document lacks the old rule")
			}
		})
	}
}
