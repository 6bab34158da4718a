//go:build real

package searchoperators_test

import (
	"encoding/base64"
	"fmt"
	"testing"

	"sigs.k8s.io/yaml"

	appstack "github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// A beatOutput is what ECK tells a Beat about its Elasticsearch.
type beatOutput struct {
	Hosts    []string `json:"hosts"`
	Username string   `json:"username"`
	Password string   `json:"password"`
	APIKey   string   `json:"api_key"`
}

func TestECKsBeatUsesOurSecret(t *testing.T) {
	f := newFixture(t, eck)
	c := f.runCluster(f.newCluster("9.1.0"))
	names := []string{c.Name}
	const indices = `indices: [{patterns: ["$NS.*"], privileges: [createDoc, autoConfigure]}]`
	const preset = `preset: Filebeat, indexPrefix: $NS.logs`
	for name, credential := range map[string]string{
		"user":        "type: User, " + indices,
		"key":         "type: APIKey, " + indices,
		"preset-user": "type: User, " + preset,
		"preset-key":  "type: APIKey, " + preset,
	} {
		names = append(names, name)
		a := f.associate(name, "{targetRef: {name: logs}, credential: {"+credential+"}}")
		f.awaitEstablished(a)
		beat := f.add(fmt.Sprintf(`
apiVersion: beat.k8s.elastic.co/v1beta1
kind: Beat
metadata: {name: %s}
spec:
  type: filebeat
  version: 9.1.0
  deployment: {}
  elasticsearchRef: {secretName: %[1]s}
  # ECK watches the Secrets of this list. Without it, the Beat would keep a rotated credential for hours.
  secureSettings: [{secretName: %[1]s, entries: [{key: url}]}]`, name))
		f.awaitField(beat, "status.elasticsearchAssociationStatus", "Established")
		f.awaitField(beat, "status.health", "green")
		first := f.awaitBeatOutput(name)

		f.Annotate(a, appstack.AnnotationRotate, "once")
		f.Eventually(func() string {
			now := f.awaitBeatOutput(name)
			return harness.Diff(name+" has a new credential", true, now.Password != first.Password || now.APIKey != first.APIKey)
		})
		f.Check(harness.Diff("a write with "+name, "201 Created", f.post(f.secret(name), "/"+f.Namespace+".logs-1/_doc")))
	}
	f.checkRest(names...)
}

// awaitBeatOutput waits until a Beat's configuration has the credential of the Secret of the same name.
func (f *fixture) awaitBeatOutput(name string) beatOutput {
	f.Helper()
	var want beatOutput
	f.Eventually(func() string {
		secret := f.secret(name)
		// A Beat encodes the key itself.
		pair, err := base64.StdEncoding.DecodeString(secret["api-key"])
		f.Must(err)
		want = beatOutput{Hosts: []string{secret["url"]}, Username: secret["username"], Password: secret["password"], APIKey: string(pair)}

		var config struct {
			Output struct{ Elasticsearch beatOutput }
		}
		f.Must(yaml.Unmarshal([]byte(f.secret(name + "-beat-filebeat-config")["beat.yml"]), &config))
		return harness.Diff("the output of Beat "+name, want, config.Output.Elasticsearch)
	})
	return want
}
