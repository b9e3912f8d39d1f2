package lane

import (
	"path/filepath"
	"strings"
	"testing"

	"handoff/internal/platform/files"
	"handoff/internal/rig/fixture"
	"handoff/internal/storage/config"
)

func TestAnOrdinaryLaneAndItsMergeAreTornDownOnTheirOwnPorts(t *testing.T) {
	s := newShop(t)
	log := filepath.Join(fixture.Dir(t), "log")
	note := func(word string) string { return "echo " + word + " $HANDOFF_PORT >> " + log }
	s.settings = func(c *config.Config) { c.LaneSetup, c.Gate, c.LaneTeardown = note("up"), note("gate"), note("down") }
	dir := s.add("form")
	own := strings.TrimPrefix(PortEnv(s.home, dir)[0], PortVar+"=")
	s.commit(dir, "form", "1")
	_, err := s.close("form", CloseOptions{})
	wantRefusal(t, err, "unmerged commits")
	_, err = s.merge("form", MergeOptions{})
	fixture.Must(t, err)
	_, err = s.close("form", CloseOptions{})
	fixture.Must(t, err)
	words := strings.Fields(fixture.Read(t, log))
	merges := words[3]
	want(t, "log", words, []string{"up", own, "up", merges, "gate", merges, "down", merges, "down", own})
	want(t, "they share a block", own == merges, false)
}

func TestAFailedTeardownKeepsTheLaneUnlessForced(t *testing.T) {
	s := newShop(t)
	s.settings = func(c *config.Config) { c.LaneTeardown = "echo no daemon; exit 2" }
	dir := s.add("form")
	_, err := s.close("form", CloseOptions{})
	wantRefusal(t, err, "exited 2\nno daemon")
	_, err = s.close("form", CloseOptions{Force: true})
	fixture.Must(t, err)
	want(t, "the lane is there", files.Exists(dir), false)
}

func TestABlockOfPortsIsNeitherTakenNorInUse(t *testing.T) {
	isFree := func(int) bool { return false }
	usual := portBlocks{}.pick("/shop_form", isFree)
	want(t, "beside one that is taken", portBlocks{"/blog": usual}.pick("/shop_form", isFree), usual+blockSize)
	want(t, "beside one in use", portBlocks{}.pick("/shop_form", func(port int) bool { return port == usual }), usual+blockSize)
	want(t, "with all in use", portBlocks{}.pick("/shop_form", func(int) bool { return true }), 0)
}
