package taskagent

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"handoff/internal/client"
	"handoff/internal/platform/proc"
	"handoff/internal/rig/fixture"
	"handoff/internal/work/workspace"
)

func TestTrustIsJudgedAsEachClientJudgesIt(t *testing.T) {
	fixture.Slow(t)
	repo := fixture.Repo(t)
	parent := filepath.Dir(repo)
	settings := map[string][2]string{
		"claude":  {".claude.json", `{"projects": {%q: {"hasTrustDialogAccepted": true}}}`},
		"gemini":  {".gemini/trustedFolders.json", `{%q: "TRUST_FOLDER"}`},
		"copilot": {".copilot/config.json", `{"trustedFolders": [%q]}`},
	}
	for _, test := range []struct {
		client, trusted string
		place           Place
		args            []string
		want            string // This is the command that the person is given.
	}{
		{client: "claude", trusted: repo, place: InLanes},
		{client: "claude", trusted: parent, place: InLanes, want: "handoff run claude"},
		{client: "copilot", trusted: repo, place: InLanes},
		{client: "copilot", trusted: parent, place: InLanes},
		{client: "gemini", trusted: repo, place: InRepository},
		{client: "gemini", trusted: repo, place: InLanes, want: "cd " + parent + " && gemini"},
		{client: "gemini", trusted: repo, place: InLanes, args: []string{"--skip-trust"}},
		{client: "gemini", trusted: parent, place: InLanes},
	} {
		home, file := t.TempDir(), settings[test.client]
		fixture.Write(t, filepath.Join(home, file[0]), fmt.Sprintf(file[1], test.trusted))
		launch := workspace.Launch{Client: test.client, Env: proc.Env{"HOME=" + home}, Session: client.Session{Dir: repo, Args: test.args}}
		obstacles, err := obstaclesOf(launch, test.place, repo)
		fixture.Must(t, err)
		got := ""
		for _, o := range obstacles {
			if strings.Contains(o.Text, "does not trust") {
				got = o.Command
			}
		}
		if got != test.want {
			t.Errorf("%+v gives %v", test, obstacles)
		}
	}
}
