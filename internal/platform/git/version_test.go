package git

import "testing"

func TestAtLeast(t *testing.T) {
	for version, want := range map[string]bool{
		"2.31.0": true, "2.30.9": false, "2.4.1": false, "3.0": true, "1.99": false, "": false,
		"git version 2.39.5 (Apple Git-154)": true, "git version 2.45.1.windows.1": true,
	} {
		if got := AtLeast(version, "2.31"); got != want {
			t.Errorf("AtLeast(%q, 2.31) = %v", version, got)
		}
	}
}
