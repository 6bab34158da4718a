package importer

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	appstack "github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/btp/payload"
	"github.com/providerappstack/provider-appstack/internal/lib/bounded"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

const templatePath = "spec.secretTemplate"

// A template's YAML is known only once it has the credentials, so these patterns match its text.
var (
	setsImmutable = regexp.MustCompile(`(?im)(?:^|[{,])\s*["']?immutable["']?\s*:\s*(?:true\b|yes\b|on\b|y\b|\{\{)`)
	setsTokenType = regexp.MustCompile(`(?i)\btype["']?\s*:\s*["']?(` + string(corev1.SecretTypeServiceAccountToken) + `|` + string(corev1.SecretTypeBootstrapToken) + `)`)
	setsOurKey    = regexp.MustCompile(`(?im)(?:^|[{,])\s*["']?` + regexp.QuoteMeta(appstack.Group) + `/`)
	setsData      = regexp.MustCompile(`(?i)\b(?:string)?data["']?\s*:`)
)

// importTemplate gives a binding the secretTemplate of the operator's binding o, and warns
// of whatever may change its Secret.
func importTemplate(o *object, instance *instanceInfo, template string, binding *v1alpha1.ServiceBinding) {
	showsInstance := !setsData.MatchString(template) || strings.Contains(template, "instance")
	if showsInstance && wasEdited(instance) {
		o.warnf("spec.serviceInstanceName", "the instance has been edited, which the operator does not carry into a Secret; "+
			"if its name, plan or tags have changed since this Secret was written, the provider will correct them there, as the dry run shows")
	}
	if template == "" {
		return
	}
	binding.Spec.ForProvider.SecretTemplate = template
	binding.Spec.ForProvider.SecretTemplateDialect = v1alpha1.TemplateDialectSAPOperator
	for _, difference := range templateDifferences(template) {
		o.warnf(templatePath, "%s", difference)
	}
}

// templateDifferences says where a template may not give the operator's Secret, and what to do.
func templateDifferences(source string) []string {
	const refused = "the provider will leave the Secret as it is: "
	var found []string
	callIsRefused := false
	for _, d := range bounded.Differences(source) {
		text := "the function " + d.Function + " " + d.Text
		if d.Refused {
			text = refused + text
			callIsRefused = true
		}
		found = append(found, text)
	}
	template, err := payload.ParseTemplate(v1alpha1.TemplateDialectSAPOperator, source)
	if err == nil {
		err = template.Try(payload.Instance{Tags: []string{"tag"}})
	}
	// After a refused call, the trial render would only report that call again.
	if err != nil && !callIsRefused {
		found = append(found, refused+err.Error())
	}
	if setsImmutable.MatchString(source) {
		found = append(found, "the field immutable is ignored: the Secret stays immutable, so a rotation cannot write it; delete the Secret after the migration to have a mutable one")
	}
	if m := setsTokenType.FindStringSubmatch(source); m != nil {
		found = append(found, refused+"the Secret may not have the type "+m[1]+"; choose another")
	}
	if setsOurKey.MatchString(source) {
		found = append(found, refused+"labels and annotations under "+appstack.Group+"/ are reserved; choose other keys")
	}
	return found
}

// wasEdited reports whether the operator has applied an edit to an instance, which may be nil.
func wasEdited(instance *instanceInfo) bool {
	// An update at generation 1 came from a Secret of parameters.
	if instance == nil || instance.Generation == 1 {
		return false
	}
	var conditions []metav1.Condition
	if err := tree.Convert(tree.Read[any](instance.in.Node, "status.conditions"), &conditions); err != nil {
		return false
	}
	return slices.ContainsFunc(conditions, func(c metav1.Condition) bool { return strings.HasPrefix(c.Reason, "Update") })
}
