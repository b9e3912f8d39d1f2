package rig

import "syscall"

// Main runs no test on Windows; these let the package compile there.

func ownSession(int) *syscall.SysProcAttr { return nil }
