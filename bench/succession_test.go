//go:build bench

package bench

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"testing"

	"handoff/internal/rig"
)

// The whole of `handoff next`, git and the token count included, against jq's reading of the same transcript.
func TestNextOnALongTranscript(t *testing.T) {
	const id = "00000000-0000-4000-8000-000000000000"
	rig.NeedProgram(t, "jq")
	output := strings.Repeat("ok  \tshop/cart\t0.012s \"coverage\": 81.5% of statements\n", 40)
	words := strings.Repeat("The total is computed before tax, so the rounding has to move. ", 5)
	// Each is one turn: a prompt, the model's words, a command and its output.
	turns := map[string]string{
		"claude": `{"parentUuid":"%[1]d","isSidechain":false,"type":"user","message":{"role":"user","content":"Step %[1]d, please"},"origin":{"kind":"human"},"version":"2.1.358"}
{"type":"assistant","message":{"role":"assistant","content":[{"type":"text","text":%[2]q}],"usage":{"input_tokens":1000,"output_tokens":5}},"uuid":"%[1]d"}
{"type":"assistant","message":{"content":[{"type":"tool_use","id":"toolu_%[1]d","name":"Bash","input":{"command":"go test ./..."}}],"usage":{"input_tokens":1000}}}
{"type":"user","message":{"content":[{"tool_use_id":"toolu_%[1]d","type":"tool_result","content":%[3]q,"is_error":%[4]t}]},"toolUseResult":{"stdout":%[3]q,"stderr":""}}
`,
		"codex": `{"type":"event_msg","payload":{"type":"item_completed","item":{"type":"UserMessage","content":[{"type":"text","text":"Step %[1]d, please"}]}}}
{"type":"event_msg","payload":{"type":"item_completed","item":{"type":"AgentMessage","content":[{"type":"Text","text":%[2]q}]}}}
{"type":"response_item","payload":{"type":"message","role":"assistant","content":[{"type":"output_text","text":%[2]q}]}}
{"type":"response_item","payload":{"type":"function_call","name":"exec_command","arguments":"{\"cmd\": \"go test ./...\"}","call_id":"call_%[1]d"}}
{"type":"event_msg","payload":{"type":"item_completed","item":{"type":"CommandExecution","id":"call_%[1]d","command":["bash","-c","go test ./..."],"aggregated_output":%[3]q,"exit_code":%[5]d}}}
{"type":"response_item","payload":{"type":"function_call_output","call_id":"call_%[1]d","output":%[3]q}}
`,
	}
	for _, c := range [][2]string{{"claude", "~/.claude/projects/shop/"}, {"codex", "~/.codex/sessions/2026/01/02/rollout-"}} {
		w := rig.New(t, rig.Without("gh"))
		path := w.Write(c[1]+id+".jsonl", "")
		f, err := os.Create(path)
		if err != nil {
			t.Fatal(err)
		}
		out := bufio.NewWriter(f)
		for i, size := 0, 0; size < 100e6; i++ {
			n, _ := fmt.Fprintf(out, turns[c[0]], i, words, output, i%10 == 9, i%10/9)
			size += n
		}
		if out.Flush() != nil || f.Close() != nil {
			t.Fatal("cannot write the transcript")
		}
		next := rig.Cmd{Args: []string{"handoff", "next", "--session", id}}
		if prompt := w.Do(next).OK(); !strings.Contains(prompt, "Step 0, please") {
			t.Fatalf("the transcript was not read:\n%s", prompt)
		}
		ours, jq := interleave(3, command(w, next), command(w, rig.Cmd{Args: []string{"jq", "-c", ".type", path}}))
		report(row{name: "next, 100 MB transcript of " + c[0] + ", against jq", unit: "ms", ours: ours.wall, baseline: jq.wall, maxRatio: 1})
		report(row{name: "next, 100 MB transcript of " + c[0] + ", memory", unit: "MB", ours: ours.rss, max: 100})
	}
}
