//go:build !linux && !darwin

package bounded

import "time"

// threadTime falls back to the wall clock. The provider itself runs only on Linux.
func threadTime() time.Duration { return time.Duration(time.Now().UnixNano()) }
