package process

import "syscall"

// attributes lets the CLI compile for Windows, where the sandbox does not start.
func attributes() *syscall.SysProcAttr { return nil }
