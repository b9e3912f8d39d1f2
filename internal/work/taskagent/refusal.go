package taskagent

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"handoff/internal/client"
	"handoff/internal/core/task"
	"handoff/internal/storage/store"
)

// mostRefusals bounds a task's record of them, since a model may try without end.
const mostRefusals = 50

// RefusalReason tells an unattended model why a call does not run.
func RefusalReason(rights client.Rights) string {
	const refused = "Refused, since nobody is there to allow it. "
	const ours = "A `handoff` command runs if it stands alone and its text is in single quotes."
	if rights.ReadOnly {
		return refused + "You may only read. " + ours
	}
	return refused + "Go on without it, and name it in your report if it matters. `handoff gate` runs the tests. " + ours
}

// NoteRefusal adds a refused call to its task's history, once.
func NoteRefusal(db *store.DB, rights client.Rights, request client.PermissionRequest) error {
	if rights.Task == Planning {
		return nil
	}
	text := refusalText(rights, request)
	_, err := task.Update(db, rights.Scope, rights.Task, func(tx store.Q, _ *task.Run, t *task.Task) error {
		history, err := task.History(tx, t.ID)
		if err != nil {
			return err
		}
		refusals := slices.DeleteFunc(history, func(e task.Event) bool { return e.Kind != task.EventRefused })
		isKnown := slices.ContainsFunc(refusals, func(e task.Event) bool { return e.Text == text })
		if !isKnown && len(refusals) < mostRefusals {
			t.Note(task.EventRefused, text, time.Now())
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("note a refused call: %w", err)
	}
	return nil
}

// refusalText names a refused call, with the line of the settings that would allow it if there is one.
func refusalText(rights client.Rights, request client.PermissionRequest) string {
	what := oneLine(strings.TrimSpace(request.Tool + " " + request.Path))
	if request.Command != "" {
		what = "`" + oneLine(request.Command) + "`"
	}
	if rights.ReadOnly {
		return what + "; the reviewer may only read"
	}
	missing := client.PrefixesFor(request.Command, slices.Concat(client.DutyCommands(), rights.Allow))
	if len(missing) == 0 {
		return what
	}
	list, _ := json.Marshal(slices.Concat(rights.Allow, missing)) // Strings can always be written as JSON.
	return what + "; to allow it, set " + oneLine(`"tasks": {"allow": `+string(list)+"}") + " in ~/.handoffrc"
}
