package operator

import "testing"

func TestSupportedCredentials(t *testing.T) {
	cases := map[string]struct {
		offer      Offer
		credential string
		err        string
	}{
		"KeyOnElasticsearch":       {Offer{Engine: Elasticsearch}, "type: APIKey", ""},
		"KeyOnOpenSearch":          {Offer{Engine: OpenSearch}, "type: APIKey", "OpenSearch has no APIKey; set credential.type to one of User, None"},
		"KeyFromAKey":              {Offer{Engine: Elasticsearch, KeyOnly: true}, "type: APIKey", "an API key cannot make an APIKey"},
		"UserOnServerless":         {Offer{Engine: Serverless}, "type: User", "one of APIKey, None"},
		"UserOnOpenShift":          {Offer{Engine: OpenShift}, "type: User", "one of ClientCertificate, None"},
		"PassThroughOfASecret":     {Offer{Engine: OpenSearch, HasLogin: true}, "type: PassThrough", ""},
		"PassThroughOfAnOperator":  {Offer{Engine: Elasticsearch}, "type: PassThrough", "never hands on an operator's login"},
		"ApplicationsOnOpenSearch": {Offer{Engine: OpenSearch}, "applications: [{privileges: [read]}]", "no application privileges"},
		"PresetWithoutMeaning":     {Offer{Engine: OpenSearch}, "preset: AutoOps", "AutoOps does not work with OpenSearch"},
		"RestrictedOnOpenSearch":   {Offer{Engine: OpenSearch}, "indices: [{patterns: [a], privileges: [read], allowRestrictedIndices: true}]", "no restricted indices"},
		"PrefixForAPMServer":       {Offer{Engine: Elasticsearch}, "preset: APMServer, indexPrefix: a", "cannot rename its data streams"},
		"NoneOnAnything":           {Offer{Engine: Unmanaged}, "type: None", ""},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) { checkError(t, tc.offer.Check(credential(t, tc.credential)), tc.err) })
	}
}
