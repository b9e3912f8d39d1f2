//go:build soak

package e2e

import (
	"fmt"
	"runtime"
	"slices"
	"testing"
	"time"

	"handoff/internal/rig"
)

func TestSoakTwoHundredWakesUnderLoad(t *testing.T) {
	c := tireless(t)
	for range runtime.NumCPU() {
		c.Start(rig.Cmd{Args: []string{"sh", "-c", "while :; do :; done"}})
	}
	wakeThroughBursts(c, 10, 20)
}

func TestSoakADraftLeftForAMinute(t *testing.T) { leaveADraft(tireless(t), time.Minute) }

func TestSoakTwoHundredRacesWithAPerson(t *testing.T) {
	t.Parallel()
	for person := range uint64(10) {
		t.Run(fmt.Sprint(person), func(t *testing.T) { raceTheRing(tireless(t), person, 20) })
	}
}

func TestSoakTenStatusLinesForAMinute(t *testing.T) {
	took := refreshTenLines(newCrew(t), 180)
	slices.Sort(took)
	t.Logf("%d refreshes: median %v, p95 %v", len(took), took[len(took)/2], took[len(took)*95/100])
}
