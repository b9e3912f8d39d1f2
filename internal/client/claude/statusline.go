package claude

import (
	"cmp"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"handoff/internal/client"
	"handoff/internal/client/transcript"
	"handoff/internal/platform/files"
	"handoff/internal/platform/plain"
)

// StatusLine returns the value of the setting statusLine. Without an interval, an idle session would not show new mail or a halt.
func StatusLine(handoff string) map[string]any {
	return map[string]any{"type": "command", "command": plain.Shell(handoff, "statusline"), "refreshInterval": 3}
}

// statusLineSettings gives a session our line only if no settings of the user's give it one.
// An unattended one always gets it, since nothing else is told how much of a subscription is used.
func statusLineSettings(l client.Launch) map[string]any {
	given, _ := client.Option(l.Args, "--settings")
	if !l.Duty.Unattended && slices.ContainsFunc(settingsSources(l.Session, given), func(source string) bool {
		settings, _ := readSettings(source, l.Dir)
		return settings["statusLine"] != nil
	}) {
		return nil
	}
	return map[string]any{"statusLine": StatusLine(l.Handoff)}
}

// LineInput is what Claude Code tells its status line. Any of it may be missing.
type LineInput struct {
	Session, Dir   string
	Model, ModelID string
	Context        *int                // It is the context's use in percent.
	Windows        []transcript.Window // A subscription has them, from the session's first answer on.
}

// ReadLineInput takes what it can from the input, whatever that is.
func ReadLineInput(data []byte) LineInput {
	var raw struct {
		Session   string `json:"session_id"`
		Cwd       string
		Workspace struct {
			Dir string `json:"current_dir"`
		}
		Model struct {
			ID   string
			Name string `json:"display_name"`
		}
		Window struct {
			Used any `json:"used_percentage"`
		} `json:"context_window"`
		Limits map[string]struct {
			Used   float64 `json:"used_percentage"`
			Resets float64 `json:"resets_at"`
		} `json:"rate_limits"`
	}
	_ = json.Unmarshal(files.Decode(data), &raw) // Fields of another type stay empty.
	in := LineInput{Session: raw.Session, Dir: cmp.Or(raw.Workspace.Dir, raw.Cwd), Model: raw.Model.Name, ModelID: raw.Model.ID}
	if used, known := raw.Window.Used.(float64); known {
		in.Context = new(int(math.Round(max(0, min(used, 100)))))
	}
	for _, name := range []string{"five_hour", "seven_day"} {
		if limit := raw.Limits[name]; limit.Resets > 0 {
			in.Windows = append(in.Windows, transcript.Window{Name: name, Percent: limit.Used, Resets: time.Unix(int64(limit.Resets), 0)})
		}
	}
	return in
}

// NoteModel keeps ~/.claude/models/SESSION.txt up to date if the user has that folder. People's own scripts read it
// to resume with the same model.
func (in LineInput) NoteModel(user string) {
	if in.ModelID == "" {
		return
	}
	model := in.ModelID
	if strings.Contains(strings.ToLower(in.Model), "1m") && !strings.HasSuffix(model, "[1m]") {
		model += "[1m]"
	}
	path := filepath.Join(user, ".claude", "models", in.Session+".txt")
	if old, _ := os.ReadFile(path); strings.TrimSpace(string(old)) != model {
		_ = files.Write(path, []byte(model+"\n"), 0o600) // It fails if the user has no such folder.
	}
}
