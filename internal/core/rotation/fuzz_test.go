package rotation

import (
	"math"
	"math/big"
	"regexp"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
)

var (
	// admitted is the CRDs' rule for a duration.
	admitted = regexp.MustCompile(`^(0|([0-9]{1,6}([.][0-9]+)?(d|h|m|s|ms|us|ns))+)$`)
	term     = regexp.MustCompile(`([0-9.]+)(ms|us|ns|d|h|m|s)`)
	units    = map[string]time.Duration{"d": 24 * time.Hour, "h": time.Hour, "m": time.Minute, "s": time.Second, "ms": time.Millisecond, "us": time.Microsecond, "ns": 1}
)

// FuzzParsePolicy checks what the API server admits against exact arithmetic.
func FuzzParsePolicy(f *testing.F) {
	for _, seed := range []string{"0", "1d12h", "1.5d", "9.999999999999999999999s", "106751d", "106752d", "999999d", "106751d106751d106751d", "-1h", "2 days"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		p, err := ParsePolicy(&v1alpha1.Rotation{Overlap: v1alpha1.Duration(text)}, nil)
		if p.Overlap < 0 || (err != nil && p.Overlap < defaultOverlap) {
			t.Fatalf("%q would revoke early: %s, %v", text, p.Overlap, err)
		}
		if s, err := ParsePolicy(&v1alpha1.Rotation{Every: v1alpha1.Duration(text)}, nil); s.Every != 0 && (s.Every < minEvery || err != nil) {
			t.Fatalf("%q would rotate every %s, with %v", text, s.Every, err)
		}
		if len(text) > 32 || !admitted.MatchString(text) {
			return
		}
		exact := new(big.Rat)
		for _, m := range term.FindAllStringSubmatch(text, -1) {
			n, _ := new(big.Rat).SetString(m[1])
			exact.Add(exact, n.Mul(n, big.NewRat(int64(units[m[2]]), 1)))
		}
		want, _ := exact.Float64()
		wronglyRefused := err != nil && want < math.MaxInt64-1e6
		misread := err == nil && math.Abs(float64(p.Overlap)-want) > float64(10*time.Microsecond)
		if wronglyRefused || misread {
			t.Fatalf("%q: want %.0f ns, got %d, %v", text, want, p.Overlap, err)
		}
	})
}

// FuzzParseRecord matters because whoever may edit a Secret can write its record.
func FuzzParseRecord(f *testing.F) {
	f.Add(`{"v":1,"published":"a","serial":2,"switchedAt":"2030-01-01T00:00:00Z","key":"k","retired":[{"id":"b","since":"2030-01-01T00:00:00+01:00","atOnce":true}]}`)
	f.Add(`{"v":1,"published":"a","serial":9223372036854775807}`)
	f.Add(`{"v":2,"published":"a"}`)
	f.Fuzz(func(t *testing.T, text string) {
		r, ok := ParseRecord(text)
		if !ok {
			return
		}
		again, ok := ParseRecord(r.String())
		if diff := cmp.Diff(r, again, cmpopts.EquateEmpty()); diff != "" || !ok {
			t.Fatalf("written and read again (-before +after):\n%s", diff)
		}
		if r.Serial+1 < r.Serial {
			t.Fatalf("the serial %d has no successor", r.Serial)
		}
	})
}

func FuzzParseStamp(f *testing.F) {
	for _, seed := range []string{"2.a.b.c.d.key", "2.a.b.c.d.key.later", "0.....", "9223372036854775807.....", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s := ParseStamp(text)
		if s.Serial < 1 || s.Serial+1 < 1 {
			t.Fatalf("%q has the serial %d", text, s.Serial)
		}
		if again := ParseStamp(s.String()); again != s {
			t.Fatalf("%+v is read again as %+v", s, again)
		}
	})
}
