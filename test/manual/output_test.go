package manual

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

// varying matches what differs from run to run.
var varying = regexp.MustCompile(strings.Join([]string{
	`\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b`, // an ID
	`\b[0-9a-f]{8,}\b`,           // a hash
	`\b\d{4}-\d\d-\d\dT[\d:.]+Z`, // a time
	`\b(\d+m)?\d+s\b|\b\d+m\b`,   // an age, which in a test is under an hour
	`\bin (\d+[dhms])+\b`,        // the time that is left
	`\b127\.0\.0\.1:\d+\b`,       // a simulator's address
}, "|"))

func normalize(line string) string {
	return varying.ReplaceAllString(strings.Join(strings.Fields(line), " "), "_")
}

// missingLine returns the first shown line that the output lacks, or has out of order. It returns
// "" if there is none. A page may leave lines out, and three dots stand for any text.
func missingLine(shown, output string) string {
	var rest []string
	for line := range strings.Lines(output) {
		rest = append(rest, normalize(line))
	}
	for line := range strings.Lines(shown) {
		want := normalize(line)
		if want == "" || want == "..." {
			continue
		}
		pattern := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(want), `\.\.\.`, ".*") + "$")
		found := slices.IndexFunc(rest, pattern.MatchString)
		if found < 0 {
			return strings.TrimSpace(line)
		}
		rest = rest[found+1:]
	}
	return ""
}

func TestMissingLine(t *testing.T) {
	const output = "NAME   READY   ID                                     AGE\n" +
		"db     True    b3a5929b-3b0a-4e6d-abf9-012296dd1d3f   2m3s\n" +
		"The old credential ends after 2d.\n"
	cases := map[string]struct{ shown, want string }{
		"OtherIDAgeAndSpacing": {"db True ed931cd9-d1a3-4d3e-a4c0-8a2b68f5b85f 4s", ""},
		"Abridged":             {"NAME ...\n...\n\nThe old ... after 2d.", ""},
		"OtherWord":            {"db False ...", "db False ..."},
		"OtherDuration":        {"The old credential ends after 3d.", "The old credential ends after 3d."},
		"PartOfALine":          {"db True", "db True"},
		"OutOfOrder":           {"db ...\nNAME ...", "NAME ..."},
	}
	for name, c := range cases {
		if got := missingLine(c.shown, output); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
