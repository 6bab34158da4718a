package operator

import (
	"slices"
	"strings"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// An Offer says which types of credential a target supports.
type Offer struct {
	Engine Engine
	// HasLogin says that the target has a login to pass through, and KeyOnly that this is an API key.
	HasLogin, KeyOnly bool
}

// ComponentOffer returns the offer of one of ECK's kinds that has no users of its own.
func ComponentOffer(kind string, hasLogin bool) Offer {
	return Offer{Engine: Engine("ECK's " + kind), HasLogin: hasLogin}
}

// PossibleOffers returns the widest offers that a target of a kind can turn out to make.
func PossibleOffers(kind v1alpha1.TargetKind) []Offer {
	switch kind {
	case v1alpha1.TargetSearchCluster:
		return []Offer{{Engine: Elasticsearch}, {Engine: OpenSearch}, {Engine: OpenShift}}
	case v1alpha1.TargetElasticsearch:
		return []Offer{{Engine: Elasticsearch}}
	case v1alpha1.TargetKibana:
		return []Offer{{Engine: Elasticsearch}, {Engine: Unmanaged, HasLogin: true}}
	case v1alpha1.TargetSecret:
		return []Offer{{Engine: Elasticsearch, HasLogin: true}, {Engine: OpenSearch, HasLogin: true}, {Engine: Serverless, HasLogin: true}}
	default:
		return []Offer{ComponentOffer(string(kind), kind == v1alpha1.TargetAPMServer)}
	}
}

// Types returns the supported types of credential.
func (o Offer) Types() []v1alpha1.CredentialType {
	var types []v1alpha1.CredentialType
	add := func(t v1alpha1.CredentialType, offered bool) {
		if offered {
			types = append(types, t)
		}
	}
	add(v1alpha1.CredentialUser, o.Engine == Elasticsearch || o.Engine == OpenSearch)
	add(v1alpha1.CredentialAPIKey, (o.Engine == Elasticsearch || o.Engine == Serverless) && !o.KeyOnly)
	add(v1alpha1.CredentialServiceToken, o.Engine == Elasticsearch)
	add(v1alpha1.CredentialClientCertificate, o.Engine == OpenShift)
	add(v1alpha1.CredentialPassThrough, o.HasLogin)
	add(v1alpha1.CredentialNone, true)
	return types
}

// Check rejects a credential that is not supported, and names the types that are.
func (o Offer) Check(c v1alpha1.Credential) error {
	types := o.Types()
	if slices.Contains(types, c.Type) {
		return o.checkRights(c)
	}
	why := string(o.Engine) + " has no " + string(c.Type)
	switch {
	case c.Type == v1alpha1.CredentialPassThrough:
		why = "PassThrough is for an ApmServer or a cluster that a Secret describes, and never hands on an operator's login"
	case c.Type == v1alpha1.CredentialAPIKey && o.KeyOnly && o.Engine != OpenSearch:
		why = "an API key cannot make an APIKey that has rights, and the target's Secret has no username and password"
	}
	names := make([]string, len(types))
	for i, t := range types {
		names[i] = string(t)
	}
	return fault.Invalidf("%s; set credential.type to one of %s", why, strings.Join(names, ", "))
}

// checkRights rejects rights that have no meaning on the engine.
func (o Offer) checkRights(c v1alpha1.Credential) error {
	preset, known := presets[c.Preset]
	withRestricted := slices.ContainsFunc(c.Indices, func(i v1alpha1.IndexRights) bool { return i.AllowRestrictedIndices })
	switch {
	case c.Preset != "" && !known:
		return fault.Invalidf("this version of the provider does not know the preset %q; upgrade it", c.Preset)
	case preset.elasticsearchOnly && o.Engine != Elasticsearch:
		return fault.Invalidf("%s does not work with %s; remove credential.preset, and list the rights", c.Preset, o.Engine)
	case c.Preset == v1alpha1.PresetAPMServer && c.IndexPrefix != "":
		return fault.Invalidf("APM Server cannot rename its data streams; remove credential.indexPrefix")
	case len(c.Applications) > 0 && o.Engine == OpenSearch:
		return fault.Invalidf("OpenSearch has no application privileges; remove credential.applications")
	case withRestricted && o.Engine == OpenSearch:
		return fault.Invalidf("OpenSearch has no restricted indices; remove allowRestrictedIndices")
	default:
		return nil
	}
}
