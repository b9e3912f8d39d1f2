package claude

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"handoff/internal/client"
	"handoff/internal/platform/proc"
)

// jobVar names the folder of a session that runs under Claude Code's daemon.
const jobVar = "CLAUDE_JOB_DIR"

// inBackground also asks whether the session is attended, since a session in a pane may have inherited the folder.
func inBackground(env proc.Env) bool {
	return env.Get(jobVar) != "" && env.Get("CLAUDE_CODE_SESSION_ATTENDED") != "1"
}

// UnderDaemon implements client.Daemon.
func (Client) UnderDaemon(_ proc.Info, env proc.Env) bool { return inBackground(env) }

// Lineage implements client.LineageReader. The agents view and /background move a conversation to the daemon under a new id.
// Its hooks look like those of /fork, so only Claude Code's own records tell the two apart.
func (Client) Lineage(e client.Event, env proc.Env) client.Lineage {
	if !e.Background {
		return client.Lineage{}
	}
	var job struct{ MovedFromSessionID string }
	if readJSON(filepath.Join(env.Get(jobVar), "state.json"), &job) && job.MovedFromSessionID != "" {
		return client.Lineage{MovedFrom: job.MovedFromSessionID}
	}
	// A conversation that has had no prompt is named only by the process that it left.
	dir := filepath.Join(ConfigDir(env), "sessions")
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		var left struct{ SessionID, ParkedJobID string }
		if filepath.Ext(entry.Name()) != ".json" || !readJSON(filepath.Join(dir, entry.Name()), &left) {
			continue
		}
		if left.ParkedJobID == filepath.Base(env.Get(jobVar)) {
			return client.Lineage{MovedFrom: left.SessionID}
		}
	}
	return client.Lineage{}
}

func readJSON(path string, into any) bool {
	data, err := os.ReadFile(path)
	return err == nil && json.Unmarshal(data, into) == nil
}

// ownEnvironment returns the settings that give a session its own place in handoff. Under the daemon it would
// otherwise inherit that of whichever agent happened to start the daemon.
func ownEnvironment(l client.Launch) map[string]any {
	env := map[string]any{"HANDOFF_SCOPE": l.Scope, "HANDOFF_SPOOL": l.Spool}
	for _, pair := range l.Home.Env() {
		name, value, _ := strings.Cut(pair, "=")
		env[name] = value
	}
	return map[string]any{"env": env}
}
