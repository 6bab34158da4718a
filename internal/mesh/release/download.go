package release

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/core/outbound"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

const (
	maxDownload  = 15 * time.Minute
	maxIdle      = 15 * time.Second
	maxRedirects = 10
)

// ErrNoAccess is a refusal that may depend on where the request comes from.
var ErrNoAccess = errors.New("the server refuses access")

// download reads a release, and also writes its archive to saved. Unlike the provider's other
// requests it follows redirects, because GitHub serves every archive through one.
func (c *Cache) download(ctx context.Context, address *url.URL, saved io.Writer) (*Release, error) {
	ctx, stop := context.WithTimeout(ctx, maxDownload)
	defer stop()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	idle := time.AfterFunc(maxIdle, func() { cancel(context.DeadlineExceeded) })
	defer idle.Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, outbound.Explain(err)
	}
	// Go would otherwise unpack an archive that a mirror labels as gzip-encoded, and change its digest.
	request.Header.Set("Accept-Encoding", "identity")
	reply, err := (&http.Client{Transport: c.Transport, CheckRedirect: checkRedirect}).Do(request)
	if err != nil {
		return nil, outbound.Explain(err)
	}
	defer reply.Body.Close() //nolint:errcheck // It is only read.
	switch {
	case reply.StatusCode == http.StatusNotFound:
		return nil, fault.Invalidf("there is no such archive (HTTP 404); check the version and the URL")
	case reply.StatusCode == http.StatusUnauthorized || reply.StatusCode == http.StatusForbidden:
		return nil, fault.Invalidf("%w (HTTP %d); check the URL and any credentials in it", ErrNoAccess, reply.StatusCode)
	case reply.StatusCode != http.StatusOK:
		return nil, errors.Errorf("the server answers HTTP %d; try later, or use a mirror", reply.StatusCode)
	case reply.ContentLength > maxArchive:
		return nil, errTooLarge
	}

	body := &downloadReader{source: reply.Body, idle: idle}
	r, err := Read(io.TeeReader(body, saved))
	if body.err != nil {
		return nil, errors.Wrap(outbound.Explain(body.err), "the download broke off")
	}
	return r, err
}

func checkRedirect(next *http.Request, earlier []*http.Request) error {
	switch {
	case len(earlier) > maxRedirects:
		return fault.Invalidf("the server redirects more than the limit of %d times; check the URL", maxRedirects)
	case earlier[0].URL.Scheme == "https" && next.URL.Scheme != "https":
		return fault.Invalidf("the server redirects from https to http; use a mirror that does not")
	default:
		// The Referer would reveal a signed URL's query to the next host.
		next.Header.Del("Referer")
		return nil
	}
}

// A downloadReader restarts the idle timer at each read. It records a read error, so that a
// broken connection is not reported as a broken archive.
type downloadReader struct {
	source io.Reader
	idle   *time.Timer
	err    error
}

func (w *downloadReader) Read(p []byte) (int, error) {
	n, err := w.source.Read(p)
	w.idle.Reset(maxIdle)
	if err != nil && !errors.Is(err, io.EOF) {
		w.err = err
	}
	return n, err
}
