//go:build real

package istioctl_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/providerappstack/provider-appstack/test/needs"
)

// A row of the manual's table "Differences from istioctl".
type row struct {
	// title is the start of its first cell.
	title    string
	explains func(difference) bool
}

var (
	defaultValidator = regexp.MustCompile(`^Validating\w+//(istiod-default-validator(\.webhooks\[\d+\]\.objectSelector)?|stable-channel-default-policy[\w.-]*)$`)
	numericName      = regexp.MustCompile(`^\w+/[\w-]*/\d+\.`)
	nullHeading      = regexp.MustCompile(`^(hub|tag|components(\.\w+)?|(values\.)?meshConfig(\.defaultConfig)?|values(\.[\w-]+){0,2})$`)
)

var rows = []row{
	{"The default validator and tag", func(d difference) bool { return d.theirs == nil && defaultValidator.MatchString(d.path) }},
	{"A block of text that ends an object", func(d difference) bool {
		theirs, isText := d.theirs.(string)
		return isText && d.ours == theirs+"\n" && !strings.HasPrefix(d.path, "ConfigMap/")
	}},
	{"`k8s.strategy` of a DaemonSet", func(d difference) bool {
		return strings.HasPrefix(d.path, "DaemonSet/") && containsAny(d.path, ".spec.strategy", ".spec.updateStrategy")
	}},
	{"`null` for `k8s.env`", func(d difference) bool {
		return d.path != "" && d.theirs == nil && d.specHas(func(s slot) bool {
			additive := slices.Contains([]string{"env", "podAnnotations", "serviceAnnotations", "service", "hpaSpec", "podDisruptionBudget"}, s.key)
			return additive && s.value == nil && strings.HasSuffix(s.path, ".k8s."+s.key)
		})
	}},
	{"A number or a boolean where Kubernetes wants text", func(d difference) bool {
		ours, isText := d.ours.(string)
		// istioctl also fails to find an object with such a name, and skips its settings.
		skipped := numericName.MatchString(d.path)
		_, theirsIsText := d.theirs.(string)
		becameText := isText && !theirsIsText && ours == asText(d.theirs)
		return becameText || skipped
	}},
	{"What istiod would drop or die on", func(d difference) bool { return d.finding.Harmful }},
	{"A setting that cannot work", func(d difference) bool {
		return d.finding.Forcible && !strings.Contains(d.finding.Message, "unknown field")
	}},
	{"A wrong type that does no harm", func(d difference) bool {
		return containsAny(d.refusal, "cannot unmarshal", "panic: not a map")
	}},
	{"Which values are known", func(d difference) bool { return strings.Contains(d.refusal+d.finding.Message, "unknown field") }},
	{"A value with a quote, a backslash", func(d difference) bool {
		ours, _ := d.ours.(string)
		theirs, _ := d.theirs.(string)
		brokenDocument := isYAML(ours) && !isYAML(theirs) && strings.HasPrefix(d.path, "ConfigMap/")
		return brokenDocument || strings.Contains(d.refusal, "error converting YAML")
	}},
	{"A malformed name of a gateway that is off", func(d difference) bool {
		return strings.Contains(d.refusal, "Gateways.name") && d.specHas(func(s slot) bool { return s.key == "enabled" && asText(s.value) == "false" })
	}},
	{"A heading with nothing under it", func(d difference) bool {
		return d.finding.Message == "" && d.specHas(func(s slot) bool { return s.value == nil && nullHeading.MatchString(s.path) })
	}},
}

func isYAML(source string) bool {
	_, err := yaml.YAMLToJSON([]byte(source))
	return err == nil
}

func (d difference) specHas(matches func(slot) bool) bool {
	return slices.ContainsFunc(slots(d.spec, ""), matches)
}

// explain returns the title of the first row that explains a difference, or "".
func explain(d difference) string {
	for _, r := range rows {
		if r.explains(d) {
			return r.title
		}
	}
	return ""
}

func TestRowsAreInTheManual(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join(needs.Checkout(), "docs", "reference", "cli", "render.md"))
	must(t, err)
	_, table, _ := strings.Cut(string(manual), "## Differences from istioctl")
	table, _, _ = strings.Cut(table, "\n## ")
	for _, r := range rows {
		if !strings.Contains(table, "\n| "+r.title) {
			t.Errorf("the table has no row %q", r.title)
		}
	}
}
