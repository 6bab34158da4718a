package release

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const partialPrefix = "partial-"

// UserFolder is where commands keep archives. It is empty for a user with no cache folder.
func UserFolder() string {
	folder, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(folder, "appstack", "istio")
}

// fetch goes through the cache's folder, if it has one that can be written.
func (c *Cache) fetch(ctx context.Context, address *url.URL, pin Pin) (*Release, error) {
	if c.Folder == "" {
		return c.download(ctx, address, io.Discard)
	}
	stored := filepath.Join(c.Folder, fmt.Sprintf("%x.tar.gz", sha256.Sum256([]byte(address.String()))))
	if r, err := Open(stored); err == nil {
		if _, err := r.Satisfy(pin); err == nil {
			return r, nil
		}
	}

	// The folder only saves time, so the download goes on if it cannot be written.
	_ = os.MkdirAll(c.Folder, 0o750)
	c.removeAbandoned()
	file, err := os.CreateTemp(c.Folder, partialPrefix)
	if err != nil {
		return c.download(ctx, address, io.Discard)
	}
	defer os.Remove(file.Name()) //nolint:errcheck // It is gone if it was renamed.
	saved := &bestEffortWriter{to: file}
	r, err := c.download(ctx, address, saved)
	closeErr := file.Close()
	if err != nil || closeErr != nil || saved.failed {
		return r, err
	}
	// Only an archive that satisfies the pin is stored. The rename keeps other processes from reading half of it.
	if _, err := r.Satisfy(pin); err == nil {
		_ = os.Rename(file.Name(), stored)
	}
	return r, nil
}

// removeAbandoned removes the partial downloads of processes that were killed.
func (c *Cache) removeAbandoned() {
	entries, _ := os.ReadDir(c.Folder)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && strings.HasPrefix(entry.Name(), partialPrefix) && time.Since(info.ModTime()) > 2*maxDownload {
			_ = os.Remove(filepath.Join(c.Folder, entry.Name()))
		}
	}
}

// A bestEffortWriter hides write errors, so that a full disk does not fail the download.
type bestEffortWriter struct {
	to     io.Writer
	failed bool
}

func (b *bestEffortWriter) Write(p []byte) (int, error) {
	if !b.failed {
		_, err := b.to.Write(p)
		b.failed = err != nil
	}
	return len(p), nil
}
