package integration

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/awssim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

func TestTenantHasEditInOneNamespace(t *testing.T) {
	e := newTenancy(t)
	type rights struct{ Create, CreateElsewhere, ReadElsewhere, WriteStatus, Use, Escalate bool }
	for _, crd := range e.CRDs {
		may := func(namespace, verb, subresource string) bool {
			return e.May(authorizationv1.ResourceAttributes{Namespace: namespace, Verb: verb, Group: crd.Spec.Group, Resource: crd.Spec.Names.Plural, Subresource: subresource})
		}
		kind, own := crd.Spec.Names.Kind, e.Namespace
		if kind == v1alpha1.ClusterProviderConfigKind {
			own = ""
		}
		e.Check(harness.Diff("rights on "+kind, rights{Create: own != "" && kind != "ProviderConfigUsage"}, rights{
			may(own, "create", ""), may("default", "create", ""), may("default", "get", ""),
			may(own, "update", "status") || may(own, "patch", "status"), may(own, "use", ""), may(own, "escalate", ""),
		}))
	}
}

func TestTenantGetsWhatASharedAccountAllows(t *testing.T) {
	e := newEKS(t)
	e.Edit(e.config, func() { e.config.Spec.TrustedNamespaces = nil })
	production := e.addCluster("production")
	foreign := e.aws.AddCluster(otherAccount, region, "foreign", awssim.Conditions{PrivateSubnets: []string{"subnet-0a"}})
	e.Start()

	tenant := e.tenant()
	tenant.settled("apps", inCluster("production"), func(p *profile) { p.Spec.ForProvider.PodExecutionRoleArn += "-of-another-team" })
	e.awaitProfiles(production, map[string]string{"apps": "ACTIVE"})
	e.Await(tenant.profile("beyond", inCluster("foreign")), harness.Waiting("foreign"))
	e.checkHistory(foreign)
}

func TestTenantConfigReadsSecretsOfItsOwnNamespaceOnly(t *testing.T) {
	e := tenancyIn(allNamespaces(t))
	const ownNamespace = "its own namespace only"
	e.checkAdmission(t, tenantYAML, map[string]admission{
		"OwnSecret":           {credentials("aws", ownSecret), ""},
		"OwnToken":            {webIdentity(ownSecret), ""},
		"OtherAWSSecret":      {credentials("aws", otherSecret), ownNamespace},
		"OtherToken":          {webIdentity(otherSecret), ownNamespace},
		"OtherServiceManager": {credentials("serviceManager", otherSecret), ownNamespace},
		"OtherKubeconfig":     {credentials("kubernetes", otherSecret), ownNamespace},
	})

	// A neighbour has a config and a Secret of the names that the tenant gives.
	theirs, p := metav1.ObjectMeta{Namespace: e.Namespace + "-b", Name: "theirs"}, newEndpoint(e.Env, http.NotFound)
	e.admin.AddNamespace(theirs.Namespace)
	e.admin.Create(&corev1.Secret{ObjectMeta: theirs, StringData: p.logins()})
	e.admin.Create(&v1alpha1.ProviderConfig{ObjectMeta: theirs, Spec: v1alpha1.ProviderConfigSpec{Settings: p.settings("", "theirs")}})
	e.ownConfig("own", p.settings("", "theirs"))
	e.start()
	e.awaitAll(e.createAll(v1alpha1.ProviderConfigKind, "own", ""), harness.Invalid("Secret "+e.Namespace+"/theirs", "does not exist"))
	e.awaitAll(e.createAll(v1alpha1.ProviderConfigKind, "theirs", ""), harness.Invalid(`ProviderConfig "theirs" does not exist`))
	p.checkUnused(e.Env)
}

func TestTenantConfigHasNoReleaseURL(t *testing.T) {
	newTenancy(t).checkAdmission(t, tenantYAML, map[string]admission{
		"ReleaseURL": {`spec: {istio: {releaseURL: "https://example.test"}}`, `unknown field "spec.istio"`},
	})
}

func TestTenantConfigCannotUseTheProvidersIdentityOrFiles(t *testing.T) {
	const identity, files = "the provider's own identity", "the provider's token files"
	newTenancy(t).checkAdmission(t, tenantYAML, map[string]admission{
		"PodIdentity":      {credentials("aws", injected), identity},
		"ProvidersCluster": {credentials("kubernetes", injected), identity},
		"TokenFile":        {webIdentity(tokenFile), files},
		"DefaultTokenFile": {webIdentity(""), files},
	})
}

