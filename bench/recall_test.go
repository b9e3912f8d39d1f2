//go:build bench

package bench

import (
	"compress/gzip"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"handoff/internal/platform/markdown"
	"handoff/internal/rig"
)

var (
	sessionsDir = flag.String("sessions", "", "the `folder` with facts.json and the transcripts that it names")
	briefsDir   = flag.String("briefs", "", "a `folder` in which to keep the briefs that were scored")
)

// labelledSession is one entry of facts.json.
type labelledSession struct {
	File, Client, Session string
	Cwd                   string   // The transcript's paths are moved from here to the test's repository.
	Stale                 []string // None of these may stand under a heading that names the goal or the main task.
	Facts                 []struct {
		Kind, Fact string
		Any        []string // The fact is found if the brief holds any of these.
	}
}

// A condition is one way in which every session is handed over.
type condition struct {
	name         string
	args         []string
	changedFiles int
	target       float64
}

// TestRecall scores the briefs of real sessions by the facts that a successor needs. No session is part of this repository.
func TestRecall(t *testing.T) {
	if *sessionsDir == "" {
		t.Log("Recall is not measured: name a folder of labelled sessions with -sessions.")
		return
	}
	var labels struct{ Sessions []labelledSession }
	if err := json.Unmarshal([]byte(readMaybeZipped(t, filepath.Join(*sessionsDir, "facts.json"))), &labels); err != nil {
		t.Fatalf("read facts.json: %v", err)
	}
	for _, c := range []condition{
		{name: "default", target: 95},
		{name: "3000-tokens", args: []string{"--token-budget", "3000"}},
		{name: "large-diff", changedFiles: 200},
	} {
		var found, total, stale, mostTokens int
		for _, session := range labels.Sessions {
			t.Run(c.name+"/"+session.File, func(t *testing.T) {
				text, tokens := briefOf(t, session, c)
				missed := session.missedIn(text)
				for _, fact := range missed {
					fmt.Printf("%s misses %s\n", t.Name(), fact)
				}
				if session.isStaleIn(text) {
					fmt.Printf("%s has a stale main task\n", t.Name())
					stale++
				}
				found += len(session.Facts) - len(missed)
				total += len(session.Facts)
				mostTokens = max(mostTokens, tokens)
			})
		}
		report(row{name: "next, facts in the brief, " + c.name, unit: "%", ours: 100 * float64(found) / float64(total), min: c.target})
		report(row{name: "next, largest brief, " + c.name, unit: "tokens", ours: float64(mostTokens), max: 4000})
		report(row{name: "next, main tasks that are current, " + c.name, unit: "%", min: 100,
			ours: 100 - 100*float64(stale)/float64(len(labels.Sessions))})
	}
}

// briefOf puts a transcript where its client keeps it, and runs `handoff next` in a repository on the session's last branch.
func briefOf(t *testing.T, session labelledSession, c condition) (string, int) {
	w := rig.New(t, rig.Without("gh"))
	transcript := strings.ReplaceAll(readMaybeZipped(t, filepath.Join(*sessionsDir, session.File)), session.Cwd, w.Repo)
	path := "~/.codex/sessions/2026/01/02/rollout-2026-01-02T00-00-00-" + session.Session + ".jsonl"
	if session.Client == "claude" {
		path = "~/.claude/projects/" + regexp.MustCompile(`[^A-Za-z0-9]`).ReplaceAllString(w.Repo, "-") + "/" + session.Session + ".jsonl"
	}
	w.Write(path, transcript)
	if branches := regexp.MustCompile(`"gitBranch": ?"([^"]+)"`).FindAllStringSubmatch(transcript, -1); len(branches) > 0 {
		if last := branches[len(branches)-1][1]; last != "HEAD" {
			w.Git("switch", "-C", last)
		}
	}
	for i := range c.changedFiles {
		w.Write(fmt.Sprintf("part%d/file%d.go", i%10, i), fmt.Sprintf("package part\n\nfunc Total%d() int { return %[1]d }\n", i))
	}
	var result struct {
		Text   string
		Tokens int
	}
	w.Handoff(append([]string{"next", "--json"}, c.args...)...).JSON(&result)
	if *briefsDir != "" {
		if err := os.WriteFile(filepath.Join(*briefsDir, session.File+"."+c.name+".md"), []byte(result.Text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return result.Text, result.Tokens
}

func readMaybeZipped(t *testing.T, path string) string {
	f, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	var in io.Reader = f
	if filepath.Ext(path) == ".gz" {
		if in, err = gzip.NewReader(f); err != nil {
			t.Fatalf("unpack %s: %v", path, err)
		}
	}
	data, err := io.ReadAll(in)
	if err != nil {
		t.Fatalf("read %s: %v", path, err)
	}
	return string(data)
}

// holdsAny reports whether a text holds any of the patterns. Case, backticks, asterisks and the amount of space do not count.
func holdsAny(text string, patterns []string) bool {
	fold := func(s string) string {
		return strings.Join(strings.Fields(strings.NewReplacer("`", "", "*", "").Replace(strings.ToLower(s))), " ")
	}
	text = fold(text)
	return slices.ContainsFunc(patterns, func(pattern string) bool { return strings.Contains(text, fold(pattern)) })
}

func (s labelledSession) missedIn(text string) []string {
	var missed []string
	for _, fact := range s.Facts {
		if !holdsAny(text, fact.Any) {
			missed = append(missed, fact.Kind+": "+fact.Fact)
		}
	}
	return missed
}

func (s labelledSession) isStaleIn(text string) bool {
	var mainTask strings.Builder
	inMainTask := false
	for _, block := range markdown.Parse(text).Blocks {
		if block.Kind == markdown.Heading && block.IsTopLevel() {
			inMainTask = holdsAny(block.Text, []string{"goal", "main task"})
		} else if inMainTask {
			mainTask.WriteString(block.Text + "\n")
		}
	}
	return holdsAny(mainTask.String(), s.Stale)
}
