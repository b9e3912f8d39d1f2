package hook

import (
	"handoff/internal/client"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
	"handoff/internal/work/taskagent"
)

// answerPermission grants or refuses what an unattended session, or one of its subagents, would open a dialog for.
// It reports whether it has an answer. The answer needs no store, so it stands even if an error is returned with it.
func answerPermission(h home.Home, c client.Client, e client.Event, env proc.Env) (out client.Output, answered bool, err error) {
	asker, canAsk := c.(client.PermissionAsker)
	if !canAsk {
		return out, false, nil
	}
	request, isRequest := asker.PermissionRequest(e)
	if !isRequest {
		return out, false, nil
	}
	rights, isUnattended := client.RightsIn(env)
	switch {
	case !isUnattended:
		return out, false, nil
	case rights.Permits(request):
		return asker.Grant(), true, nil
	case rights.OwnMode:
		return out, false, nil
	}
	return asker.Refuse(taskagent.RefusalReason(rights)), true, noteRefusals(h, rights, request)
}

// noteClientsRefusals records what a client has refused an unattended session without asking its hooks.
func noteClientsRefusals(h home.Home, c client.Client, e client.Event, env proc.Env) error {
	reporter, reports := c.(client.RefusalReporter)
	if !reports {
		return nil
	}
	rights, isUnattended := client.RightsIn(env)
	if !isUnattended {
		return nil
	}
	return noteRefusals(h, rights, reporter.Refusals(e)...)
}

func noteRefusals(h home.Home, rights client.Rights, refused ...client.PermissionRequest) error {
	if rights.Task == "" || len(refused) == 0 {
		return nil
	}
	db, err := store.Peek(h, lockTime)
	if err != nil {
		return err
	}
	defer db.Close()
	for _, request := range refused {
		if err := taskagent.NoteRefusal(db, rights, request); err != nil {
			return err
		}
	}
	return nil
}
