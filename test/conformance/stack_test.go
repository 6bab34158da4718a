package conformance

import (
	"fmt"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/providerappstack/provider-appstack/internal/sandbox"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// A stack is what a user applies to one installation: each kind's samples, and what they need.
type stack struct {
	*installation

	members []*resource
	// prerequisites are the configs, the Secrets that are read, and the grant to consumers.
	prerequisites []*unstructured.Unstructured
	manifests     map[*resource]*unstructured.Unstructured
	// pass counts the times that the members have begun to go through their changes.
	pass int
	// requests counts the other annotations that have asked for a new credential.
	requests int
}

// newStack applies the prerequisites. The resources follow with create.
func (inst *installation) newStack() *stack {
	s := &stack{installation: inst, manifests: map[*resource]*unstructured.Unstructured{}}
	for _, cluster := range inst.clusterPair.clusters {
		for _, name := range []string{s.namespace, s.consumers()} {
			s.retry(func() error {
				return client.IgnoreAlreadyExists(cluster.Client.Create(s.ctx(), s.namespaceManifest(name)))
			})
		}
	}
	s.addConfigs()
	for _, k := range s.kinds {
		for _, r := range k.samples(s) {
			s.add(k, r)
		}
		if k.target != "" {
			s.grant(k.target)
		}
	}
	s.must(sandbox.Apply(s.ctx(), s.cluster.Client, s.prerequisites...))
	return s
}

func (env *environment) consumers() string { return env.namespace + "-consumers" }

func (s *stack) decode(manifest string) *unstructured.Unstructured {
	s.t.Helper()
	objects, err := sandbox.Decode([]byte(strings.ReplaceAll(manifest, "$NS", s.namespace)))
	s.must(err)
	return objects[0]
}

func (s *stack) secretManifest(name string, data map[string]string) *unstructured.Unstructured {
	u := s.decode("{apiVersion: v1, kind: Secret, metadata: {namespace: $NS, name: " + name + "}}")
	s.must(unstructured.SetNestedStringMap(u.Object, data, "stringData"))
	return u
}

// input adds a Secret for the provider to read.
func (s *stack) input(name string, data map[string]string) {
	s.prerequisites = append(s.prerequisites, s.secretManifest(name, data))
}

// createWorkload creates an object that is not the provider's, in the workloads' cluster.
func (s *stack) createWorkload(manifest string) *unstructured.Unstructured {
	u := s.decode(manifest)
	s.retry(func() error { return s.workloads().Create(s.ctx(), u) })
	return u
}

// addConfigs adds one of each kind. Both keep their Secrets in the targets' namespace.
func (s *stack) addConfigs() {
	clusterSettings := []string{"ownerID: " + s.ownerID, "trustedNamespaces: [$NS]", "istio: {releaseURL: '" + s.releaseURL + "'}"}
	tenantSettings := []string{"ownerID: " + s.ownerID}
	for _, l := range s.logins {
		if l.secret != "" {
			s.input(l.secret, l.data(own))
		}
		if l.section != "" {
			clusterSettings = append(clusterSettings, strings.ReplaceAll(l.section, "$REF", "namespace: $NS, name: "+l.secret))
		}
		if l.section != "" && l.secret != "" {
			tenantSettings = append(tenantSettings, strings.ReplaceAll(l.section, "$REF", "name: "+l.secret))
		}
	}
	const config = "{apiVersion: appstack.crossplane.io/v1alpha1, kind: %s, metadata: {%s}, spec: {%s}}"
	s.prerequisites = append(s.prerequisites,
		s.decode(fmt.Sprintf(config, "ClusterProviderConfig", "name: $NS", strings.Join(clusterSettings, ", "))),
		s.decode(fmt.Sprintf(config, "ProviderConfig", "namespace: $NS, name: $NS", strings.Join(tenantSettings, ", "))))
}

func (s *stack) grant(target string) {
	const head = "apiVersion: rbac.authorization.k8s.io/v1, metadata: {namespace: $NS, name: use-%[1]s}"
	plural, group := strings.ToLower(target)+"s", gvks[target].Group
	s.prerequisites = append(s.prerequisites,
		s.decode(fmt.Sprintf("{"+head+", kind: Role, rules: [{apiGroups: [%s], resources: [%[1]s], verbs: [use]}]}", plural, group)),
		s.decode(fmt.Sprintf("{"+head+", kind: RoleBinding, roleRef: {kind: Role, name: use-%[1]s}, subjects: [{kind: ServiceAccount, namespace: %s, name: default}]}", plural, s.consumers())))
}

func (s *stack) add(k *kind, r *resource) {
	r.kind = k
	r.stack = s
	r.key = client.ObjectKey{Namespace: s.namespace, Name: r.name}
	r.made = map[string]bool{}
	config := pick(s.random, "ProviderConfig", "ClusterProviderConfig")
	if r.consumer {
		r.key.Namespace = s.consumers()
	}
	if r.consumer || r.trusted || (r.inCluster && s.home == own) {
		config = "ClusterProviderConfig"
	}
	if s.has(restartedPods) && k.hasCredential() {
		r.spec += ", " + restartPods
		r.application = s.deploy(r)
	}
	r.owner = digest(s.ownerID + "/" + r.key.String())
	s.manifests[r] = s.decode(fmt.Sprintf(
		"{apiVersion: %s, kind: %s, metadata: {namespace: %s, name: %s, labels: {%s: $NS}}, spec: {providerConfigRef: {kind: %s, name: $NS}, writeConnectionSecretToRef: {name: %s}, forProvider: {%s}}}",
		gvks[k.name].GroupVersion(), k.name, r.key.Namespace, r.name, harness.Label, config, r.secretName(), r.spec))
	if r.adoptedID != "" {
		meta.SetExternalName(s.manifests[r], r.externalName)
		s.owners.Store(r.adoptedID, r.owner)
	}
	s.members = append(s.members, r)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.resources = append(s.resources, r)
}

// having returns the members of a kind that are not deleted.
func (s *stack) having(k *kind) []*resource {
	return slices.DeleteFunc(slices.Clone(s.members), func(r *resource) bool { return r.kind != k || r.expected().deleted })
}

// retry repeats a user's request, which fails while the API server restarts.
func (s *stack) retry(request func() error) {
	var err error
	s.eventually(func() bool {
		err = request()
		return err == nil || isPermanent(err)
	})
	if err != nil {
		s.t.Error(err)
	}
}

func (s *stack) create(r *resource) {
	s.retry(func() error {
		return client.IgnoreAlreadyExists(s.cluster.Client.Create(s.ctx(), s.manifests[r].DeepCopy()))
	})
}

func (s *stack) patch(obj client.Object, patch string) {
	body, err := yaml.YAMLToJSON([]byte(patch))
	s.must(err)
	s.retry(func() error {
		return client.IgnoreNotFound(s.cluster.Client.Patch(s.ctx(), obj, client.RawPatch(types.MergePatchType, body)))
	})
}

func (s *stack) change(r *resource, c change) {
	if c.patch == "" {
		return
	}
	r.expect(func(e *expectation) {
		e.pending = append(e.pending, c)
		if c.phase.renews() {
			e.renewals++
		}
	})
	edited := r.blank()
	s.patch(edited, c.patch)
	if c.shows != "" {
		r.expect(func(e *expectation) { e.lastEdit = sentEdit{edited.GetUID(), edited.GetGeneration(), c.shows} })
	}
}

func (s *stack) remove(obj client.Object) {
	s.retry(func() error { return client.IgnoreNotFound(s.cluster.Client.Delete(s.ctx(), obj)) })
}

func (s *stack) delete(r *resource) {
	r.expect(func(e *expectation) {
		e.deleted = true
		e.skipSecretCheck = true
	})
	s.remove(r.blank())
}
