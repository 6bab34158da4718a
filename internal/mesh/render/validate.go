package render

import (
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/mesh/release"
)

// firstUnprivilegedPort is the lowest that a proxy can bind without root.
const firstUnprivilegedPort = 1024

var (
	hubForm = regexp.MustCompile(`^([a-zA-Z0-9]([a-zA-Z0-9._-]*[a-zA-Z0-9])?|\[[0-9a-fA-F:]+\])(:\d+)?(/[a-z0-9]([a-z0-9._-]*[a-z0-9])?)*$`)
	tagForm = regexp.MustCompile(`^\w[\w.-]{0,127}(@sha256:[0-9a-f]{64})?$`)
)

// validate checks the meaning of the spec's fields, and how they combine.
func (r *render) validate(spec *mergedSpec) {
	// istiod's chart refuses it too, but a spec may have only gateways.
	if r.text("global.pilotCertProvider") == "kubernetes" {
		r.refusef(r.origin("global.pilotCertProvider", ""), "kubernetes needs a signer that Kubernetes removed in 1.22; use istiod, or k8s.io/<signer> with a signer of your own")
	}
	if tree.Get[any](r.values, release.DefaultsKey) != nil {
		r.refusef(r.origin(release.DefaultsKey, ""), "is the charts' own; move what is under it up one level")
	}
	checkImage(r.invalidf, "", spec.Hub, string(spec.Tag))
	checkLabel(r.invalidf, "revision", string(spec.Revision))
	// istioctl checks only the three fields above, so the fields below get only warnings.
	given := func(path string) string { return asText(tree.Get[any](r.given, path)) }
	for _, root := range []string{"global", pilot.root, cni.root, ztunnel.root} {
		path := tree.Field("values", root)
		checkImage(r.warnf, path, given(path+".hub"), given(path+".tag"))
	}
	checkLabel(r.warnf, "values.revision", given("values.revision"))
	checkLabel(r.invalidf, r.origin("global.istioNamespace", ""), r.namespace())
	r.checkChartProfile("compatibilityVersion", "compatibility-version-")
	r.checkChartProfile("platform", "platform-")
	r.checkChartProfile("global.platform", "platform-")
	r.checkCapture()

	if spec.Namespace != "" && spec.Namespace != r.namespace() {
		r.warnf("namespace", "is ignored, as by istioctl, so Istio goes into %s; set values.global.istioNamespace", r.namespace())
	}
	if spec.InstallPackagePath != "" {
		r.warnf("installPackagePath", "is ignored; charts and profiles come from the release")
	}
	for _, p := range r.parts {
		r.checkPart(p)
		if p.isGateway() {
			r.checkGateway(p)
		}
	}
}

func checkImage(report reporter, path, hub, tag string) {
	if hub != "" && !hubForm.MatchString(hub) {
		// The hub is not quoted, because a URL pasted here may hold a password.
		report(tree.Field(path, "hub"), "must be a registry and a path such as %s, with no scheme and no final slash", defaultHub)
	}
	if tag != "" && !tagForm.MatchString(tag) {
		report(tree.Field(path, "tag"), "%q is not an image tag; use up to 128 letters, digits, dots, dashes and underscores", truncate(tag))
	}
}

func checkLabel(report reporter, path, name string) {
	if name != "" && len(validation.IsDNS1123Label(name)) > 0 {
		report(path, "%q is not a DNS label; use up to 63 lower-case letters, digits and inner dashes", truncate(name))
	}
}

// chartProfiles returns the choices for a value that picks one of a chart's files.
func (r *render) chartProfiles(prefix string) []string {
	var choices []string
	for _, file := range r.release.Charts[release.Istiod].Files {
		if choice, ok := strings.CutPrefix(file.Name, "files/profile-"+prefix); ok {
			choices = append(choices, strings.TrimSuffix(choice, ".yaml"))
		}
	}
	return choices
}

