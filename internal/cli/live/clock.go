package live

import (
	"context"
	"net/http"
	"time"

	"github.com/pkg/errors"
	"k8s.io/client-go/rest"
)

// Now returns the API server's time, rounded down to a second. The user's own clock may be far off.
func (c *Cluster) Now(ctx context.Context) (time.Time, error) {
	now, err := c.readDate(ctx)
	return now.UTC(), errors.Wrap(err, "cannot read the API server's time")
}

func (c *Cluster) readDate(ctx context.Context) (time.Time, error) {
	httpClient, err := rest.HTTPClientFor(c.Config)
	if err != nil {
		return time.Time{}, err
	}
	server, _, err := rest.DefaultServerUrlFor(c.Config)
	if err != nil {
		return time.Time{}, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, server.JoinPath("version").String(), nil)
	if err != nil {
		return time.Time{}, err
	}
	request.Header.Set("Cache-Control", "no-cache")
	response, err := httpClient.Do(request)
	if err != nil {
		return time.Time{}, err
	}
	_ = response.Body.Close()
	date, err := http.ParseTime(response.Header.Get("Date"))
	if err != nil {
		return time.Time{}, errors.New("its answer has no header Date; look for a proxy that removes it")
	}
	return date, nil
}
