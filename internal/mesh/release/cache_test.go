package release

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/mesh/istiotest"
)

// A mirror counts the requests for its archives.
type mirror struct {
	url      string
	requests atomic.Int32
}

func serve(t *testing.T, handle http.HandlerFunc) *mirror {
	t.Helper()
	m := &mirror{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.requests.Add(1)
		handle(w, r)
	}))
	t.Cleanup(server.Close)
	m.url = server.URL + "/{version}"
	return m
}

func (m *mirror) wantRequests(t *testing.T, want int32) {
	t.Helper()
	if got := m.requests.Load(); got != want {
		t.Errorf("want %d requests, got %d", want, got)
	}
}

func TestOneDownloadForEachVersion(t *testing.T) {
	archives := map[string][]byte{"/" + current: istiotest.Archive(t, current), "/1.29.6": istiotest.Archive(t, "1.29.6")}
	held := make(chan struct{})
	m := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/"+current {
			<-held
		}
		// As some object stores do. The digest is still that of the packed bytes.
		w.Header().Set("Content-Encoding", "gzip")
		_, _ = w.Write(archives[r.URL.Path])
	})
	cache := &Cache{}

	// The download outlives the reconcile that asked for it.
	ctx, cancel := context.WithCancel(t.Context())
	var reconciles sync.WaitGroup
	for range 20 {
		reconciles.Go(func() {
			if _, err := cache.Get(ctx, m.url, Pin{Version: current}); !fault.Is(err, fault.Waiting) {
				t.Errorf("want a wait, got %v", err)
			}
		})
	}
	reconciles.Wait()
	cancel()
	if _, err := cache.Wait(t.Context(), m.url, Pin{Version: "1.29.6"}); err != nil {
		t.Errorf("another version is held up: %v", err)
	}
	close(held)

	if _, err := cache.Wait(t.Context(), m.url, Pin{Version: current}); err != nil {
		t.Fatal(err)
	}
	if got, err := cache.Get(t.Context(), m.url, Pin{current, digest(archives["/"+current])}); err != nil || got.Version != current {
		t.Errorf("got %v, %v", got, err)
	}
	_, err := cache.Get(t.Context(), m.url, Pin{current, digest(nil)})
	wantInvalid(t, err, "but releaseSHA256 is")
	m.wantRequests(t, 2)
}

func TestRetriesBackOff(t *testing.T) {
	right := istiotest.Archive(t, current)
	wrong := istiotest.Archive(t, current, istiotest.File("extra", ""))
	var m *mirror
	m = serve(t, func(w http.ResponseWriter, _ *http.Request) {
		switch m.requests.Load() {
		case 1:
			w.WriteHeader(http.StatusBadGateway)
		case 2:
			_, _ = w.Write(wrong)
		default:
			_, _ = w.Write(right)
		}
	})
	var elapsed atomic.Int64
	cache := &Cache{Now: func() time.Time { return time.Unix(elapsed.Load(), 0) }}
	for _, step := range []struct {
		second   int64
		requests int32
		want     string
	}{{0, 1, "HTTP 502"}, {4, 1, "HTTP 502"}, {5, 2, "SHA-256"}, {14, 2, "SHA-256"}, {15, 3, ""}, {9999, 3, ""}} {
		elapsed.Store(step.second)
		_, err := cache.Wait(t.Context(), m.url, Pin{current, digest(right)})
		if (err == nil) != (step.want == "") || (err != nil && !strings.Contains(err.Error(), step.want)) {
			t.Errorf("after %d s: want %q, got %v", step.second, step.want, err)
		}
		m.wantRequests(t, step.requests)
	}
}

