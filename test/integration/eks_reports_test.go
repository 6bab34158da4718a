package integration

// Each test here restates a public bug report against a similar tool.

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	eksv1alpha1 "github.com/providerappstack/provider-appstack/apis/eks/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/awssim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// https://github.com/hashicorp/terraform-provider-aws/issues/13372
func TestReportTwoProfilesAtOnce(t *testing.T) {
	e := newEKS(t)
	e.addCluster("other")
	e.Start()
	freeze(e.demo, true)
	first := e.profile("first")
	e.Await(first, harness.Not(ready, xpv2.ReasonCreating))
	second := e.profile("second")
	e.Await(second, harness.Waiting(`profile "first"`, `cluster "demo"`), harness.Not(ready, "Waiting"))
	e.settled("elsewhere", inCluster("other"))

	freeze(e.demo, false)
	e.AwaitSettled(first, second)
	e.checkHistory(e.demo, "first CREATING", "first ACTIVE", "second CREATING", "second ACTIVE")
	e.checkCalls(0, sim.Call{Status: http.StatusConflict})
}

// https://github.com/eksctl-io/eksctl/issues/8514
func TestReportClusterBusyWithAnUpdate(t *testing.T) {
	e := newEKS(t)
	e.demo.Set(func(c *awssim.Conditions) { c.Updating = true })
	e.Start()
	p := e.profile("apps")
	e.awaitCalls(2, sim.Call{Op: opCreate, Status: http.StatusConflict})
	e.Await(p, harness.Waiting(`cluster "demo"`, "updating"))
	e.demo.Set(func(c *awssim.Conditions) { c.Updating = false })
	e.AwaitSettled(p)
	for _, event := range e.Events() {
		e.Check(harness.Diff("type of the event "+event.Message, "Normal", event.Type))
	}
}

// https://github.com/eksctl-io/eksctl/issues/2845
func TestReportDeletingTwice(t *testing.T) {
	t.Parallel()
	t.Run("NoSecondDelete", func(t *testing.T) {
		e := newEKS(t)
		running := e.Start()
		p := e.settled("bar")
		e.demo.Set(func(c *awssim.Conditions) { c.Frozen, c.DeleteLag = true, time.Second })
		e.Delete(p)
		e.Await(p, harness.Not(ready, xpv2.ReasonDeleting), harness.Waiting(`delete profile "bar"`))
		running.AwaitReconciles(4, "bar")
		e.Must(e.Reload(p))
		e.Check(harness.Diff("status", "DELETING", p.Status.AtProvider.Status))
		freeze(e.demo, false)
		e.AwaitGone(p)
		e.checkCalls(1, sim.Call{Op: opDelete})
	})
	t.Run("RefusalIsAWait", func(t *testing.T) {
		e := newEKS(t)
		e.Start()
		p := e.settled("bar")
		removeFault := e.inject(sim.Fault{On: sim.Call{Op: opDelete}, Reply: awssim.Error(http.StatusBadRequest, "InvalidRequestException", "Fargate Profile is currently not in Active State.")})
		e.Delete(p)
		e.Await(p, harness.Waiting("not ACTIVE"))
		removeFault()
		e.AwaitGone(p)
		e.Check(harness.Diff("profiles", nil, statuses(e.demo)))
	})
}

// https://github.com/eksctl-io/eksctl/issues/5652
func TestReportNameAlreadyExists(t *testing.T) {
	t.Parallel()
	t.Run("OursAlready", func(t *testing.T) {
		e := newEKS(t)
		e.seed("fp-default", map[string]string{ownerTag: e.mark("fp-default")})
		e.Start()
		e.settled("fp-default")
		e.checkUntouched()
	})
	t.Run("LostReply", func(t *testing.T) {
		e := newEKS(t)
		e.demo.Set(func(c *awssim.Conditions) { c.ListLag = time.Hour })
		e.inject(sim.Fault{On: sim.Call{Op: opCreate}, Times: 1, LoseReply: true})
		e.Start()
		e.settled("fp-default")
		e.checkCalls(1, sim.Call{Op: opCreate, Status: http.StatusConflict})
		e.checkHistory(e.demo, "fp-default CREATING", "fp-default ACTIVE")
	})
	t.Run("SomeoneElseWasQuicker", func(t *testing.T) {
		e := newEKS(t)
		e.inject(sim.Fault{On: sim.Call{Op: opCreate}, Times: 1, Reply: func(w http.ResponseWriter, r *http.Request) {
			e.seed("fp-default", nil)
			awssim.Error(http.StatusConflict, "ResourceInUseException", "A Fargate Profile already exists with this name in this cluster.")(w, r)
		}})
		e.Start()
		p := e.profile("fp-default")
		e.Await(p, harness.Invalid("no owner mark"))
		e.Delete(p)
		e.AwaitGone(p)
		e.checkHistory(e.demo, "fp-default ACTIVE")
		e.checkCalls(0, sim.Call{Op: opTag})
	})
}

