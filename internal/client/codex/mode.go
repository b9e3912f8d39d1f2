package codex

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"handoff/internal/client"
	"handoff/internal/client/transcript"
)

const (
	readOnly     = "read-only"
	auditProfile = "handoff-audit" // It is the permission profile that sandboxArgs gives the auditor.
)

// LastMode implements client.ModeKeeper. Hooks say "default" whatever the sandbox is, so only the rollout tells.
func (Client) LastMode(s client.Session) client.Mode {
	var mode client.Mode
	_ = transcript.EachLine(s.Transcript, func(line []byte, _ transcript.Span) bool { // What was read before a failure still counts.
		if !transcript.HasAny(line, `"approval_policy"`) {
			return true
		}
		// The settings are recorded at each turn, and whenever the person changes one.
		r := decodeLine(line)
		if changed := r.payload.Get("thread_settings"); changed.IsObject() {
			mode = modeOf(changed)
		} else if r.kind == "turn_context" {
			mode = modeOf(r.payload)
		}
		return true
	})
	return mode
}

// modeOf returns the mode that a thread's settings amount to, or the zero Mode if its sandbox is of an unknown kind.
func modeOf(thread gjson.Result) client.Mode {
	mode := sandboxMode(thread.Get("active_permission_profile.id").Str, thread.Get("permission_profile"))
	if mode.Name == "" {
		return mode
	}
	if policy := thread.Get("approval_policy"); policy.Type == gjson.String {
		mode.Args = append(mode.Args, "-c", "approval_policy="+strconv.Quote(policy.Str))
	}
	if reviewer := thread.Get("approvals_reviewer").Str; reviewer != "" {
		mode.Args = append(mode.Args, "-c", "approvals_reviewer="+strconv.Quote(reviewer))
	}
	mode.ReadOnly = mode.Name == readOnly || thread.Get("collaboration_mode.mode").Str == "plan"
	return mode
}

// sandboxMode names a permission profile. The ids of Codex's own profiles begin with a colon.
func sandboxMode(id string, profile gjson.Result) client.Mode {
	builtIn := func(name string) client.Mode { return client.Mode{Name: name, Args: []string{"--sandbox", name}} }
	allowsWriting := func(entry gjson.Result) bool { return entry.Get("access").Str == "write" }
	switch kind := profile.Get("type").Str; {
	case id == auditProfile, id == workerProfile: // Launch gives it again.
		return client.Mode{Name: id}
	case id != "" && !strings.HasPrefix(id, ":"):
		return client.Mode{Name: id, Args: []string{"-c", "default_permissions=" + strconv.Quote(id)}}
	case kind == "disabled":
		return builtIn("danger-full-access")
	case kind != "managed":
		return client.Mode{}
	case slices.ContainsFunc(profile.Get("file_system.entries").Array(), allowsWriting):
		return builtIn("workspace-write")
	}
	return builtIn(readOnly)
}

// ReadOnlyMode implements client.ModeKeeper. A resumed conversation keeps plan mode by itself, but no flag starts a new one in it.
func (Client) ReadOnlyMode(like client.Mode) client.Mode {
	if like.Name == auditProfile {
		return like
	}
	_, approval := client.Option(withoutSettings(like.Args, "default_permissions"), "--sandbox")
	return client.Mode{Name: readOnly, ReadOnly: true, Args: append([]string{"--sandbox", readOnly}, approval...)}
}

// WithoutMode implements client.ModeKeeper.
func (Client) WithoutMode(args []string) []string {
	_, args = client.Option(args, "-s", "--sandbox", "-a", "--ask-for-approval")
	args = withoutSettings(args, "sandbox_mode", "default_permissions", "approval_policy", "approvals_reviewer")
	return client.WithoutSwitches(args, "--full-auto", "--yolo", "--dangerously-bypass-approvals-and-sandbox", "--approve-for-me")
}

// withoutSettings drops each -c that sets one of these keys.
func withoutSettings(args []string, keys ...string) (kept []string) {
	sets := func(setting string) bool {
		key, _, _ := strings.Cut(setting, "=")
		return slices.Contains(keys, strings.TrimSpace(key))
	}
	for i := 0; i < len(args); i++ {
		flag, joined, _ := strings.Cut(args[i], "=")
		switch {
		case flag != "-c" && flag != "--config":
		case sets(joined):
			continue
		case joined == "" && i+1 < len(args) && sets(args[i+1]):
			i++
			continue
		}
		kept = append(kept, args[i])
	}
	return kept
}
