package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"handoff/internal/rig"
)

type arguments = map[string]any

// toolUser is the official TypeScript SDK's client, connected to `handoff mcp`.
type toolUser struct {
	t   testing.TB
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

type toolResult struct {
	IsError bool
	Content []struct{ Text string }
	Tools   []struct {
		Name        string
		InputSchema struct{ Properties map[string]any }
	}
}

// piped starts a program with pipes on both ends.
func (c *crew) piped(program rig.Cmd) (*exec.Cmd, io.WriteCloser, io.ReadCloser) {
	cmd := c.Command(program)
	cmd.Stdin = nil
	in, err := cmd.StdinPipe()
	if err != nil {
		c.T.Fatal(err)
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		c.T.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		c.T.Fatal(err)
	}
	return cmd, in, out
}

func (c *crew) toolUser() *toolUser {
	cmd, in, out := c.piped(rig.Cmd{Args: []string{"node", rig.Source("e2e", "testdata", "mcp", "client.cjs")}, Env: []string{"NODE_PATH=" + rig.Tool(c.T, "mcp-sdk")}})
	u := &toolUser{t: c.T, cmd: cmd, in: in, out: bufio.NewReader(out)}
	c.T.Cleanup(u.close)
	return u
}

func (u *toolUser) close() {
	_ = u.in.Close()
	_ = u.cmd.Wait()
}

func (u *toolUser) begin(tool string, in arguments) {
	u.t.Helper()
	if err := json.NewEncoder(u.in).Encode(arguments{"name": tool, "arguments": in}); err != nil {
		u.t.Fatal(err)
	}
}

func (u *toolUser) result() (r toolResult) {
	u.t.Helper()
	line, err := u.out.ReadBytes('\n')
	if err != nil {
		u.t.Fatal(err)
	}
	if err := json.Unmarshal(line, &r); err != nil {
		u.t.Fatal(err)
	}
	return r
}

func (u *toolUser) expect(refused bool, tool string, in arguments, want string) string {
	u.t.Helper()
	u.begin(tool, in)
	r := u.result()
	if r.IsError != refused || !strings.Contains(r.Content[0].Text, want) {
		u.t.Fatalf("%s: got %.2000s, want refused=%v and %q", tool, fmt.Sprintf("%+v", r), refused, want)
	}
	return r.Content[0].Text
}

func (u *toolUser) gets(tool string, in arguments, want string) string {
	u.t.Helper()
	return u.expect(false, tool, in, want)
}

func (u *toolUser) isRefused(tool string, in arguments, why string) {
	u.t.Helper()
	u.expect(true, tool, in, why)
}

func TestMCPMail(t *testing.T) {
	c := newCrew(t)
	impl, audit := c.toolUser(), c.toolUser()
	c.send("user", "for the person alone")
	impl.isRefused("inbox", arguments{}, "not an agent")
	impl.isRefused("inbox", arguments{"name": "user"}, "not an agent")
	impl.gets("claim", arguments{"name": "impl"}, `You are the agent "impl"`)
	audit.isRefused("claim", arguments{"name": "IMPL"}, "live agent")
	audit.isRefused("claim", arguments{"name": "impl", "force": true}, "force")
	audit.gets("claim", arguments{"name": "audit"}, "only when you call inbox")
	audit.gets("status", arguments{}, `"you":"audit"`)

	body := "a < b && c\n\t请检查 \x1b[31m"
	impl.gets("send", arguments{"to": "audit", "text": body, "type": "task", "key": "once"}, `"from":"impl"`)
	impl.gets("send", arguments{"to": "audit", "text": body, "type": "task", "key": "once"}, `"seq":1`)
	task := c.logged(body)
	impl.isRefused("inbox", arguments{"name": "audit"}, "not yours")
	impl.isRefused("reply", arguments{"id": task.ID, "text": "my own"}, "")
	impl.isRefused("send", arguments{"to": "nobody", "text": "lost"}, "Hint:")
	impl.isRefused("send", arguments{"to": "audit", "text": "forged", "type": "notice"}, "unknown type")
	impl.isRefused("send", arguments{"to": "audit", "text": "forged", "from": "user"}, "from")
	impl.isRefused("send", arguments{"to": "audit", "text": ""}, "empty")
	impl.isRefused("send", arguments{"to": "audit", "text": strings.Repeat("\t", 1<<20) + "x"}, "MiB")
	audit.gets("inbox", arguments{"peek": true}, body)
	audit.gets("inbox", arguments{}, body)
	c.reaches(task, "read")
	audit.gets("inbox", arguments{"wait_seconds": 1}, "No unread mail")
	audit.gets("done", arguments{"id": task.ID}, `"state":"done"`)
	impl.gets("show", arguments{"id": task.ID}, `"state":"done"`)

	impl.begin("ask", arguments{"to": "audit", "text": "which branch?", "wait_seconds": 500})
	audit.gets("inbox", arguments{"wait_seconds": 500}, "which branch?")
	audit.gets("reply", arguments{"id": c.logged("which branch?").ID, "text": "the main one"}, `"from":"audit"`)
	if r := impl.result(); r.IsError || !strings.Contains(r.Content[0].Text, "the main one") {
		t.Errorf("ask got %+v", r)
	}
	c.reaches(c.logged("the main one"), "read")
	impl.gets("ask", arguments{"to": "audit", "text": "anyone?", "wait_seconds": 1}, "Do not send it again")

	c.Handoff("halt", "lunch").OK()
	audit.isRefused("inbox", arguments{}, "lunch")
	audit.close()
	c.becomes("audit", "gone")
}

func TestMCPWork(t *testing.T) {
	c := newCrew(t)
	c.Write("~/.handoffrc", `{"gate": "touch gate-ran"}`)
	impl, audit := c.toolUser(), c.toolUser()
	impl.begin("", nil)
	var names []string
	for _, tool := range impl.result().Tools {
		names = append(names, tool.Name)
		for _, outside := range []string{"file", "path", "dir", "output", "from", "force"} {
			if tool.InputSchema.Properties[outside] != nil {
				t.Errorf("%s takes %s", tool.Name, outside)
			}
		}
	}
	if want := strings.Fields("ask claim decide decisions done export gate handback inbox reply search send show status " +
		"task_add task_diff task_list task_plan task_show verdict"); !slices.Equal(names, want) {
		t.Errorf("the tools are %v", names)
	}
	impl.gets("claim", arguments{"name": "impl"}, "impl")
	audit.gets("claim", arguments{"name": "audit"}, "impl (mcp)")

	impl.gets("decide", arguments{"title": "Keep prices in cents", "context": "Floats round", "tags": []string{"money"}}, `"agent":"impl"`)
	impl.isRefused("decide", arguments{"title": "No reason", "context": ""}, "context")
	audit.gets("decisions", arguments{"tag": "money"}, "Keep prices in cents")
	audit.gets("decisions", arguments{"search": "yen"}, `"decisions":[]`)
	audit.gets("search", arguments{"words": "floats", "agent": "impl", "since": "1h"}, "Keep prices in cents")
	audit.isRefused("search", arguments{"words": "floats", "since": "soon"}, "not a time")
	if listed := c.Handoff("decisions").OK(); !strings.Contains(listed, "Keep prices in cents") {
		t.Errorf("the command line lists %s", listed)
	}

	c.Write("cart.go", "package shop\n\nfunc Total() int { return 0 }\n")
	c.Write(".env", "DB_PASSWORD=correct-horse\n")
	brief := impl.gets("export", arguments{"message": "Totals work", "include_decisions": true}, "Total")
	if !strings.Contains(brief, "Totals work") || !strings.Contains(brief, "in cents") || strings.Contains(brief, "correct-horse") || c.Exists("HANDOFF.md") {
		t.Errorf("the brief is incomplete, has a secret, or was written to a file:\n%s", brief)
	}
	impl.isRefused("export", arguments{"since": "--output=" + c.Path("~/outside")}, "")

	impl.gets("handback", arguments{"text": "Added Total"}, `"round":1`)
	if report := audit.gets("inbox", arguments{}, "Added Total"); !strings.Contains(report, "NOT RUN") || c.Exists("gate-ran") || c.Exists("~/outside") {
		t.Errorf("a tool ran the gate unasked, or wrote outside the lane:\n%s", report)
	}
	impl.isRefused("verdict", arguments{"verdict": "approve"}, "only the agent audit")
	audit.gets("verdict", arguments{"verdict": "changes", "text": "Total is always 0"}, `"to":"impl"`)
	impl.gets("inbox", arguments{}, "Total is always 0")

	c.Write("~/.handoffrc", `{"gate": "touch gate-ran", "allow_gate": true}`)
	c.Write("cart.go", "package shop\n\nfunc Total() int { return 1 }\n")
	if impl.gets("handback", arguments{"text": "Mended"}, `"round":2`); !c.Exists("gate-ran") {
		t.Error("the gate that the user allowed did not run")
	}
}

func TestMCPKeepsMailThatNeverLeft(t *testing.T) {
	c := newCrew(t)
	cmd, in, out := c.piped(rig.Cmd{Args: []string{"handoff", "mcp"}})
	answers := bufio.NewReader(out)
	for _, line := range []string{
		`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"raw","version":"1"}}}`,
		`{"jsonrpc":"2.0","method":"notifications/initialized"}` + "\n" + `{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"claim","arguments":{"name":"impl"}}}`,
	} {
		fmt.Fprintln(in, line)
		if answer, err := answers.ReadString('\n'); err != nil || !strings.Contains(answer, `"result"`) {
			t.Fatal(answer, err)
		}
	}
	m := c.send("impl", "into a closed pipe")
	_ = out.Close()
	fmt.Fprintln(in, `{"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"inbox"}}`)
	_ = cmd.Wait()
	if state := c.show(m.ID).State; state != "queued" {
		t.Errorf("the message is %s", state)
	}

	if r := c.Do(rig.Cmd{Args: []string{"handoff", "mcp"}, Stdin: "hello\n"}).Exits(1); r.Stdout != "" || !strings.Contains(r.Stderr, "MCP client") {
		t.Error(r)
	}
	c.Handoff("mcp").OK()
}
