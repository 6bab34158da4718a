package release

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/lib/text"
)

const (
	// maxArchive limits both the packed and the unpacked size.
	maxArchive = 256 << 20
	maxKept    = 64 << 20
	// entryCost is charged for each file that is kept, so that empty ones count.
	entryCost = 512
)

var (
	errTooLarge = fault.Invalidf("the archive is larger than the limit of %d MiB, packed or unpacked; use an Istio release archive", maxArchive>>20)
	errTooMuch  = fault.Invalidf("the charts and profiles are larger than the limit of %d MiB; use an Istio release", maxKept>>20)

	// manifestPath captures the release's folder, if any, and a file's path under manifests.
	manifestPath = regexp.MustCompile(`^(?:([^/]+)/)?manifests/((?:charts|profiles)/.+)$`)
	gzipMagic    = []byte{0x1f, 0x8b}
)

// Open reads a release archive, or a folder that is or holds manifests.
func Open(name string) (*Release, error) {
	file, err := os.Open(filepath.Clean(name))
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // It is only read.
	switch info, err := file.Stat(); {
	case err != nil:
		return nil, err
	case info.IsDir():
		return readFolder(name)
	case info.Size() > maxArchive:
		return nil, errTooLarge
	default:
		return Read(file)
	}
}

// Read streams a tar archive, gzipped or not, and keeps only charts and profiles.
func Read(archive io.Reader) (*Release, error) {
	digest := sha256.New()
	packed := bufio.NewReader(io.TeeReader(&limitedReader{archive, maxArchive}, digest))
	var unpacked io.Reader = packed
	if magic, _ := packed.Peek(len(gzipMagic)); bytes.Equal(magic, gzipMagic) {
		unzipped, err := gzip.NewReader(packed)
		if err != nil {
			return nil, errUnreadable(err)
		}
		unpacked = &limitedReader{unzipped, maxArchive}
	}
	folder, files, err := untar(tar.NewReader(unpacked))
	if err == nil {
		// Both the digest and gzip's own checksum need what follows the last entry.
		_, err = io.Copy(io.Discard, unpacked)
	}
	if err != nil {
		return nil, errUnreadable(err)
	}
	r, err := load(folder, files)
	if err != nil {
		return nil, err
	}
	r.SHA256 = hex.EncodeToString(digest.Sum(nil))
	return r, nil
}

func errUnreadable(err error) error {
	if fault.Of(err).Class != "" {
		return err
	}
	return fault.Invalidf("it is not a whole .tar.gz archive (%s); get istio-<version>-linux-amd64.tar.gz again", text.Shorten(err.Error(), maxQuoted))
}

func untar(archive *tar.Reader) (folder string, files map[string][]byte, err error) {
	set := fileSet{files: map[string][]byte{}}
	for {
		entry, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return folder, set.files, nil
		}
		if err != nil {
			return "", nil, err
		}
		m := manifestPath.FindStringSubmatch(path.Clean(entry.Name))
		switch {
		case path.IsAbs(entry.Name) || slices.Contains(strings.Split(entry.Name, "/"), ".."):
			return "", nil, fault.Invalidf("the entry %q leads out of the archive; use an Istio release archive", text.Shorten(entry.Name, maxQuoted))
		case entry.Size > maxArchive:
			return "", nil, errTooLarge
		case m == nil || entry.Typeflag == tar.TypeDir || hidden(m[2]):
			continue
		case len(set.files) > 0 && m[1] != folder:
			return "", nil, fault.Invalidf("the archive holds more than one release; pack only one")
		case entry.Typeflag != tar.TypeReg:
			return "", nil, errNotRegular(m[2])
		}
		folder = m[1]
		if err := set.add(m[2], entry.Size, archive); err != nil {
			return "", nil, err
		}
	}
}

func readFolder(name string) (*Release, error) {
	manifests, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(filepath.Join(manifests, "manifests")); err == nil {
		manifests = filepath.Join(manifests, "manifests")
	}
	set := fileSet{files: map[string][]byte{}}
	folder := os.DirFS(manifests)
	for _, top := range []string{"charts", "profiles"} {
		err := fs.WalkDir(folder, top, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || hidden(name) {
				return err
			}
			return set.addFile(folder, name, entry)
		})
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return load(filepath.Base(filepath.Dir(manifests)), set.files)
}

// hidden reports whether a file is one that an editor or macOS leaves beside a template.
func hidden(name string) bool { return strings.HasPrefix(path.Base(name), ".") }

func errNotRegular(name string) error {
	return fault.Invalidf("manifests/%s is a link or a device, which could lead out of the release; replace it with a file", text.Shorten(name, maxQuoted))
}

// A fileSet holds files in memory, up to maxKept bytes.
type fileSet struct {
	files map[string][]byte
	size  int64
}

func (set *fileSet) add(name string, size int64, content io.Reader) error {
	set.size += size + int64(len(name)) + entryCost
	if set.size > maxKept {
		return errTooMuch
	}
	set.files[name] = make([]byte, size)
	_, err := io.ReadFull(content, set.files[name])
	return err
}

func (set *fileSet) addFile(folder fs.FS, name string, entry fs.DirEntry) error {
	info, err := entry.Info()
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return errNotRegular(name)
	}
	file, err := folder.Open(name)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // It is only read.
	return set.add(name, info.Size(), file)
}

// A limitedReader fails past its limit. io.LimitReader would report a normal end instead.
type limitedReader struct {
	source io.Reader
	left   int64
}

func (l *limitedReader) Read(p []byte) (int, error) {
	n, err := l.source.Read(p)
	l.left -= int64(n)
	if l.left < 0 {
		return 0, errTooLarge
	}
	return n, err
}
