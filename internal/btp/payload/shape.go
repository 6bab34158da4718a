package payload

import (
	"bytes"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/providerappstack/provider-appstack/internal/core/secret"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

const (
	keyMetadata = ".metadata"
	formatText  = "text"
	formatJSON  = "json"
)

// confidentialKey matches the credentials that a rotation ought to change.
var confidentialKey = regexp.MustCompile(`(?i)(secret|password|passwd|token|key|certificate)$`)

// An Instance is what a binding's Secret says about its instance.
type Instance struct {
	Name, ID, Offering, Plan string
	// Tags are the offering's, then the instance's own.
	Tags []string
	// OfferingTagsUnknown says that Tags may lack the offering's.
	OfferingTagsUnknown bool
}

// A Shape is how a binding's credentials are laid out in its Secret.
type Shape struct {
	Key, RootKey string
	// Template is nil if there is none.
	Template *Template
	// Existing is the data that the Secret has now. Its .metadata stays if only the order differs.
	Existing map[string][]byte
}

// A Shaped is a binding's Secret.
type Shaped struct {
	secret.Content

	// Hashed changes with the credentials in the Secret, and not with its instance keys.
	Hashed []byte
	// Confidential is the secret part of the credentials, judging by their keys.
	Confidential []byte
	// KeyNamesAreSecret says that the keys' names may hold credentials.
	KeyNamesAreSecret bool
}

// A property describes a key to SAP's client libraries. The fields' order is the operator's.
type property struct {
	Name      string `json:"name"`
	Container bool   `json:"container,omitempty"`
	Format    string `json:"format"`
}

// metadata is the value of the key .metadata.
type metadata struct {
	Credentials []property `json:"credentialProperties"`
	Instance    []property `json:"metaDataProperties"`
}

// Apply lays out credentials, which are the bytes that Service Manager sent.
func (s Shape) Apply(credentials []byte, instance Instance) (Shaped, error) {
	decoded := object{}
	var err error
	if len(credentials) > 0 {
		decoded, err = decodeObject(credentials)
		if err != nil {
			return Shaped{}, fault.Invalidf("cannot use the binding's credentials: %w; ask the service's owner", err)
		}
	}
	instance = instance.completedFrom(s.Existing, s.RootKey)
	instance.Tags = distinct(instance.Tags)

	shaped := Shaped{Confidential: confidential(decoded)}
	if s.Template != nil {
		shaped.Content, err = s.Template.render(decoded, instance)
		if err != nil {
			return Shaped{}, err
		}
	}
	if len(shaped.Data) > 0 {
		shaped.Hashed = encode(shaped.Data)
		shaped.KeyNamesAreSecret = true
		return shaped, nil
	}
	shaped.Hashed = slices.Concat(encode([]string{s.Key, s.RootKey}), encode(decoded))
	shaped.Data, err = s.data(credentials, decoded, instance)
	return shaped, err
}

func (s Shape) data(raw []byte, credentials object, instance Instance) (map[string][]byte, error) {
	data := map[string][]byte{}
	var metadata metadata
	switch {
	case len(credentials) == 0:
	case s.Key != "":
		data[s.Key] = bytes.Clone(raw)
		metadata.Credentials = []property{{Name: s.Key, Container: true, Format: formatJSON}}
	default:
		var err error
		metadata.Credentials, err = s.flatten(credentials, data)
		if err != nil {
			return nil, err
		}
	}
	for _, e := range instance.entries() {
		data[e.key] = []byte(e.value)
		metadata.Instance = append(metadata.Instance, property{Name: e.key, Format: formatText})
	}
	if len(instance.Tags) > 0 {
		data["tags"] = encode(instance.Tags)
		metadata.Instance = append(metadata.Instance, property{Name: "tags", Format: formatJSON})
	}

	if s.RootKey == "" {
		data[keyMetadata] = metadata.encodeLike(s.Existing[keyMetadata])
		return data, nil
	}
	root := map[string]string{}
	for key, value := range data {
		root[key] = string(value)
	}
	return map[string][]byte{s.RootKey: encode(root)}, nil
}

// encodeLike returns existing if that is m with the credentials in another order. SAP's
// operator writes them in random order, and a Secret that is taken over from it must not change.
func (m metadata) encodeLike(existing []byte) []byte {
	var other metadata
	if err := json.Unmarshal(existing, &other); err != nil {
		return encode(m)
	}
	holdsNothingElse := bytes.Equal(encode(other), existing)
	slices.SortFunc(other.Credentials, byName)
	same := slices.Equal(other.Credentials, m.Credentials) && slices.Equal(other.Instance, m.Instance)
	if holdsNothingElse && same {
		return bytes.Clone(existing)
	}
	return encode(m)
}

func byName(a, b property) int { return strings.Compare(a.Name, b.Name) }

func (s Shape) flatten(credentials object, into map[string][]byte) ([]property, error) {
	var properties []property
	for _, name := range slices.Sorted(maps.Keys(credentials)) {
		p := property{Name: strings.ReplaceAll(name, " ", "_"), Format: formatText}
		_, taken := into[p.Name]
		invalidKey := s.RootKey == "" && len(validation.IsConfigMapKey(p.Name)) > 0
		if taken || invalidKey {
			return nil, fault.Invalidf("the credential %q cannot have a key of its own in a Secret; use secretKey or secretTemplate", name)
		}
		if value, isText := credentials[name].(string); isText {
			into[p.Name] = []byte(value)
		} else {
			into[p.Name] = encode(credentials[name])
			p.Format = formatJSON
		}
		properties = append(properties, p)
	}
	slices.SortFunc(properties, byName)
	return properties, nil
}

type entry struct{ key, value string }

// entries returns the instance's keys in the Secret, in the order that .metadata lists them.
func (i Instance) entries() []entry {
	return []entry{{"instance_name", i.Name}, {"instance_guid", i.ID}, {"plan", i.Plan}, {"label", i.Offering}, {"type", i.Offering}}
}

func distinct(items []string) []string {
	var kept []string
	seen := map[string]bool{}
	for _, item := range items {
		if !seen[item] {
			seen[item] = true
			kept = append(kept, item)
		}
	}
	return kept
}

// NoCredentials is the Confidential of a binding that has none.
func NoCredentials() []byte { return confidential(object{}) }

// confidential returns only the values whose keys look secret, because a broker that
// repeats a secret may still vary an ID beside it. If no key does, it returns them all.
func confidential(credentials object) []byte {
	var found []string
	var search func(object)
	search = func(o object) {
		for _, key := range slices.Sorted(maps.Keys(o)) {
			if inner, ok := o[key].(object); ok {
				search(inner)
			} else if confidentialKey.MatchString(key) {
				found = append(found, string(encode(o[key])))
			}
		}
	}
	search(credentials)
	if len(found) == 0 {
		return encode(credentials)
	}
	return encode(found)
}
