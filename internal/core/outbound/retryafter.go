package outbound

import (
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	minPause = time.Second
	// defaultPause is for a Retry-After that is absent, unreadable or past.
	defaultPause = 5 * time.Second
	// maxPause caps the delay. If the server meant a longer one, that costs one call in ten minutes.
	maxPause = 10 * time.Minute
)

// RetryAfter parses a Retry-After header: seconds, an HTTP date, or the Go time that hosted Service Manager sends.
func RetryAfter(header string, now time.Time) time.Duration {
	header = strings.TrimSpace(header)
	if seconds, err := strconv.ParseFloat(header, 64); err == nil && seconds >= 0 {
		return max(time.Duration(min(seconds, maxPause.Seconds())*float64(time.Second)), minPause)
	}
	at, err := http.ParseTime(header)
	// The zone's name is dropped, because Go prints names that it cannot parse, such as +0530.
	if fields := strings.Fields(header); len(fields) > 3 {
		header = strings.Join(fields[:3], " ")
	}
	for _, layout := range []string{"2006-01-02 15:04:05 -0700", time.RFC3339, time.DateTime} {
		if err != nil {
			at, err = time.Parse(layout, header)
		}
	}
	if err != nil || at.Before(now.Add(-minPause)) {
		return defaultPause
	}
	return min(max(at.Sub(now), minPause), maxPause)
}
