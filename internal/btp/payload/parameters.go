// Package payload decides what is sent to SAP BTP's Service Manager, and what a
// binding's Secret holds. It makes no calls.
package payload

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/lib/text"
)

const maxParameters = 1 << 20

// A Source is a JSON object of parameters.
type Source struct {
	// Name identifies the source in messages.
	Name   string
	JSON   []byte
	Secret bool
}

// Parameters are merged sources.
type Parameters struct {
	// JSON is nil if there are none. Equal parameters have equal JSON.
	JSON json.RawMessage
	// Secrets are the values that came from Secrets, which no message may quote.
	Secrets []string
	// FromSecrets are the top-level keys that came from Secrets.
	FromSecrets []string
}

// ReadParameters merges a spec's parameters with those of the Secrets that it names.
func ReadParameters(in btpv1alpha1.BrokerInput, getSecret func(name string) (*corev1.Secret, error)) (Parameters, error) {
	var sources []Source
	if in.Parameters != nil && len(in.Parameters.Raw) > 0 {
		sources = append(sources, Source{Name: "forProvider.parameters", JSON: in.Parameters.Raw})
	}
	for _, from := range in.ParametersFrom {
		ref := from.SecretKeyRef
		secret, err := getSecret(ref.Name)
		if kerrors.IsNotFound(err) {
			return Parameters{}, fault.Invalidf("Secret %q, which parametersFrom names, does not exist; create it", ref.Name)
		}
		if err != nil {
			return Parameters{}, errors.Wrapf(err, "cannot get Secret %q", ref.Name)
		}
		value, ok := secret.Data[ref.Key]
		if !ok {
			return Parameters{}, fault.Invalidf("Secret %q has no key %q, only %v; add the key, or correct parametersFrom", ref.Name, ref.Key, slices.Sorted(maps.Keys(secret.Data)))
		}
		sources = append(sources, Source{Name: fmt.Sprintf("key %q of Secret %q", ref.Key, ref.Name), JSON: value, Secret: true})
	}
	return Merge(sources...)
}

// Merge joins sources at the top level, where no key may appear twice.
func Merge(sources ...Source) (Parameters, error) {
	var p Parameters
	merged := object{}
	origin := map[string]string{}
	size := 0
	for _, s := range sources {
		size += len(s.JSON)
		if size > maxParameters {
			return p, fault.Invalidf("the parameters are larger than the limit of 1 MiB; pass less")
		}
		content := text.Decode(s.JSON)
		// The decoder would silently replace invalid bytes, and so change a password.
		if !utf8.ValidString(content) {
			return p, fault.Invalidf("cannot use %s: it is neither UTF-8 nor UTF-16; save it as UTF-8", s.Name)
		}
		o, err := decodeObject([]byte(content))
		if err != nil {
			return p, fault.Invalidf("cannot use %s: %w; correct it", s.Name, err)
		}
		for _, key := range slices.Sorted(maps.Keys(o)) {
			if first, twice := origin[key]; twice {
				return p, fault.Invalidf("the parameter %q is in both %s and %s; keep it in one", key, first, s.Name)
			}
			merged[key] = o[key]
			origin[key] = s.Name
			if s.Secret {
				p.Secrets = append(p.Secrets, text.JSONValues(encode(o[key]))...)
				p.FromSecrets = append(p.FromSecrets, key)
			}
		}
	}
	if len(merged) > 0 {
		p.JSON = encode(merged)
	}
	return p, nil
}

// Within reports whether a broker's parameters, which may include defaults, hold these.
func (p Parameters) Within(reported []byte) bool {
	want, _ := decodeObject(p.JSON)
	have, err := decodeObject(reported)
	return err == nil && within(want, have)
}

func within(want, have object) bool {
	for key := range want {
		wantObject, wantsObject := want[key].(object)
		haveObject, hasObject := have[key].(object)
		if wantsObject && hasObject && within(wantObject, haveObject) {
			continue
		}
		if !bytes.Equal(encode(want[key]), encode(have[key])) {
			return false
		}
	}
	return true
}

// CheckNumbers rejects a whole number that would reach the broker rounded. Service
// Manager reads each number into a float64.
func (p Parameters) CheckNumbers() error {
	all, _ := decodeObject(p.JSON)
	for _, key := range slices.Sorted(maps.Keys(all)) {
		if isRounded(all[key]) {
			return fault.Invalidf("the parameter %q holds a whole number past 2^53, which Service Manager would round; write it as a string", key)
		}
	}
	return nil
}

func isRounded(value any) bool {
	switch v := value.(type) {
	case object:
		return slices.ContainsFunc(slices.Collect(maps.Values(v)), isRounded)
	case []any:
		return slices.ContainsFunc(v, isRounded)
	case json.Number:
		rounded, _ := v.Float64()
		whole := !strings.ContainsAny(v.String(), ".eE")
		return whole && strconv.FormatFloat(rounded, 'f', -1, 64) != v.String()
	default:
		return false
	}
}

// Digest is stored in a label, because Service Manager keeps no parameters. It is "" if
// there are none.
func (p Parameters) Digest() string {
	if p.JSON == nil {
		return ""
	}
	sum := sha256.Sum256(p.JSON)
	return hex.EncodeToString(sum[:8])
}
