package rotation

import (
	"strings"
	"time"
	// The provider's image has no zone files.
	_ "time/tzdata"

	"github.com/robfig/cron/v3"
	"github.com/xhit/go-str2duration/v2"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

const cronFields = 5

// Windows are the times at which a scheduled rotation may begin. With none, that is any time.
type Windows []window

type window struct {
	opens    cron.Schedule
	zone     *time.Location
	duration time.Duration
}

// ParseWindows reads the windows of a spec's rotation, which may be nil.
func ParseWindows(spec *v1alpha1.Rotation) (Windows, error) {
	if spec == nil || spec.Windows == nil {
		return nil, nil
	}
	var all Windows
	for i, w := range *spec.Windows {
		parsed, problem := parseWindow(w)
		if problem != "" {
			return nil, fault.Invalidf("rotation.windows[%d] %s", i, problem)
		}
		all = append(all, parsed)
	}
	return all, nil
}

// parseWindow returns what is wrong with a window, or "".
func parseWindow(spec v1alpha1.Window) (w window, problem string) {
	const example = `write five fields, as in "0 9 * * MON-THU"`
	// This also keeps out the library's own prefix for a time zone.
	fields := strings.Fields(spec.Cron)
	if len(fields) != cronFields || strings.Contains(spec.Cron, "=") {
		return w, "has a cron that is not minute, hour, day, month and weekday; " + example
	}
	fields[cronFields-1] = withSundayFirst(fields[cronFields-1])
	opens, cronErr := cron.ParseStandard(strings.Join(fields, " "))
	zone, zoneErr := time.LoadLocation(strings.TrimSpace(spec.TimeZone))
	duration, durationErr := str2duration.ParseDuration(string(spec.Duration))
	switch {
	case cronErr != nil:
		return w, "has a cron that is not valid (" + cronErr.Error() + "); " + example
	case opens.Next(time.Unix(0, 0).UTC()).IsZero():
		// The library looks five years ahead, and those have every date that exists.
		return w, "never opens, since no such day exists; correct its cron"
	case zoneErr != nil, zone.String() == "Local":
		return w, "has an unknown timeZone; write it as in Europe/Berlin"
	case durationErr != nil, duration < time.Minute:
		return w, "has a duration under a minute; set one such as 6h"
	default:
		return window{opens: opens, zone: zone, duration: duration}, ""
	}
}

// withSundayFirst rewrites weekdays that end the week with Sunday, which crontab allows and the library does not.
func withSundayFirst(weekdays string) string {
	replacer := strings.NewReplacer("-7,", "-6,0,", "-SUN,", "-6,0,", ",7,", ",0,")
	return strings.Trim(replacer.Replace(","+strings.ToUpper(weekdays)+","), ",")
}

// Next returns t if a window is open then, and otherwise when the next one opens.
func (ws Windows) Next(t time.Time) time.Time {
	var next time.Time
	for _, w := range ws {
		// This is the first opening that has not closed again by t.
		opens := w.opens.Next(t.Add(-w.duration).In(w.zone)).UTC()
		if next.IsZero() || opens.Before(next) {
			next = opens
		}
	}
	if next.Before(t) {
		return t
	}
	return next
}
