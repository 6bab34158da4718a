//go:build !linux && !windows

package process

import "syscall"

// attributes keeps Ctrl-C from the program, so that the sandbox stops things in order.
func attributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
