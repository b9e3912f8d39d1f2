package lane

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"handoff/internal/rig/fixture"
)

func TestTheConflictsOfNamedLanesAreTheirPartOfAllConflicts(t *testing.T) {
	s := newShop(t)
	random := rand.New(rand.NewPCG(1, 2))
	file := func() string { return fmt.Sprintf("file%d.txt", random.IntN(3)) }
	names := []string{"a", "b", "c", "d"}
	for _, name := range names {
		dir := s.add(name)
		s.commit(dir, file(), "committed in "+name+"\n")
		fixture.Write(t, dir+"/"+file(), "unsaved in "+name+"\n")
		s.commit(s.root, file(), "after "+name+"\n")
	}
	repo := s.open()
	all, err := repo.Conflicts(t.Context())
	fixture.Must(t, err)
	if len(all) <= len(names) {
		t.Fatalf("too few lanes clash to show anything: %v", all)
	}
	for _, named := range [][]string{{"a"}, {"d"}, {"b", "c"}, {all[0].A}} {
		want := slices.DeleteFunc(slices.Clone(all), func(c Clash) bool { return !slices.Contains(named, c.A) && !slices.Contains(named, c.B) })
		got, err := repo.Conflicts(t.Context(), named...)
		fixture.Must(t, err)
		fixture.Want(t, fmt.Sprint("the clashes of ", named), got, want)
	}
}
