package profile

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/lib/drift"
)

const (
	ownPrefix = "appstack.crossplane.io/"

	// OwnerTag holds the owner mark.
	OwnerTag = ownPrefix + "owner"
	// RecordTag records which tags came from the spec, so that the provider removes only its
	// own. It holds a digest of each key, because the keys themselves would not fit.
	RecordTag = ownPrefix + "tag-keys"

	// MaxTags is EKS's limit of 50, less the two tags above.
	MaxTags = 48
	// digestLength is the most that lets MaxTags digests fit in a value of 256.
	digestLength = 5
)

// A TagPlan updates a profile's tags. Remove comes first, because Set rewrites the
// RecordTag, which a retry of Remove would need.
type TagPlan struct {
	Remove []string
	Set    map[string]string
	// Drift names the differences in the user's tags, and OwnDrift those in the provider's.
	Drift    drift.Report
	OwnDrift drift.Report
}

// Empty reports whether the tags are up to date.
func (p *TagPlan) Empty() bool { return len(p.Remove) == 0 && len(p.Set) == 0 }

// AllTags returns the tags that a profile is created with.
func AllTags(want map[string]string, mark owner.Mark) map[string]string {
	all := map[string]string{}
	maps.Copy(all, want)
	all[OwnerTag] = string(mark)

	var record strings.Builder
	for _, key := range slices.Sorted(maps.Keys(want)) {
		record.WriteString(keyDigest(key))
	}
	if record.Len() > 0 {
		all[RecordTag] = record.String()
	}
	return all
}

// PlanTags compares the tags that a resource asks for with those that its profile has.
func PlanTags(want map[string]string, mark owner.Mark, have map[string]string) TagPlan {
	var plan TagPlan
	report := func(key, want, have string) {
		r := &plan.Drift
		if strings.HasPrefix(key, ownPrefix) {
			r = &plan.OwnDrift
		}
		r.Add(fmt.Sprintf("tags[%s]", key), want, have)
	}

	all := AllTags(want, mark)
	for _, key := range slices.Sorted(maps.Keys(all)) {
		value, present := have[key]
		if present && value == all[key] {
			continue
		}
		if plan.Set == nil {
			plan.Set = map[string]string{}
		}
		plan.Set[key] = all[key]
		shown := drift.None
		if present {
			shown = strconv.Quote(value)
		}
		report(key, strconv.Quote(all[key]), shown)
	}
	recorded := parseRecord(have[RecordTag])
	for _, key := range slices.Sorted(maps.Keys(have)) {
		_, wanted := all[key]
		ours := key == RecordTag || recorded[keyDigest(key)]
		if ours && !wanted {
			plan.Remove = append(plan.Remove, key)
			report(key, drift.None, strconv.Quote(have[key]))
		}
	}
	return plan
}

// UserTags returns those of a profile's tags that came from a spec or from a config's defaults.
func UserTags(have map[string]string) map[string]string {
	recorded := parseRecord(have[RecordTag])
	tags := maps.Clone(have)
	maps.DeleteFunc(tags, func(key, _ string) bool { return !recorded[keyDigest(key)] })
	return tags
}

func keyDigest(key string) string {
	sum := sha256.Sum256([]byte(key))
	return base64.RawURLEncoding.EncodeToString(sum[:])[:digestLength]
}

func parseRecord(record string) map[string]bool {
	digests := map[string]bool{}
	for digest := range slices.Chunk([]byte(record), digestLength) {
		digests[string(digest)] = true
	}
	return digests
}
