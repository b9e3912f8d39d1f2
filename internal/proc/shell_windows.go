package proc

import "os"

func terminateGroup(leader *os.Process) error { return leader.Kill() }
