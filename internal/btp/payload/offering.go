package payload

import (
	"cmp"
	"encoding/base64"
	"encoding/json"

	sm "github.com/providerappstack/provider-appstack/internal/btp/servicemanager"
)

const (
	// labelOffering holds an offering's name and then its tags, as a JSON list in base64url.
	// Secrets need them, also after a restore at a time when the catalogue lacks the plan.
	labelOffering = ownPrefix + "offering"
	maxLabelValue = 255
)

// WithOffering adds its offering to the labels of a new instance, if that fits in a label.
func WithOffering(labels sm.Labels, offering *sm.Offering) sm.Labels {
	value := base64.RawURLEncoding.EncodeToString(encode(append([]string{offering.Name}, offering.Tags...)))
	if len(value) <= maxLabelValue {
		labels[labelOffering] = []string{value}
	}
	return labels
}

// KeepOffering adds to want the offering that an instance's labels hold.
func KeepOffering(want, have sm.Labels) sm.Labels {
	if values := have[labelOffering]; values != nil {
		want[labelOffering] = values
	}
	return want
}

// OfferingOf returns the offering that an instance's labels hold, or an empty one.
func OfferingOf(labels sm.Labels) *sm.Offering {
	document, _ := base64.RawURLEncoding.DecodeString(cmp.Or(labels[labelOffering]...))
	var words []string
	if json.Unmarshal(document, &words) != nil || len(words) == 0 {
		return &sm.Offering{}
	}
	return &sm.Offering{Name: words[0], Tags: words[1:]}
}

// completedFrom fills in what the catalogue no longer says of an instance, from what its Secret holds.
func (i Instance) completedFrom(existing map[string][]byte, rootKey string) Instance {
	values := map[string]string{}
	for key, value := range existing {
		values[key] = string(value)
	}
	if rootKey != "" {
		_ = json.Unmarshal(existing[rootKey], &values)
	}
	if values["instance_guid"] != i.ID {
		return i
	}
	i.Plan = cmp.Or(i.Plan, values["plan"])
	i.Offering = cmp.Or(i.Offering, values["label"])
	if i.OfferingTagsUnknown {
		var tags []string
		_ = json.Unmarshal([]byte(values["tags"]), &tags)
		i.Tags = append(tags, i.Tags...)
	}
	return i
}
