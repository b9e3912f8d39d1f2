package rig

import (
	"os"
	"syscall"
)

// Main runs no test on Windows; these let the package compile there.

func ownSession(int) *syscall.SysProcAttr { return nil }

// PeakRSS is unknown here.
func PeakRSS(*os.ProcessState) int { return 0 }
