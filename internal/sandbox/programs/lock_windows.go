package programs

import (
	"errors"
	"os"
)

// tryLock lets the CLI compile for Windows, where the sandbox does not start.
func tryLock(*os.File) (bool, error) { return false, errors.ErrUnsupported }
