package codex

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/gjson"

	"handoff/internal/client"
	"handoff/internal/client/transcript"
	"handoff/internal/platform/files"
)

// SubagentTranscripts implements client.Meter. Each subagent and side chat has a rollout of its own among all the
// others, whose first record names the thread that it serves.
func (Client) SubagentTranscripts(path string, since time.Time) []string {
	own := threadIn(path)
	if began := beganAt(own); began.After(since) {
		since = began
	}
	var found []string
	for _, other := range rolloutsSince(filepath.Join(filepath.Dir(path), "..", "..", ".."), since) {
		if threadIn(other) != own && readThread(other).serves(own) {
			found = append(found, other)
		}
	}
	return found
}

// rolloutsSince returns the rollouts of the threads that began at or after a time.
func rolloutsSince(sessions string, since time.Time) []string {
	if since.IsZero() {
		return nil
	}
	var paths []string
	// The folders are named by Codex's own time zone, which may be a day away from ours.
	for day, last := since.AddDate(0, 0, -1), time.Now().AddDate(0, 0, 1); day.Before(last); day = day.AddDate(0, 0, 1) {
		dir := filepath.Join(sessions, day.Format("2006"), day.Format("01"), day.Format("02"))
		entries, _ := os.ReadDir(dir) // Most days have no folder.
		for _, entry := range entries {
			if !beganAt(threadIn(entry.Name())).Before(since) {
				paths = append(paths, filepath.Join(dir, entry.Name()))
			}
		}
	}
	return paths
}

// threadIn returns the thread's id in a rollout's name, or "".
func threadIn(path string) string {
	name, isRollout := strings.CutSuffix(filepath.Base(path), ".jsonl")
	name, _, _ = strings.Cut(name, "_")
	if !isRollout || len(name) <= idLength {
		return ""
	}
	return name[len(name)-idLength:]
}

// beganAt returns the time with which a thread's id begins, as a UUID of version 7 does. For any other id it is zero.
func beganAt(id string) time.Time {
	if len(id) != idLength || id[14] != '7' {
		return time.Time{}
	}
	millis, err := strconv.ParseInt(id[:8]+id[9:13], 16, 64)
	if err != nil {
		return time.Time{}
	}
	return time.UnixMilli(millis)
}

// Model implements client.Meter.
func (Client) Model(s client.Session) string {
	args := slices.Concat(s.Program, s.Args)
	model, _ := client.Option(args, "-m", "--model")
	for i := len(args) - 1; i > 0; i-- {
		if args[i-1] != "-c" && args[i-1] != "--config" {
			continue
		}
		if value, isModel := strings.CutPrefix(args[i], "model="); isModel {
			model = cmp.Or(model, strings.Trim(value, `"'`))
		}
	}
	for _, file := range ownLayers(s, args) {
		var settings struct{ Model string }
		text, _ := files.ReadText(file)             // Most layers are absent.
		_ = toml.Unmarshal([]byte(text), &settings) // Codex does not start with settings that it cannot read.
		model = cmp.Or(model, settings.Model)
	}
	return model
}

// Stop implements client.Meter. Whatever a hook answers after a tool, Codex asks its model again.
func (Client) Stop(_ client.Event, reason string) (client.Output, bool) {
	return client.StopOutput(reason), false
}

// usageMemory is what the decoder needs of earlier records to read a request's usage.
type usageMemory struct {
	Model           string `json:"model"`
	HasUsageRecords bool   `json:"has_records"`
	LastTotals      string `json:"totals"`
	// Origin is the thread that began the running totals. A fork goes on with those of its parent.
	Origin string `json:"origin"`
}

// Memory implements transcript.Rememberer.
func (d *decoder) Memory() string {
	data, _ := json.Marshal(d.usage) // It holds only strings and a bool.
	return string(data)
}

// Recall implements transcript.Rememberer.
func (d *decoder) Recall(memory string) {
	_ = json.Unmarshal([]byte(memory), &d.usage) // At a file's beginning there is nothing to recall.
}

// windowsIn reads the subscription's windows from a report of the rate limits. Those of a single model are left out.
func windowsIn(limits gjson.Result) []transcript.Window {
	if id := limits.Get("limit_id").Str; id != "" && id != "codex" {
		return nil
	}
	var windows []transcript.Window
	for _, name := range []string{"primary", "secondary"} {
		if window := limits.Get(name); window.Get("resets_at").Int() > 0 {
			resets := time.Unix(window.Get("resets_at").Int(), 0)
			windows = append(windows, transcript.Window{Name: name, Percent: window.Get("used_percent").Float(), Resets: resets})
		}
	}
	return windows
}
