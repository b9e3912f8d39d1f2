package proc

import "testing"

func TestOnlyCodeThatAFileCanBringBackIsReleased(t *testing.T) {
	const maps = `00400000-00500000 r-xp 00000000 fe:00 42 /opt/my tools/handoff (deleted)
00500000-00600000 r--p 00100000 fe:00 42 /opt/my tools/handoff (deleted)
00600000-00700000 r-xp 00000000 00:00 0
00700000-00800000 rwxp 00000000 fe:00 42 /opt/patched
`
	if start, end, found := codeAround(maps, 0x400100); !found || start != 0x400000 || end != 0x500000 {
		t.Errorf("the code is at %x-%x, found %t", start, end, found)
	}
	for what, address := range map[string]uintptr{"data": 0x500000, "unpacked code": 0x600100, "writable code": 0x700100, "nothing": 0x900000} {
		if _, _, found := codeAround(maps, address); found {
			t.Errorf("%s would be released", what)
		}
	}
}

func TestReleasedCodeStillRuns(t *testing.T) {
	for range 2 {
		if err := ReleaseCode(); err != nil {
			t.Fatal(err)
		}
	}
}
