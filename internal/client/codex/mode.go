package codex

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"strconv"
	"strings"

	"handoff/internal/client"
)

const (
	readOnly     = "read-only"
	auditProfile = "handoff-audit" // see sandbox
)

// threadSettings is what a rollout records at each turn, and whenever the person changes a setting.
type threadSettings struct {
	Approval any    `json:"approval_policy"`
	Reviewer string `json:"approvals_reviewer"`
	Profile  struct {
		Type       string
		FileSystem struct{ Entries []struct{ Access string } } `json:"file_system"`
	} `json:"permission_profile"`
	Active        struct{ ID string }   `json:"active_permission_profile"`
	Collaboration struct{ Mode string } `json:"collaboration_mode"`
}

// LastMode implements client.ModeKeeper. Hooks say "default" whatever the sandbox is, so only the rollout tells.
func (Client) LastMode(s client.Session) (mode client.Mode) {
	f, err := os.Open(s.Transcript)
	if err != nil {
		return mode
	}
	defer f.Close()
	_ = client.Lines(f, func(line []byte) { // what was read before a failure still counts
		if !bytes.Contains(line, []byte(`"approval_policy"`)) {
			return
		}
		var r struct {
			Type    string
			Payload struct {
				threadSettings
				Applied *threadSettings `json:"thread_settings"`
			}
		}
		switch {
		case json.Unmarshal(line, &r) != nil:
		case r.Payload.Applied != nil:
			mode = r.Payload.Applied.mode()
		case r.Type == "turn_context":
			mode = r.Payload.mode()
		}
	})
	return mode
}

func (t threadSettings) mode() client.Mode {
	var mode client.Mode
	writes := slices.ContainsFunc(t.Profile.FileSystem.Entries, func(e struct{ Access string }) bool { return e.Access == "write" })
	sandbox := func(name string) { mode.Name, mode.Args = name, []string{"--sandbox", name} }
	switch id := t.Active.ID; {
	case id == auditProfile: // Launch gives it again
		mode.Name = id
	case id != "" && !strings.HasPrefix(id, ":"): // a profile of the user's own
		mode.Name, mode.Args = id, []string{"-c", "default_permissions=" + strconv.Quote(id)}
	case t.Profile.Type == "disabled":
		sandbox("danger-full-access")
	case t.Profile.Type != "managed":
		return mode
	case writes:
		sandbox("workspace-write")
	default:
		sandbox(readOnly)
	}
	if policy, named := t.Approval.(string); named {
		mode.Args = append(mode.Args, "-c", "approval_policy="+strconv.Quote(policy))
	}
	if t.Reviewer != "" {
		mode.Args = append(mode.Args, "-c", "approvals_reviewer="+strconv.Quote(t.Reviewer))
	}
	mode.ReadOnly = mode.Name == readOnly || t.Collaboration.Mode == "plan"
	return mode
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
