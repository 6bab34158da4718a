package rotation

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
)

func utc(t *testing.T, text string) time.Time {
	t.Helper()
	parsed, err := time.Parse("2006-01-02 15:04", text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func parseWindows(windows ...v1alpha1.Window) (Windows, error) {
	return ParseWindows(&v1alpha1.Rotation{Windows: &windows})
}

// Berlin's clocks go forward on 29 March 2026 at 01:00 UTC, and back on 25 October at 01:00 UTC.
func TestNextWindow(t *testing.T) {
	office := v1alpha1.Window{Cron: "0 9 * * MON-THU", Duration: "6h", TimeZone: "Europe/Berlin"}
	night := v1alpha1.Window{Cron: "30 2 * * *", Duration: "1h", TimeZone: "Europe/Berlin"}
	weekend := v1alpha1.Window{Cron: " 0 22 * * sat\n", Duration: "1d"}
	for name, tc := range map[string]struct {
		windows  []v1alpha1.Window
		at, want string
	}{
		"None":             {nil, "2026-03-26 03:00", "2026-03-26 03:00"},
		"Early":            {[]v1alpha1.Window{office}, "2026-03-26 07:59", "2026-03-26 08:00"},
		"AsItOpens":        {[]v1alpha1.Window{office}, "2026-03-26 08:00", "2026-03-26 08:00"},
		"LastMinute":       {[]v1alpha1.Window{office}, "2026-03-26 13:59", "2026-03-26 13:59"},
		"IntoSummerTime":   {[]v1alpha1.Window{office}, "2026-03-26 14:00", "2026-03-30 07:00"},
		"IntoWinterTime":   {[]v1alpha1.Window{office}, "2026-10-22 13:00", "2026-10-26 08:00"},
		"HourThatIsMissed": {[]v1alpha1.Window{night}, "2026-03-28 12:00", "2026-03-30 00:30"},
		"HourThatRepeats":  {[]v1alpha1.Window{night}, "2026-10-24 12:00", "2026-10-25 00:30"},
		"PastMidnight":     {[]v1alpha1.Window{weekend}, "2026-03-29 21:00", "2026-03-29 21:00"},
		"SundayAsSeven":    {[]v1alpha1.Window{{Cron: "0 9 * * 7", Duration: "1h"}}, "2026-03-27 12:00", "2026-03-29 09:00"},
		"RangeToSunday":    {[]v1alpha1.Window{{Cron: "0 9 * * Sat-Sun", Duration: "1h"}}, "2026-03-28 12:00", "2026-03-29 09:00"},
		"EarliestOfTwo":    {[]v1alpha1.Window{office, weekend}, "2026-03-27 12:00", "2026-03-28 22:00"},
	} {
		windows, err := parseWindows(tc.windows...)
		if got := windows.Next(utc(t, tc.at)); err != nil || !got.Equal(utc(t, tc.want)) {
			t.Errorf("%s: want %s, got %s and %v", name, tc.want, got, err)
		}
	}
}

func TestInvalidWindows(t *testing.T) {
	for window, want := range map[v1alpha1.Window]string{
		{Cron: "0 0 9 * * *", Duration: "1h"}:                   "write five fields",
		{Cron: "@daily", Duration: "1h"}:                        "write five fields",
		{Cron: "TZ=UTC 9 * * *", Duration: "1h"}:                "write five fields",
		{Cron: "0 25 * * *", Duration: "1h"}:                    "not valid",
		{Cron: "0 9 30 2 *", Duration: "1h"}:                    "never opens",
		{Cron: "0 9 * * *", Duration: "30s"}:                    "under a minute",
		{Cron: "0 9 * * *", Duration: "1h", TimeZone: "Berlin"}: "unknown timeZone",
		{Cron: "0 9 * * *", Duration: "1h", TimeZone: "Local"}:  "unknown timeZone",
	} {
		if _, err := parseWindows(window); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%+v: want %q, got %v", window, want, err)
		}
	}
}
