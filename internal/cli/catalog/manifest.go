package catalog

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/pkg/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/cli/live"
	"github.com/providerappstack/provider-appstack/internal/cli/output"
	"github.com/providerappstack/provider-appstack/internal/cli/validate"
	"github.com/providerappstack/provider-appstack/internal/lib/text"
)

const maxCommentedDescription = 400

var illegalInName = regexp.MustCompile(`[^a-z0-9]+`)

// WriteInstance writes a ServiceInstance for the one allowed plan among items.
func (c *Catalog) WriteInstance(ctx context.Context, w io.Writer, items []Item, namespace string) error {
	item, err := choose(items)
	if err != nil {
		return err
	}
	instance := &btpv1alpha1.ServiceInstance{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: resourceName(item.Offering)}}
	instance.SetGroupVersionKind(live.ServiceInstance.GroupVersionKind)
	instance.Spec.ProviderConfigReference = c.config.Reference()
	instance.Spec.ForProvider = Naming(ctx, c.client, item.plan, c.dataCenter)
	manifest, err := output.Manifest(instance)
	if err != nil {
		return err
	}
	problems, err := validate.Create(ctx, manifest)
	if err != nil {
		return err
	}
	if len(problems) > 0 {
		return errors.Wrap(problems.ToAggregate(), "no ServiceInstance can name this plan")
	}
	var header []string
	if item.Description != "" {
		header = append(header, "The plan: "+text.Shorten(item.Description, maxCommentedDescription))
	}
	if err := output.WriteManifest(w, header, manifest); err != nil {
		return err
	}
	_, err = fmt.Fprint(w, output.Comments(describeParameters(item.details.Schemas)))
	return err
}

func choose(items []Item) (Item, error) {
	allowed := slices.DeleteFunc(slices.Clone(items), func(i Item) bool { return !i.Allowed })
	switch {
	case len(items) == 0:
		return Item{}, errors.New("the catalogue has no plans; entitle the subaccount to one")
	case len(allowed) == 0:
		return Item{}, items[0].refusal
	case len(allowed) == 1:
		return allowed[0], nil
	}
	var names, ids []string
	for _, i := range allowed {
		names = append(names, output.Line(i.Plan))
		ids = append(ids, output.Line(i.ID))
	}
	names = slices.Compact(names)
	if len(names) == 1 {
		return Item{}, errors.Errorf("several plans have that name; give --data-center, or --plan with one of the IDs %s", strings.Join(ids, ", "))
	}
	return Item{}, errors.Errorf("the offering has several plans; give --plan with one of %s", strings.Join(names, ", "))
}

// resourceName makes an offering's name legal in Kubernetes.
func resourceName(offering string) string {
	name := illegalInName.ReplaceAllString(strings.ToLower(offering), "-")
	name = strings.Trim(name[:min(len(name), validation.DNS1123LabelMaxLength)], "-")
	if name == "" {
		return "instance"
	}
	return name
}

// describeParameters returns the lines of the schema for a create, or none if the plan has none.
func describeParameters(schemas json.RawMessage) []string {
	var known struct {
		Instance struct {
			Create struct {
				Parameters map[string]json.RawMessage `json:"parameters"`
			} `json:"create"`
		} `json:"service_instance"`
	}
	// The schema is only a hint, so one that cannot be read is left out.
	if json.Unmarshal(schemas, &known) != nil || len(known.Instance.Create.Parameters) == 0 {
		return nil
	}
	document, err := json.MarshalIndent(known.Instance.Create.Parameters, "", "  ")
	if err != nil {
		return nil
	}
	// YAML is shorter, but cannot hold all that JSON can.
	if short, err := yaml.JSONToYAML(document); err == nil {
		document = short
	}
	lines := []string{"", "The broker's schema for spec.forProvider.parameters:"}
	for line := range strings.Lines(string(document)) {
		lines = append(lines, "  "+line)
	}
	return lines
}
