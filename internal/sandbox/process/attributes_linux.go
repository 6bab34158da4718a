package process

import "syscall"

// attributes keeps Ctrl-C from the program, so that the sandbox stops things in
// order, and ends the program even if the sandbox is killed.
func attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
