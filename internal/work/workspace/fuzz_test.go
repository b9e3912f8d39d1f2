package workspace

import (
	"testing"

	"handoff/internal/core/team"
)

func FuzzParseMembers(f *testing.F) {
	for _, seed := range []string{"claude", "audit=codex --model 'a b'", "A=b c=d", "x=$(id)", "=", "x=${a:=b} ~ \"", "/bin/ä"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, spec string) {
		members, err := ParseMembers(nil, []string{spec}, "/", false)
		if err != nil {
			return
		}
		if len(members) != 1 || team.CheckAgentName(members[0].Name) != nil {
			t.Errorf("%q is taken for %+v", spec, members)
		}
	})
}
