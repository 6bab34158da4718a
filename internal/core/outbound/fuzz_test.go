package outbound

import (
	"net/http"
	"strconv"
	"testing"
	"time"
)

func FuzzRetryAfter(f *testing.F) {
	f.Add("Inf", int64(30), int8(1))
	f.Add("0x1p-2", int64(1)<<40, int8(-11))
	f.Add("Tuesday, 01-Jan-30 00:00:30 GMT", int64(0), int8(0))
	f.Add("9999-01-01 00:00:00 +0000 UTC", int64(600), int8(23))
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, header string, seconds int64, halfHours int8) {
		if got := RetryAfter(header, now); got < minPause || got > maxPause {
			t.Fatalf("%q gives %s", header, got)
		}
		if seconds < 0 {
			return
		}
		want := time.Duration(min(max(seconds, 1), 600)) * time.Second
		at := now.Add(time.Duration(min(seconds, 1e9)) * time.Second)
		zoned := at.In(time.FixedZone("", int(halfHours%24)*30*60))
		for _, spelling := range []string{strconv.FormatInt(seconds, 10), at.Format(http.TimeFormat), at.String(), zoned.String(), zoned.Format(time.RFC3339)} {
			if got := RetryAfter(spelling, now); got != want {
				t.Fatalf("%q: want %s, got %s", spelling, want, got)
			}
		}
	})
}
