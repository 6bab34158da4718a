package istiod

import (
	"encoding/json"
	"regexp"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

// maxActions bounds the parser's recursion. Istio's largest template has about 500.
const maxActions = 10_000

// injectorFunctions are those that istiod adds to Sprig's.
const injectorFunctions = `annotation appendMultusNetwork applicationPorts directory excludeInboundPort excludeInterfaces formatDuration
	fromJSON includeInboundPorts isset kubevirtInterfaces mergeMaps omitNil otelResourceAttributes protoToJSON strdict structToJSON
	toJSON toJsonMap toLower toYaml valueOrDefault`

var (
	undefinedFunction = regexp.MustCompile(`function "(\w+)" not defined$`)
	errorLine         = regexp.MustCompile(`^template: :(\d+):`)
)

// injectorConfig has the fields whose types istiod insists on.
type injectorConfig struct {
	Policy               string                 `json:"policy"`
	DefaultTemplates     []string               `json:"defaultTemplates"`
	Templates            map[string]string      `json:"templates"`
	Aliases              map[string][]string    `json:"aliases"`
	InjectedAnnotations  map[string]string      `json:"injectedAnnotations"`
	NeverInjectSelector  []metav1.LabelSelector `json:"neverInjectSelector"`
	AlwaysInjectSelector []metav1.LabelSelector `json:"alwaysInjectSelector"`
}

// Injector checks the injector's config, or the values under sidecarInjectorWebhook, which have
// the same keys. It skips the templates for which fromRelease holds.
func (c Checker) Injector(document tree.Map, fromRelease func(template string) bool) []Problem {
	r := newReport(exits)
	var config injectorConfig
	// Each key is decoded by itself, so that the path is known.
	for _, key := range tree.Keys(document) {
		encoded, err := json.Marshal(tree.Map{key: document[key]})
		if err == nil {
			// This decoder takes a number or a boolean as text, as istiod's does.
			err = yaml.Unmarshal(escapeForYAML(encoded), &config)
		}
		if err != nil {
			r.harmf(key, "has a value of the wrong type; a template or an annotation is text, and a selector has matchLabels or matchExpressions")
		}
	}
	checkInjectorSelectors(r, "neverInjectSelector", config.NeverInjectSelector)
	checkInjectorSelectors(r, "alwaysInjectSelector", config.AlwaysInjectSelector)
	for _, name := range tree.Keys(config.Templates) {
		if source := config.Templates[name]; !fromRelease(source) {
			c.checkTemplate(r, tree.Field("templates", name), source)
		}
	}
	return r.problems
}

// notYAML matches the characters that JSON allows in a string, and YAML does not.
var notYAML = regexp.MustCompile(`[\x7F-\x{9F}\x{FEFF}\x{FFFE}\x{FFFF}]`)

// escapeForYAML loses those characters, which no check depends on.
func escapeForYAML(encoded []byte) []byte { return notYAML.ReplaceAll(encoded, []byte("?")) }

func checkInjectorSelectors(r *report, path string, selectors []metav1.LabelSelector) {
	for i, selector := range selectors {
		if !isSelector(selector) {
			r.invalidf(tree.Item(path, i), wantSelector)
		}
	}
}

// checkTemplate only parses a template, and never runs it.
func (c Checker) checkTemplate(r *report, path, source string) {
	if strings.Count(source, "{{") > maxActions {
		r.invalidf(path, "has more than the limit of %d actions, so it cannot be checked", maxActions)
		return
	}
	if !strings.Contains(source, "{{") {
		return
	}
	functions := sprig.TxtFuncMap()
	for name := range strings.FieldsSeq(injectorFunctions) {
		functions[name] = func() string { return "" }
	}
	_, err := template.New("").Funcs(functions).Parse(source)
	if err == nil {
		return
	}
	// The parser's message quotes the template, so only its line and a function's name are kept.
	where := ""
	if line := errorLine.FindStringSubmatch(err.Error()); line != nil {
		where = " in line " + line[1]
	}
	switch function := undefinedFunction.FindStringSubmatch(err.Error()); {
	case function == nil:
		r.harmf(path, "is no Go template: it has a syntax error%s", where)
	case c.isNewer():
		r.invalidf(path, "calls %s%s; unless Istio %s has added that function, %s", function[1], where, c.Version, exits)
	default:
		r.harmf(path, "calls %s%s, a function that istiod lacks", function[1], where)
	}
}

// DefaultTemplates checks that a whole injector config defines the templates that it uses by default.
func DefaultTemplates(document tree.Map) []Problem {
	r := newReport("")
	templates := tree.Get[tree.Map](document, "templates")
	aliases := tree.Get[tree.Map](document, "aliases")
	for i, item := range tree.Get[[]any](document, "defaultTemplates") {
		name, isText := item.(string)
		if isText && templates[name] == nil && aliases[name] == nil {
			r.invalidf(tree.Item("defaultTemplates", i), "names no template, so istiod would refuse each pod that it is to inject")
		}
	}
	return r.problems
}
