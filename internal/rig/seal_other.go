//go:build !linux

package rig

import "errors"

func runSealed([]string) (int, error) { return 0, errors.New("only Linux has them") }

func runInit() int { return 1 }
