package input

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pkg/errors"
)

// Stdin is the name of standard input among files.
const Stdin = "-"

// Title returns what messages call a file.
func Title(name string) string {
	if name == Stdin {
		return "standard input"
	}
	return name
}

// File returns the resources of a file, or of stdin.
func File(name string, stdin io.Reader, limits Limits) ([]Resource, error) {
	if name == Stdin {
		return Read(Title(name), stdin, limits)
	}
	file, err := os.Open(filepath.Clean(name))
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // It is only read.
	return Read(name, file, limits)
}

// Path is File, but for a folder it reads each file that InFolder returns.
func Path(name string, stdin io.Reader, limits Limits) ([]Resource, error) {
	if !IsFolder(name) {
		return File(name, stdin, limits)
	}
	files, err := InFolder(name)
	if err != nil {
		return nil, err
	}
	var all []Resource
	for _, file := range files {
		found, err := File(file, nil, limits)
		if err != nil {
			return nil, err
		}
		for _, r := range found {
			r.FromFolder = true
			all = append(all, r)
		}
	}
	return all, nil
}

// IsFolder reports whether name is a folder, or a link to one.
func IsFolder(name string) bool {
	info, err := os.Stat(name)
	return name != Stdin && err == nil && info.IsDir()
}

// InFolder returns each .yaml, .yml and .json file in a folder and below it. Names that begin
// with a dot are left out.
func InFolder(folder string) ([]string, error) {
	var files []string
	// Walk through os.DirFS, so that the folder itself may be a symbolic link.
	err := fs.WalkDir(os.DirFS(folder), ".", func(path string, entry fs.DirEntry, err error) error {
		hidden := path != "." && strings.HasPrefix(filepath.Base(path), ".")
		switch {
		case err != nil:
			return errors.Wrap(err, folder)
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden, entry.IsDir(), !slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))):
			return nil
		}
		files = append(files, filepath.Join(folder, path))
		return nil
	})
	return files, err
}
