//go:build !windows

package programs

import (
	"os"
	"syscall"

	"github.com/pkg/errors"
)

// tryLock reports false while another process has the lock.
func tryLock(file *os.File) (bool, error) {
	err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return false, nil
	}
	return true, err
}
