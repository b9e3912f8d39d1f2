package activity

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"handoff/internal/client"
	"handoff/internal/platform/files"
)

func TestOnlyAGhCommandThatWorkedChangesTheIssue(t *testing.T) {
	dir := t.TempDir()
	const take, url = `gh issue edit 12 --add-label "in progress"`, "https://github.com/o/r/issues/12\n"
	for _, c := range []struct {
		command, output string
		failed          bool
		want            string
	}{
		{command: take, want: "+12"},
		{command: `gh issue edit --add-label 'In Progress' 12`, want: "+12"},
		{command: `gh issue edit --add-label=bug,in\ progress -R o/r '#12'`, want: "+12"},
		{command: `gh issue edit --milestone 3 --remove-milestone 12 --add-label "in progress"`, want: "+12"},
		{command: `gh -R o/r issue edit https://github.com/o/r/issues/12#top --add-label "in progress"`, want: "+12"},
		{command: "cd . && GH_PAGER= /usr/bin/gh issue edit 12 \\\n  --add-label \"in progress\" && git status", want: "+12"},
		{command: `env A=b bash -lc '` + take + `'`, want: "+12"},
		{command: `gh issue close 11 --comment "see 12" && ` + take, want: "-11 +12"},
		{command: `gh issue edit 12 --remove-label "in progress" --add-label done`, want: "-12"},
		{command: `gh issue edit 12 --remove-label ready --add-label "in progress"`, want: "+12"},
		{command: `gh issue close -r completed 12`, want: "-12"},
		{command: take + " 2>&1 | tail -1; echo ok", want: "+12"},
		{command: take + " && make", output: url + "make: no rule", failed: true, want: "+12"},
		{command: "false || " + take, output: url, want: "+12"},
		{command: "if true; then gh issue close 12; fi", output: "✓ Closed issue o/r#12 (Cart)", want: "-12"},
		{command: "time timeout 30 " + take, want: "+12"},

		{command: take + "; " + strings.Repeat("( ", 4<<20)},
		{command: strings.Repeat("( ", 1001) + take + strings.Repeat(" )", 1001)},
		{command: take, failed: true},
		{command: take + " || true", output: "failed to update " + url},
		{command: "true || " + take},
		{command: "if false; then " + take + "; fi"},
		{command: "f() { " + take + "; }"},
		{command: "echo " + take},
		{command: "echo '" + take + "'"},
		{command: "# " + take},
		{command: "cat <<END\n" + take + "\nEND"},
		{command: take + " --help"},
		{command: `gh issue edit 12 --title "in progress" --add-label bug`},
		{command: `gh issue edit $N --add-label "in progress"`},
		{command: `gh pr edit 12 --add-label "in progress" # issue`},
		{command: `gh issue comment 12 --body "gh issue close 12"`},
		{command: `gh issue edit 12 --add-label "in progress`},
		{command: `gh issue - -- edit`},
	} {
		changes, _ := Read([]client.ToolCall{{Command: c.command, Output: c.output, Failed: c.failed}}, dir, "")
		var got []string
		for _, change := range changes {
			got = append(got, map[bool]string{true: "+", false: "-"}[change.Taken]+change.Number)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%.200s: got %q, want %q", c.command, got, c.want)
		}
	}
}

func TestTheLastWorktreeThatACallEntersIsTouched(t *testing.T) {
	home := files.Real(t.TempDir())
	own, other := filepath.Join(home, "own"), filepath.Join(home, "the other")
	for _, root := range []string{own, other} {
		if os.MkdirAll(filepath.Join(root, ".git"), 0o700) != nil || os.WriteFile(filepath.Join(root, ".git", "HEAD"), nil, 0o600) != nil {
			t.Fatal("cannot make", root)
		}
	}
	for _, c := range []struct {
		call client.ToolCall
		want string
	}{
		{client.ToolCall{Command: `git -C "../the other" status`}, other},
		{client.ToolCall{Command: `git -c a=b -C ~/the\ other log`}, other},
		{client.ToolCall{Command: `make && (cd "$HOME/the other" && make)`, Failed: true}, other},
		{client.ToolCall{Command: `cd .. && cd 'the other' && git -C ../own diff`}, own},
		{client.ToolCall{Command: `(cd /tmp && ls); sh -c 'cd /'; cd "../the other"`}, other},
		{client.ToolCall{Command: strings.Repeat("cd a;", 12_000) + `cd "../the other"`}, other},
		{client.ToolCall{Paths: []string{filepath.Join(other, "new.go")}}, other},
		{client.ToolCall{Paths: []string{filepath.Join(other, "new.go")}, Failed: true}, ""},
		{client.ToolCall{Command: `git commit -C "../the other"`}, ""},
		{client.ToolCall{Command: `echo cd "../the other"`}, ""},
		{client.ToolCall{Command: `cd "../the other/missing"`}, ""},
		{client.ToolCall{Command: `cd "$SOMEWHERE"`}, ""},
	} {
		if _, got := Read([]client.ToolCall{c.call}, own, home); got != c.want {
			t.Errorf("%+v: got %q, want %q", c.call, got, c.want)
		}
	}
}
