package outbound

import (
	"testing"
	"time"
)

func TestRetryAfter(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for header, want := range map[string]time.Duration{
		"30":                                30 * time.Second,
		"Tue, 01 Jan 2030 00:00:30 GMT":     30 * time.Second,
		"2030-01-01 00:00:30 +0000 UTC":     30 * time.Second,
		"2030-01-01 01:00:30.000 +0100 CET": 30 * time.Second,
		"2030-01-01T00:00:30Z":              30 * time.Second,
		"0":                                 minPause,
		"1e300":                             maxPause,
		"9999-01-01 00:00:00 +0000 UTC":     maxPause,
		"":                                  defaultPause,
		"-5":                                defaultPause,
		"NaN":                               defaultPause,
		"2030":                              maxPause,
		"2029-01-01 00:00:00 +0000 UTC":     defaultPause,
	} {
		if got := RetryAfter(header, now); got != want {
			t.Errorf("%q: want %s, got %s", header, want, got)
		}
	}
}