// https://github.com/crossplane-contrib/provider-aws/issues/812
func TestReportReservedTags(t *testing.T) {
	e := newEKS(t)
	e.seed("apps", map[string]string{"aws:cloudformation:stack-name": "s", "team": "a"})
	running := e.Start(harness.Poll(fastPoll))
	teamA := v1alpha1.AWSTags{"team": "a"}
	p := e.settled("apps", adopting("apps"), tagged(teamA), allowing("Observe", "LateInitialize"))
	e.checkUntouched()

	// Managing it costs one call, which sets the owner mark.
	e.Edit(p, func() { p.Spec.ManagementPolicies = policies("*") })
	e.AwaitSettled(p)
	running.AwaitReconciles(3, "apps")
	e.checkCalls(1, sim.Call{Op: opTag})
	e.checkCalls(0, sim.Call{Op: opUntag})
	e.Check(harness.Diff("spec's tags", teamA, p.Spec.ForProvider.Tags))

	err := e.TryEdit(p, func() { p.Spec.ForProvider.Tags["aws:cloudformation:stack-name"] = "s" })
	e.Check(refusal(err, "the prefix aws: is reserved"))
}

// https://github.com/crossplane-contrib/provider-upjet-aws/issues/1709
func TestReportTagsOfAnotherSystem(t *testing.T) {
	e := newEKS(t)
	e.Start()
	p := e.settled("apps", tagged(v1alpha1.AWSTags{"team": "a"}))
	e.demo.Edit("apps", func(p *awssim.Profile) { p.Tags["platform_owner"] = "x" })
	e.reconcileNow(p)
	e.AwaitSettled(p)
	e.checkCalls(0, sim.Call{Op: opUntag})

	e.Edit(p, func() { p.Spec.ForProvider.Tags = nil })
	e.AwaitSettled(p)
	e.Check(harness.Diff("tags", map[string]string{"platform_owner": "x", ownerTag: e.mark("apps")}, e.tags("apps")))
}

// https://github.com/crossplane-contrib/provider-aws/issues/1498
func TestReportProviderEditsTheSpec(t *testing.T) {
	e := newEKS(t)
	e.Edit(e.config, func() { e.config.Spec.AWS.DefaultTags = v1alpha1.AWSTags{"cost": "platform"} })
	e.Must(e.Apply(`
apiVersion: eks.appstack.crossplane.io/v1alpha1
kind: FargateProfile
metadata: {name: apps, namespace: $NS, labels: {test: $NS}}
spec:
  providerConfigRef: {kind: ClusterProviderConfig, name: $NS}
  forProvider:
    region: us-east-1
    clusterName: demo
    podExecutionRoleArn: arn:aws:iam::111122223333:role/pods
    subnets: [subnet-0b, subnet-0a]
    selectors: [{namespace: apps, labels: {}}]
    tags: {Name: prod}
`))
	stored := &unstructured.Unstructured{}
	stored.SetGroupVersionKind(eksv1alpha1.GroupVersion.WithKind("FargateProfile"))
	stored.SetNamespace(e.Namespace)
	stored.SetName("apps")
	e.Must(e.Reload(stored))
	applied := stored.Object["spec"]

	e.Start()
	p := &profile{ObjectMeta: e.Meta("apps")}
	e.AwaitSettled(p)
	e.Must(e.Reload(stored))
	e.Check(harness.Diff("spec", applied, stored.Object["spec"]))
	e.Check(harness.Diff("generation", 1, p.Generation))
	e.Check(harness.Diff("mark in status", e.mark("apps"), p.Status.AtProvider.Tags[ownerTag]))
}

// https://github.com/crossplane/crossplane-runtime/issues/340
func TestReportInterruptedCreate(t *testing.T) {
	t.Parallel()
	for name, exists := range map[string]bool{"WithTheProfile": true, "WithoutIt": false} {
		t.Run(name, func(t *testing.T) {
			e := newEKS(t)
			if exists {
				e.seed("apps", map[string]string{ownerTag: e.mark("apps")})
			}
			e.Start()
			e.settled("apps", annotated(meta.AnnotationKeyExternalCreatePending, time.Now().Format(time.RFC3339)))
			e.Check(harness.Diff("profiles", map[string]string{"apps": "ACTIVE"}, statuses(e.demo)))
		})
	}
}