func (r *render) checkChartProfile(value, prefix string) {
	choices := r.chartProfiles(prefix)
	if chosen := r.text(value); chosen != "" && !slices.Contains(choices, chosen) {
		r.refusef(r.origin(value, value), "the release does not know %q; remove it, or use one of %s", truncate(chosen), strings.Join(choices, ", "))
	}
}

// checkCapture checks the lists that say which traffic a sidecar intercepts.
func (r *render) checkCapture() {
	check := func(field, want string, valid func(string) bool) {
		list := r.text("global.proxy." + field)
		if list == "*" {
			return
		}
		for item := range strings.SplitSeq(list, ",") {
			item = strings.TrimSpace(item)
			if item != "" && !valid(item) {
				r.invalidf(r.origin("global.proxy."+field, ""), "%q is not %s; separate several with commas", truncate(item), want)
			}
		}
	}
	for _, verb := range []string{"include", "exclude"} {
		check(verb+"IPRanges", "a CIDR range such as 10.0.0.0/8", func(s string) bool {
			_, err := netip.ParsePrefix(s)
			return err == nil
		})
		for _, field := range []string{"InboundPorts", "OutboundPorts"} {
			check(verb+field, "a port up to 65535", func(s string) bool {
				_, err := strconv.ParseUint(s, 10, 16)
				return err == nil
			})
		}
	}
}

func (r *render) checkPart(p *part) {
	checkImage(r.warnf, p.path, p.Hub, string(p.Tag))
	if p.Namespace != r.namespace() {
		checkLabel(r.invalidf, p.path+".namespace", p.Namespace)
		if p.componentType == pilot {
			r.warnf(p.path+".namespace", "istiod's webhook and the proxies will look for it in %s; set values.global.istioNamespace to match", r.namespace())
		}
	}
	if p.Kubernetes["replicaCount"] != nil && tree.Get[bool](r.values, p.root+".autoscaleEnabled") {
		r.warnf(p.path+".k8s.replicaCount", "the autoscaler will override it; remove it, or set values.%s.autoscaleEnabled to false", p.root)
	}
}

func (r *render) checkGateway(p *part) {
	first := slices.IndexFunc(r.parts, func(other *part) bool { return other.Name == p.Name && other.Namespace == p.Namespace })
	switch {
	case p.Name == "":
		r.refusef(p.path, "a gateway needs a name; the list replaces the profile's, names included")
	case r.parts[first] != p:
		r.refusef(p.path+".name", "%s has the same name and namespace; rename one", r.parts[first].path)
	}
	checkLabel(r.invalidf, p.path+".name", p.Name)
	if p.Hub != "" {
		r.warnf(p.path+".hub", "is ignored by the gateway charts; set the spec's hub, or the image by an overlay")
	}
	if labels := p.root + ".labels"; len(tree.Get[tree.Map](r.values, labels)) > 0 {
		r.warnf(r.origin(labels, ""), "is ignored, as by istioctl; set label in each entry of components.%s", p.key)
	}

	if tree.Get[bool](r.values, p.root+".runAsRoot") {
		return
	}
	check := func(report reporter, path string, ports []any) {
		for i, port := range ports {
			if port, _ := port.(tree.Map); privileged(port) {
				report(tree.Item(path, i), "only root can listen there; set a targetPort from %d up, or values.%s.runAsRoot", firstUnprivilegedPort, p.root)
			}
		}
	}
	check(r.invalidf, p.path+".k8s.service.ports", tree.Get[[]any](p.Kubernetes, "service.ports"))
	check(r.invalidf, r.origin(p.root+".ingressPorts", ""), tree.Get[[]any](r.values, p.root+".ingressPorts"))
	// istioctl does not check these ports, so they get only a warning.
	check(r.warnf, r.origin(p.root+".ports", ""), tree.Get[[]any](r.values, p.root+".ports"))
}

func privileged(port tree.Map) bool {
	if _, named := port["targetPort"].(string); named {
		return false
	}
	if target := tree.Get[int64](port, "targetPort"); target != 0 {
		return target < firstUnprivilegedPort
	}
	number, given := port["port"].(int64)
	return given && number <= firstUnprivilegedPort
}
