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

	// The folder only saves time, so trouble with it is no reason to fail.
	_ = os.MkdirAll(c.Folder, 0o750)
	c.sweep()
	file, err := os.CreateTemp(c.Folder, partialPrefix)
	if err != nil {
		return c.download(ctx, address, io.Discard)
	}
	defer os.Remove(file.Name()) //nolint:errcheck // It is gone if it was renamed.
	spare := &bestEffort{to: file}
	r, err := c.download(ctx, address, spare)
	if whole := file.Close() == nil && !spare.failed; err != nil || !whole {
		return r, err
	}
	// Only a wanted archive replaces the stored one, and other processes never see half of it.
	if _, err := r.Satisfy(pin); err == nil {
		_ = os.Rename(file.Name(), stored)
	}
	return r, nil
}

// sweep removes the files of downloads whose processes were killed.
func (c *Cache) sweep() {
	entries, _ := os.ReadDir(c.Folder)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && strings.HasPrefix(entry.Name(), partialPrefix) && time.Since(info.ModTime()) > 2*maxDownload {
			_ = os.Remove(filepath.Join(c.Folder, entry.Name()))
		}
	}
}

// bestEffort keeps a full disk from failing the download.
type bestEffort struct {
	to     io.Writer
	failed bool
}

func (b *bestEffort) Write(p []byte) (int, error) {
	if !b.failed {
		_, err := b.to.Write(p)
		b.failed = err != nil
	}
	return len(p), nil
}