// https://github.com/crossplane-contrib/provider-upjet-aws/issues/997
func TestReportSTSOnEveryReconcile(t *testing.T) {
	e := newEKS(t)
	const web, hop = "arn:aws:iam::" + otherAccount + ":role/web", "arn:aws:iam::" + account + ":role/hop"
	const token, newToken = "first-oidc-token", "second-oidc-token"
	e.Plant(token)
	e.Plant(newToken)
	e.aws.AddRole(awssim.Role{ARN: web, WebToken: token})
	e.aws.AddRole(awssim.Role{ARN: hop, Trusts: "arn:aws:sts::" + otherAccount + ":assumed-role/web/"})
	e.setCredentials(token + "\r\n")
	e.Edit(e.config, func() {
		aws := e.config.Spec.AWS
		aws.AssumeRoleChain = []v1alpha1.AssumeRole{{RoleARN: hop}}
		aws.Credentials = v1alpha1.AWSCredentials{Source: v1alpha1.SourceWebIdentity, WebIdentity: &v1alpha1.WebIdentity{
			RoleARN: web, TokenConfig: &v1alpha1.TokenConfig{Source: v1alpha1.SourceSecret, SecretRef: aws.Credentials.SecretRef},
		}}
	})
	var all []*profile
	var names []string
	for i := range 50 {
		name := fmt.Sprint("p", i)
		e.seed(name, map[string]string{ownerTag: e.mark(name)})
		all, names = append(all, e.profile(name)), append(names, name)
	}
	running := e.Start(harness.Poll(fastPoll))
	running.AwaitReconciles(10, names...)
	e.AwaitSettled(all[0], all[49])
	e.checkCalls(1, sim.Call{Op: "AssumeRoleWithWebIdentity"})
	e.checkCalls(1, sim.Call{Op: "AssumeRole"})
	e.checkCalls(0, sim.Call{Op: "GetCallerIdentity"})

	start := time.Now()
	e.setCredentials("a-token-that-is-denied")
	e.Await(all[0], harness.Invalid("AccessDenied", "AssumeRoleWithWebIdentity"))
	running.AwaitReconciles(10, names...)
	// Denials come 1, 2, 4... seconds apart.
	denied := e.aws.Count(sim.Call{Status: http.StatusForbidden})
	if least := time.Second<<min(denied-1, 10) - time.Second; time.Since(start) < least {
		t.Errorf("%d denied calls in %s", denied, time.Since(start))
	}

	e.aws.AddRole(awssim.Role{ARN: web, WebToken: newToken})
	e.setCredentials(newToken)
	e.AwaitSettled(all[0], all[49])
}

// https://github.com/crossplane-contrib/provider-upjet-aws/issues/383
func TestReportSTSIgnoresTheEndpoint(t *testing.T) {
	e := newEKS(t)
	const first, second = "arn:aws:iam::" + otherAccount + ":role/first", "arn:aws:iam::" + account + ":role/path/second"
	e.aws.AddRole(awssim.Role{ARN: first, Trusts: "arn:aws:iam::" + account + ":user/", ExternalID: "example"})
	e.aws.AddRole(awssim.Role{ARN: second, Trusts: "arn:aws:sts::" + otherAccount + ":assumed-role/first/"})
	e.Start()
	p := e.settled("apps")
	e.checkCalls(1, sim.Call{Op: "GetCallerIdentity"})

	e.Edit(e.config, func() { e.config.Spec.AWS.AssumeRoleChain = []v1alpha1.AssumeRole{{RoleARN: first}, {RoleARN: second}} })
	e.Await(p, harness.Invalid("cannot assume role "+first, "AccessDenied"))
	e.Edit(e.config, func() { e.config.Spec.AWS.AssumeRoleChain[0].ExternalID = "example" })
	e.AwaitSettled(p)
	e.checkCalls(2, sim.Call{Op: "AssumeRole", Status: http.StatusOK})
}

// https://github.com/crossplane-contrib/provider-upjet-aws/issues/1061
// Replacement, and its failing, are tested beside TestReplace.
func TestReportImmutableFieldEdited(t *testing.T) {
	e := newEKS(t)
	e.seed("imported", nil)
	e.Start()
	withBatch := func(p *profile) {
		p.Spec.ForProvider.Selectors = append(p.Spec.ForProvider.Selectors, eksv1alpha1.PodSelector{Namespace: "batch"})
	}
	p := e.settled("apps")
	e.Check(refusal(e.TryEdit(p, func() { withBatch(p) }), "spec.forProvider.selectors", "onImmutableChange: Replace"))

	// CEL cannot see a difference that is there from the start.
	imported := e.profile("imported", adopting("imported"), withBatch)
	e.Await(imported, harness.Ready(), harness.Invalid("selectors", "onImmutableChange: Replace"),
		harness.Not(upToDate, xpv2.ReasonUpdateRestricted, `selectors: want [{namespace: "apps"}, {namespace: "batch"}], have [{namespace: "apps"}]`))
	e.checkCalls(0, sim.Call{Op: opDelete})
}

// https://github.com/crossplane/crossplane/pull/3275
func TestReportWrongKeyInTheSecret(t *testing.T) {
	e := newEKS(t)
	e.Edit(e.config, func() { e.config.Spec.AWS.Credentials.SecretRef.Key = "creds" })
	e.Start()
	p := e.profile("apps")
	e.Await(p, harness.Invalid("Secret "+e.Namespace+"/aws", `no key "creds"`, "[credentials]"))
	e.checkCalls(0, sim.Call{})

	e.Edit(e.credentials, func() { e.credentials.Data["creds"] = e.credentials.Data["credentials"] })
	e.AwaitSettled(p)
}

// refusal returns a failure message unless err contains all of the parts.
func refusal(err error, parts ...string) string {
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			return fmt.Sprintf("want a refusal that says %q, got: %v", part, err)
		}
	}
	return ""
}
