package importer

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
)

const (
	// The operator puts sapFinalizer and sapWatchLabel on each Secret whose parameters it
	// watches, and names the Secret in a label of the instance that begins with sapSecretRefLabel.
	sapFinalizer      = sapGroup + "/sap-btp-finalizer"
	sapWatchLabel     = sapGroup + "/watch-secret"
	sapSecretRefLabel = sapGroup + "/secret-ref_"

	// unwatchSecret also removes the label, because a restarted operator adds its finalizer only where the label is missing.
	unwatchSecret = `--type strategic -p '{"metadata":{"$deleteFromPrimitiveList/finalizers":["` + sapFinalizer + `"],"labels":{"` + sapWatchLabel + `":null}}}'`
)

// recordParameterSecrets finds the Secrets that may carry the operator's finalizer for an instance.
// It ignores watchParametersFromChanges, because a Secret that was watched earlier can keep the finalizer.
func (s *sapState) recordParameterSecrets(instance *object, sources []v1alpha1.ParametersSource) {
	var names []string
	for _, source := range sources {
		names = append(names, source.SecretKeyRef.Name)
	}
	for key, name := range instance.Labels {
		if strings.HasPrefix(key, sapSecretRefLabel) {
			names = append(names, name)
			delete(instance.Labels, key)
			instance.run.omitted.Insert(key)
		}
	}
	for _, name := range names {
		// The name goes into a command, so skip one that no Secret can have.
		if len(validation.IsDNS1123Subdomain(name)) == 0 {
			s.parameterSecrets = append(s.parameterSecrets, target{instance.namespace(), "secret", name})
		}
	}
}

func (s *sapState) leave(old []*object) []Step {
	steps := []Step{
		{
			Text: "Stop SAP's operator, which stops it for every namespace, and whatever would start it again. Its webhooks would refuse the next steps:",
			Commands: []string{
				fmt.Sprintf("kubectl -n %s scale deployment sap-btp-operator-controller-manager --replicas 0", s.release),
				"kubectl delete mutatingwebhookconfiguration sap-btp-operator-mutating-webhook-configuration",
				"kubectl delete validatingwebhookconfiguration sap-btp-operator-validating-webhook-configuration",
			},
		},
		{Text: "Once its pod is gone, save the import with --manage from the cluster again, since a rotation may have changed an ID or left a stale binding. Repeat your corrections, and go on with the commands of that run."},
	}
	if len(s.parameterSecrets) > 0 {
		steps = append(steps, Step{
			Text:     "Remove the operator's finalizer from the Secrets that hold parameters, or they and their namespaces can never be deleted. Other finalizers stay:",
			Commands: commands(s.parameterSecrets, "patch", unwatchSecret),
		})
	}
	return append(steps, removalSteps(old, "instances and bindings", "their Secrets")...)
}

func (s *sapState) afterwards() []Step {
	var steps []Step
	if len(s.stale) > 0 {
		steps = append(steps, Step{Text: "When no application uses the stale bindings, delete them in Service Manager, and their Secrets: " + strings.Join(s.stale, ", ") + "."})
	}
	if len(s.instances) > 0 {
		steps = append(steps, Step{
			Text: "Uninstall the chart of SAP's operator only when no namespace has any of its objects: the CRDs would take those along, and their Secrets. " +
				"The chart may also own a Secret that a config reads, so save that first. Remove the finalizer " + sapFinalizer + " from any Secret that this then lists:",
			Commands: []string{"kubectl get secret -A -l " + sapWatchLabel},
		})
	}
	return steps
}
