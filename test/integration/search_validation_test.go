package integration

import "testing"

const (
	searchClusterYAML = `
apiVersion: search.appstack.crossplane.io/v1alpha1
kind: SearchCluster
metadata: {name: logs, namespace: $NS}
spec:
  forProvider: {operator: ECK, version: 9.1.0, nodePools: [{name: hot, count: 3}]}
`
	associationYAML = `
apiVersion: search.appstack.crossplane.io/v1alpha1
kind: Association
metadata: {name: app, namespace: $NS}
spec:
  forProvider: {targetRef: {name: logs}}
  writeConnectionSecretToRef: {name: app}
`
)

func TestSearchClusterAdmission(t *testing.T) {
	t.Parallel()
	pool := func(fields string) string { return forProvider("nodePools: [{name: hot, count: 1, " + fields + "}]") }
	checkCreates(t, searchClusterYAML, map[string]admission{
		"Numbers":          {pool("resources: {limits: {cpu: 2, memory: 1.5Gi}}"), ""},
		"Exponent":         {pool("storage: {size: '1e999999999'}"), "storage.size"},
		"Unit":             {pool("storage: {size: 10GB}"), "storage.size"},
		"ShortVersion":     {forProvider("version: '9.1'"), "three parts"},
		"NoVersion":        {forProvider("version: null"), "set version"},
		"OpenShiftVersion": {forProvider("operator: OpenShift"), "chooses the version itself"},
		"Redundancy":       {forProvider("redundancy: Zero"), "only OpenShift"},
		"SamePool":         {forProvider("nodePools: [{name: a, count: 1}, {name: a, count: 2}]"), "Duplicate"},
		"SharedPassword":   {forProvider("sharedSecrets: [{name: x, keys: [password]}]"), "own keys"},
		"WholeSecret":      {forProvider("sharedSecrets: [{name: x}]"), "keys"},
		"LoginInURL":       {forProvider("url: 'https://a:b@logs'"), "no user"},
	})
	checkEdits(t, searchClusterYAML, map[string]admission{"Operator": {forProvider("operator: OpenSearch"), "is immutable"}})
}

func TestAssociationAdmission(t *testing.T) {
	t.Parallel()
	checkCreates(t, associationYAML, map[string]admission{
		"EmptyLists":          {forProvider("credential: {type: None, roles: [], indices: []}"), ""},
		"NoTarget":            {forProvider("targetRef: null"), "set targetRef or"},
		"ItsOwnSecret":        {forProvider("targetRef: {kind: Secret, name: app}"), "the target's own Secret"},
		"NoSecret":            {"spec: {writeConnectionSecretToRef: null}", "set writeConnectionSecretToRef"},
		"KeyWithRoles":        {forProvider("credential: {type: APIKey, roles: [a]}"), "only a User can have roles"},
		"LimitedPassThrough":  {forProvider("credential: {type: PassThrough, cluster: [monitor]}"), "only a User or an APIKey"},
		"TokenOfNoOne":        {forProvider("credential: {type: ServiceToken}"), "needs serviceAccount"},
		"RotatingNone":        {forProvider("credential: {type: None}, rotation: {every: 1d}"), "nothing to rotate"},
		"UnknownPrivilege":    {forProvider("credential: {indices: [{patterns: [a], privileges: [delete]}]}"), "createIndex"},
		"UnknownPreset":       {forProvider("credential: {preset: filebeat}"), "Filebeat"},
		"PresetOfAToken":      {forProvider("credential: {type: None, preset: Filebeat}"), "only a User or an APIKey takes a preset"},
		"PrefixWithoutPreset": {forProvider("credential: {indexPrefix: a}"), "set preset"},
		"PrefixWithAWildcard": {forProvider("credential: {preset: Filebeat, indexPrefix: 'a-*'}"), "with no *"},
		"NoPattern":           {forProvider("credential: {indices: [{patterns: [], privileges: [read]}]}"), "at least one index"},
		"MinVersion":          {forProvider("minVersion: v9"), "such as 9"},
	})
	checkEdits(t, associationYAML, map[string]admission{
		"Target": {forProvider("targetRef: {kind: Kibana}"), "is immutable"},
		"Type":   {forProvider("credential: {type: APIKey}"), ""},
	})
}
