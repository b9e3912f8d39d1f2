//go:build unix

package rig

import "syscall"

// ownSession keeps a program from the terminal that the tests run in.
func ownSession(uid int) *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{Setsid: true}
	if uid != 0 {
		attr.Credential = &syscall.Credential{Uid: uint32(uid), Gid: uint32(uid)}
	}
	return attr
}