func TestTenantNeedsAllowedNamespaces(t *testing.T) {
	t.Parallel()
	t.Run("EveryKind", func(t *testing.T) {
		e := newTenancy(t)
		p := newEndpoint(e.Env, http.NotFound)
		e.admin.Secret("logins", p.logins())
		e.Secret("app", p.description())
		config := e.sharedConfig(p.settings(e.Namespace, "logins"))
		e.admin.Edit(config, func() { config.Spec.AllowedNamespaces = []v1alpha1.NamespacePattern{"platform"} })
		e.start()
		all := e.createAll(v1alpha1.ClusterProviderConfigKind, config.Name, "")
		all["described"] = e.create(described, "app", v1alpha1.ClusterProviderConfigKind, config.Name)
		e.awaitAll(all, harness.Invalid("may not use", "allowedNamespaces"))
		p.checkUnused(e.Env)
	})
	t.Run("AddedAndDropped", func(t *testing.T) {
		e := newEKS(t)
		allow := func(patterns ...v1alpha1.NamespacePattern) {
			e.Edit(e.config, func() { e.config.Spec.AllowedNamespaces = append([]v1alpha1.NamespacePattern{}, patterns...) })
		}
		allow()
		e.Start()
		tenant := e.tenant()
		p := tenant.profile("apps")
		e.Await(p, harness.Invalid("may not use", "allowedNamespaces"))
		allow("platform", "team-*")
		tenant.reconcileNow(p)
		e.Await(p, harness.Invalid("may not use"))
		e.checkCalls(0, sim.Call{})

		allow("platform", "tenantneeds*")
		e.AwaitSettled(p)
		allow("platform")
		e.Await(p, harness.Invalid("may not use"))
		tenant.Delete(p)
		e.AwaitGone(p)
		e.awaitProfiles(e.demo, nil)
	})
}

// This runs the real command, whose environment has AWS keys and a kubeconfig to fall back to.
func TestTenantSourceNeverFallsBack(t *testing.T) {
	e := newTenancy(t)
	p := newEndpoint(e.Env, http.NotFound)
	e.sharedConfig(p.settings("default", "absent"))
	e.admin.StartBinary("--allow-loopback", "AWS_ACCESS_KEY_ID=AKIAEXAMPLEEXAMPLE00", "AWS_SECRET_ACCESS_KEY=the-providers", "HTTPS_PROXY="+p.plain.URL, "NO_PROXY=")
	e.awaitAll(e.createAll(v1alpha1.ClusterProviderConfigKind, e.Namespace, ""), harness.Invalid("Secret default/absent", "does not exist"))

	e.Secret("empty", map[string]string{"aws": "", "serviceManager": "", "kubernetes": ""})
	e.ownConfig("empty", p.settings("", "empty"))
	e.awaitAll(e.createAll(v1alpha1.ProviderConfigKind, "empty", ""), harness.Invalid("cannot use", "Secret "+e.Namespace+"/empty"))
	e.ownConfig("blank", v1alpha1.Settings{OwnerID: ownerID})
	e.awaitAll(e.createAll(v1alpha1.ProviderConfigKind, "blank", ""), harness.Invalid("has no", "section"))
	e.Await(e.create(samples["profile"], "namesake", v1alpha1.ProviderConfigKind, e.Namespace), harness.Invalid(fmt.Sprintf("ProviderConfig %q does not exist", e.Namespace)))
	p.checkUnused(e.Env)
}

// markerProgram returns a program, and a check that it has not been run.
func markerProgram(e *harness.Env) (program string, check func()) {
	e.Helper()
	program = filepath.Join(e.TempDir(), "program")
	e.Must(os.WriteFile(program, []byte("#!/bin/sh\n: > \"$0.ran\"\n"), 0o700))
	return program, func() {
		e.Helper()
		if _, err := os.Stat(program + ".ran"); !os.IsNotExist(err) {
			e.Errorf("the tenant's program was run (%v)", err)
		}
	}
}

func TestTenantKubeconfigNamesNoCommandPluginOrFile(t *testing.T) {
	e := newTenancy(t)
	p := newEndpoint(e.Env, http.NotFound)
	program, checkNotRun := markerProgram(e.Env)
	e.start()
	for name, tc := range map[string]struct{ cluster, user, says string }{
		"command":     {user: "exec: {apiVersion: client.authentication.k8s.io/v1, interactiveMode: Never, command: '%s'}", says: "names a command"},
		"plugin":      {user: "auth-provider: {name: gcp, config: {cmd-path: '%s'}}", says: "an auth plugin"},
		"token":       {user: "tokenFile: '%s'", says: "names a file"},
		"certificate": {user: "client-certificate: '%s'", says: "names a file"},
		"key":         {user: "client-key: '%s'", says: "names a file"},
		"authority":   {cluster: "certificate-authority: '%s'", says: "names a file"},
	} {
		e.Secret(name, map[string]string{"kubernetes": strings.ReplaceAll(p.kubeconfig(tc.cluster, tc.user), "%s", program)})
		e.ownConfig(name, p.settings("", name))
		e.awaitAll(e.createAll(v1alpha1.ProviderConfigKind, name, "kubernetes"), harness.Invalid(tc.says))
	}
	checkNotRun()
	p.checkUnused(e.Env)
}

func TestTenantCredentialProcessIsNeverRun(t *testing.T) {
	e := newEKS(t)
	program, checkNotRun := markerProgram(e.Env)
	e.Start()
	tenant := e.tenant()
	tenant.setCredentials("[default]\ncredential_process = " + program)
	p := tenant.profile("apps", tenant.tenantConfig("own", e.settings("")))
	e.Await(p, harness.Invalid("credential_process is never followed"))
	tenant.setCredentials(e.user(account).File() + "\ncredential_process = " + program)
	e.AwaitSettled(p)
	checkNotRun()
}
