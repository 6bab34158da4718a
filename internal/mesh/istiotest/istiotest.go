// Package istiotest gives tests Istio's real releases and sample specs, and packs archives.
// Tests that do not depend on the real charts use package fakeistio.
package istiotest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/providerappstack/provider-appstack/test/needs"
)

// Path returns a path among Istio's files. Without them it skips the test.
func Path(tb testing.TB, name string) string {
	tb.Helper()
	return needs.Data(tb, filepath.Join("istio", name))
}

// Folder returns the folder of a release.
func Folder(tb testing.TB, version string) string {
	tb.Helper()
	return Path(tb, "releases/istio-"+version)
}

// An Entry is a file of an archive. Its size is that of Content, unless the header says more.
type Entry struct {
	tar.Header
	Content string
}

// Archive packs a release as Istio publishes it, followed by extra entries.
func Archive(tb testing.TB, version string, extra ...Entry) []byte {
	tb.Helper()
	var entries []Entry
	folder := os.DirFS(Path(tb, "releases"))
	err := fs.WalkDir(folder, "istio-"+version, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(folder, name)
		entries = append(entries, File(name, string(content)))
		return err
	})
	if err != nil {
		tb.Fatal(err)
	}
	return Pack(tb, append(entries, extra...)...)
}

// File returns the entry of a plain file.
func File(name, content string) Entry { return Entry{tar.Header{Name: name}, content} }

// Pack returns a .tar.gz. It ends early, at an entry with less content than its size.
func Pack(tb testing.TB, entries ...Entry) []byte {
	tb.Helper()
	var packed bytes.Buffer
	zipped, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	archive := tar.NewWriter(zipped)
	for _, entry := range entries {
		entry.Size = max(entry.Size, int64(len(entry.Content)))
		if err := archive.WriteHeader(&entry.Header); err != nil {
			tb.Fatal(err)
		}
		if _, err := archive.Write([]byte(entry.Content)); err != nil {
			tb.Fatal(err)
		}
	}
	_ = archive.Close()
	if err := zipped.Close(); err != nil {
		tb.Fatal(err)
	}
	return packed.Bytes()
}