func TestDownloadFails(t *testing.T) {
	archive := istiotest.Archive(t, current)
	status := func(code int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
	}
	truncated := func(size int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", strconv.Itoa(size))
			_, _ = w.Write(archive[:len(archive)/2])
		}
	}
	cases := map[string]struct {
		handle http.HandlerFunc
		class  fault.Class
		want   string
	}{
		"NotFound":  {status(http.StatusNotFound), fault.Invalid, "check the version"},
		"Forbidden": {status(http.StatusForbidden), fault.Invalid, "refuses access"},
		"TooLarge":  {truncated(maxArchive + 1), fault.Invalid, "limit of 256 MiB"},
		"BreaksOff": {truncated(len(archive)), "", "the download broke off"},
		"Loop":      {func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/again", http.StatusFound) }, fault.Invalid, "limit of 10"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			signed := strings.Replace(serve(t, tc.handle).url, "//", "//user:hunter2@", 1) + "?signature=hunter2"
			_, err := new(Cache).Wait(t.Context(), signed, Pin{Version: current})
			if err == nil || !fault.Is(err, tc.class) || !strings.Contains(err.Error(), tc.want) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("want a fault of class %q with %q and no secret, got %v", tc.class, tc.want, err)
			}
		})
	}
}

func TestRedirects(t *testing.T) {
	archive := istiotest.Archive(t, current)
	store := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Referer() != "" || r.Header.Get("Authorization") != "" {
			t.Errorf("credentials followed the redirect: %v", r.Header)
		}
		_, _ = w.Write(archive)
	})
	redirect := http.RedirectHandler(store.url, http.StatusFound)

	signed := strings.Replace(serve(t, redirect.ServeHTTP).url, "//", "//user:password@", 1) + "?signature=s"
	if _, err := new(Cache).Wait(t.Context(), signed, Pin{Version: current}); err != nil {
		t.Error(err)
	}

	secure := httptest.NewTLSServer(redirect)
	defer secure.Close()
	_, err := (&Cache{Transport: secure.Client().Transport}).Wait(t.Context(), secure.URL, Pin{})
	wantInvalid(t, err, "from https to http")
	store.wantRequests(t, 1)
}

func TestFolderOutlivesTheProcess(t *testing.T) {
	archive := istiotest.Archive(t, current)
	m := serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(archive) })
	fetch := func(folder string, requests int32) {
		t.Helper()
		if _, err := (&Cache{Folder: folder}).Wait(t.Context(), m.url, Pin{current, digest(archive)}); err != nil {
			t.Fatal(err)
		}
		m.wantRequests(t, requests)
	}
	folder := filepath.Join(t.TempDir(), "new")
	fetch(folder, 1)
	fetch(folder, 1)

	stored, _ := filepath.Glob(folder + "/*")
	if len(stored) != 1 || os.Truncate(stored[0], 1000) != nil {
		t.Fatalf("cannot cut short one file of %v", stored)
	}
	fetch(folder, 2)
	fetch(folder, 2)
	// The download works even if the folder cannot be created.
	fetch(stored[0], 3)
}

func TestOnlyAWantedArchiveIsStored(t *testing.T) {
	right := istiotest.Archive(t, current)
	wrong := istiotest.Archive(t, current, istiotest.File("extra", ""))
	var m *mirror
	m = serve(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write(map[int32][]byte{1: right, 2: wrong}[m.requests.Load()])
	})
	folder := t.TempDir()
	abandoned := filepath.Join(folder, partialPrefix+"1")
	if os.WriteFile(abandoned, nil, 0o600) != nil || os.Chtimes(abandoned, time.Time{}, time.Unix(1, 0)) != nil {
		t.Fatal("cannot make an old file")
	}
	// The second download is another archive, and the third is none.
	for i, pinned := range [][]byte{right, nil, nil, right} {
		if _, err := (&Cache{Folder: folder}).Wait(t.Context(), m.url, Pin{current, digest(pinned)}); (err == nil) != (pinned != nil) {
			t.Errorf("fetch %d: got %v", i, err)
		}
	}
	m.wantRequests(t, 3)
	if files, _ := os.ReadDir(folder); len(files) != 1 {
		t.Errorf("want one file, got %v", files)
	}
}
