package render_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/mesh/render"
)

// textSpec has a word wherever the charts print a value in another way: bare, in quotes,
// by quote, by toYaml or as JSON; as a key; and within a ConfigMap's documents.
const textSpec = `{"profile": "ambient",
	"meshConfig": {"trustDomain": "WORD", "accessLogFormat": "WORD", "defaultConfig": {"proxyMetadata": {"A": "WORD"}}},
	"components": {"ingressGateways": [{"name": "g", "label": {"a": "WORD"}, "k8s": {"podAnnotations": {"b": "WORD"}}}]},
	"values": {"ownerName": "WORD",
		"global": {"meshID": "WORD", "network": "WORD", "caAddress": "WORD", "imagePullSecrets": ["WORD"], "multiCluster": {"clusterName": "WORD"},
			"meshNetworks": {"WORD": {}}, "tracer": {"zipkin": {"address": "WORD"}}, "proxy": {"tracer": "zipkin"}},
		"pilot": {"env": {"A": "WORD"}, "podAnnotations": {"a": "WORD"}, "podLabels": {"WORD": "WORD"}, "jwksResolverExtraRootCA": "WORD", "extraContainerArgs": ["WORD"]},
		"cni": {"cniConfFileName": "WORD", "env": {"A": "WORD"}}, "ztunnel": {"env": {"A": "WORD"}, "logLevel": "WORD"},
		"sidecarInjectorWebhook": {"injectedAnnotations": {"a": "WORD"}, "defaultTemplates": ["WORD"], "templates": {"mine": "WORD", "z": "the chart trims the last template"}},
		"gateways": {"istio-ingressgateway": {"env": {"B": "WORD"}, "serviceAnnotations": {"a": "WORD"}, "nodeSelector": {"a": "WORD"}}}}}`

// FuzzValuesStayText wants the objects of any text to be those of a plain word, with the
// text in the word's place.
func FuzzValuesStayText(f *testing.F) {
	for _, seed := range []string{
		`say "a, b" it's C:\new`, "x\"\n---\nkind: Secret\nmetadata: {name: x}\n", "größe 日本語 🙂", "a: b #c", `{"a": [1]}`,
		" *a\t\r\x00\x7f\u0085\u2028\ufeff\ue022 <no value> ", "- {{ .Values }}:",
	} {
		f.Add(seed)
	}
	var plain *render.Mesh
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text[:min(len(text), 60)], "ä")
		var bare any
		// The charts interpret numbers, booleans, null, and quotes that are escaped by hand.
		if yaml.Unmarshal([]byte(text), &bare) == nil && !strings.ContainsAny(text, " \n\"'[{#") {
			if _, isText := bare.(string); !isText {
				t.Skip()
			}
		}
		if strings.Contains(text, `\"`) {
			t.Skip()
		}
		render := func(word string) *render.Mesh {
			quoted, _ := json.Marshal(word)
			operator := strings.ReplaceAll(textSpec, `"WORD"`, string(quoted))
			// Most text is no trust domain or address, which only a spec that already runs may have.
			spec := render.Spec{Operator: []byte(operator), Running: true}
			mesh, err := render.Render(t.Context(), spec, withoutCRDs(t), render.Cluster{})
			if err != nil {
				t.Fatal(err)
			}
			return mesh
		}
		if plain == nil {
			plain = render("WORD")
		}
		if diff := cmp.Diff(replaced(withParsedData(t, plain), text), withParsedData(t, render(text))); diff != "" {
			t.Errorf("%q: -want, +got:\n%s", text, diff)
		}
	})
}

// withParsedData returns a mesh's objects, with the documents in its ConfigMaps parsed.
func withParsedData(t *testing.T, mesh *render.Mesh) any {
	t.Helper()
	all := objects(t, mesh)
	for _, object := range all {
		object, _ := object.(tree.Map)
		data := tree.Get[tree.Map](object, "data")
		for key := range data {
			document := tree.Get[string](data, key)
			if key == "mesh" || key == "meshNetworks" || key == "config" {
				var value any
				if err := yaml.Unmarshal([]byte(document), &value); err != nil {
					t.Fatalf("%s: %v", key, err)
				}
				data[key] = value
			} else if strings.HasSuffix(key, "values") {
				var value any
				if err := json.Unmarshal([]byte(document), &value); err != nil {
					t.Fatalf("%s: %v", key, err)
				}
				data[key] = value
			}
		}
	}
	return all
}

func replaced(value any, text string) any {
	switch v := value.(type) {
	case string:
		return strings.ReplaceAll(v, "WORD", text)
	case []any:
		for i := range v {
			v[i] = replaced(v[i], text)
		}
	case tree.Map:
		m := tree.Map{}
		for key, child := range v {
			m[strings.ReplaceAll(key, "WORD", text)] = replaced(child, text)
		}
		return m
	}
	return value
}

func TestTextThatIsMeantAsSyntax(t *testing.T) {
	runCases(t, map[string]renderCase{
		"EscapedForIstioctl": {
			input: input{spec: `values: {pilot: {env: {A: '{\"a\": 1}'}}}`},
			want:  map[string]string{"Deployment/istiod pod containers discovery env A value": `'{"a": 1}'`},
		},
		"Template": {
			input: input{spec: `values: {global: {meshID: 'a"b'}, pilot: {initContainers: [{name: i, image: '{{ .Values.global.meshID | b64enc | printf "x%s" }}'}]}}`},
			want:  map[string]string{"Deployment/istiod pod initContainers i image": "xYSJi"},
		},
	})
}
