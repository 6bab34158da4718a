package integration

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/cli/live"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/sandbox/awssim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// A configCommand is a command that logs in with a config, in the test's namespace.
type configCommand struct {
	e    *harness.Env
	args []string
}

type configResult struct {
	out, notes string
	code       int
}

func (c configCommand) with(args ...string) configCommand {
	return configCommand{c.e, slices.Concat(c.args, args)}
}

// run also checks that no planted secret shows.
func (c configCommand) run(environment []string, args ...string) configResult {
	c.e.Helper()
	cmd := c.e.Command("appstack", slices.Concat([]string{"--kubeconfig", c.e.Kubeconfig, "-n", c.e.Namespace}, c.args, args)...)
	cmd.Env = append(cmd.Env, environment...)
	var out, notes strings.Builder
	cmd.Stdout, cmd.Stderr = &out, &notes
	if err := cmd.Run(); cmd.ProcessState == nil {
		c.e.Must(err)
	}
	for _, secret := range c.e.Planted() {
		if strings.Contains(out.String()+notes.String(), secret) {
			c.e.Errorf("%v shows the secret %q", args, secret)
		}
	}
	return configResult{out.String(), notes.String(), cmd.ProcessState.ExitCode()}
}

func (c configCommand) succeeds(args ...string) configResult {
	c.e.Helper()
	result := c.run(nil, args...)
	if result.code != 0 {
		c.e.Fatalf("%v: %+v", args, result)
	}
	return result
}

func (c configCommand) fails(says string, args ...string) {
	c.e.Helper()
	result := c.run(nil, args...)
	if result.code != 1 || result.out != "" || !strings.Contains(result.notes, says) || strings.Contains(result.notes, "no orphans") {
		c.e.Errorf("%v: want exit code 1, no output and %q, got %+v", args, says, result)
	}
}

// checkOrphans compares each orphan's kind and the name in its mark.
func (c configCommand) checkOrphans(want ...string) configResult {
	c.e.Helper()
	result := c.succeeds("-o", "json")
	var listed struct {
		Items []struct {
			Kind, ID, Name string
			Owner          owner.Mark
		}
	}
	c.e.Must(json.Unmarshal([]byte(result.out), &listed))
	var got []string
	for _, item := range listed.Items {
		_, _, name := item.Owner.Split()
		got = append(got, item.Kind+" "+name[:min(len(name), 10)])
		c.e.Check(harness.Diff("the item has an ID and a name", true, item.ID != "" && item.Name != ""))
	}
	c.e.Check(harness.Diff("orphans, with the notes "+result.notes, want, got))
	return result
}

// takeUp creates the printed manifests.
func (c configCommand) takeUp(as *harness.Env) []resource.Managed {
	c.e.Helper()
	var all []resource.Managed
	for _, document := range strings.Split(c.succeeds("-o", "yaml").out, "---\n")[1:] {
		var header metav1.TypeMeta
		c.e.Must(yaml.Unmarshal([]byte(document), &header))
		kind, _ := live.FindKind(header.GroupVersionKind().GroupKind())
		mg, _ := kind.New().(resource.Managed)
		c.e.Must(yaml.UnmarshalStrict([]byte(document), mg))
		mg.SetLabels(c.e.Meta("").Labels)
		as.Create(mg)
		all = append(all, mg)
	}
	return all
}

// abandon deletes resources, and leaves their external objects.
func abandon(e *harness.Env, all ...resource.Managed) {
	e.Helper()
	for _, mg := range all {
		e.Edit(mg, func() { mg.SetManagementPolicies(xpv2.ManagementPolicies{xpv2.ManagementActionObserve}) })
		e.Delete(mg)
		e.AwaitGone(mg)
	}
}

func orphansAsTenant(e *harness.Env, config string) configCommand {
	return configCommand{e, []string{"orphans", "--as", "tenant-of-" + e.Namespace, "--allow-loopback", "--config", config}}
}

func TestOrphanedProfiles(t *testing.T) {
	e := newEKS(t)
	staging := e.addCluster("staging")
	own := e.tenantConfig("own", e.settings(""))
	tenant := e.Tenant(e.Namespace)
	orphans := orphansAsTenant(e.Env, "own")
	orphans.fails("give --region")
	orphans.fails("--kind is empty", "--kind", "", "--delete", "--yes")
	orphans.fails("--namespace is empty", "-n", "", "--delete", "--yes")

	e.Start()
	lost := e.profile("lost", own, unnamed, inCluster("staging"), tagged(v1alpha1.AWSTags{"team": "shop"}))
	// This one has another config, with the same ownerID.
	e.AwaitSettled(lost, e.profile("kept"))
	abandon(e.Env, lost)
	e.seed("cut", map[string]string{ownerTag: string(owner.NewMark(ownerID, e.Namespace, strings.Repeat("x", 253)))})
	e.seed("unmarked", nil)
	e.seed("other-owner", map[string]string{ownerTag: ownerID + "2/" + e.Namespace + "/lost"})
	e.seed("other-team", map[string]string{ownerTag: ownerID + "/" + e.Namespace + "-other/lost"})
	notes := orphans.checkOrphans("FargateProfile lost", "FargateProfile xxxxxxxxxx").notes
	e.Check(lacks("the notes", notes, region+" of account "+account+" (2 clusters)", "1 object marked for other namespaces", "another Kubernetes cluster"))

	orphans.fails("you may not list fargateprofiles.eks.appstack.crossplane.io across the cluster", "-A")
	orphans.fails("there is no terminal", "--delete")
	orphans.fails("there is no cluster dmeo", "--eks-cluster", "dmeo")
	for _, call := range []sim.Call{{Op: "ListClusters", Name: "demo"}, {Op: opDescribe, Name: "unmarked"}} {
		remove := e.inject(sim.Fault{On: call, Reply: awssim.Error(http.StatusForbidden, "AccessDeniedException", "denied")})
		orphans.fails("the search is incomplete", "-o", "json")
		orphans.fails("nothing was deleted", "--delete", "--yes")
		remove()
	}

	creates := e.aws.Count(sim.Call{Op: opCreate})
	taken := orphans.takeUp(tenant)
	e.AwaitSettled(taken...)
	orphans.checkOrphans()
	e.checkCalls(creates, sim.Call{Op: opCreate})
	e.checkCalls(0, sim.Call{Op: opDelete})
	e.Check(harness.Diff("the tag", "shop", staging.Profiles()[0].Tags["team"]))

	abandon(e.Env, taken...)
	orphans.succeeds("--delete", "--yes")
	e.Check(harness.Diff("profiles left in staging", 0, len(staging.Profiles())))
	active := "ACTIVE"
	e.Check(harness.Diff("profiles left", map[string]string{"kept": active, "unmarked": active, "other-owner": active, "other-team": active}, statuses(e.demo)))
}

func TestOrphansUsesTheUsersAWSIdentityOnlyOnRequest(t *testing.T) {
	e := newEKS(t)
	e.Edit(e.config, func() {
		e.config.Spec.AWS.Credentials = v1alpha1.AWSCredentials{Source: v1alpha1.SourceInjectedIdentity}
	})
	e.seed("lost", map[string]string{ownerTag: e.mark("lost")})
	e.profile("kept", annotated(v1alpha1.AnnotationAccount, account))
	orphans := configCommand{e.Env, []string{"orphans", "--config", e.config.Name, "--region", region}}
	userOf := func(account string) []string {
		keys := e.user(account)
		return []string{"AWS_ACCESS_KEY_ID=" + keys.ID, "AWS_SECRET_ACCESS_KEY=" + keys.Secret}
	}

	e.Check(lacks("the notes", orphans.run(userOf(account)).notes, "add --own-aws-identity"))
	e.checkCalls(0, sim.Call{})
	e.Check(lacks("the notes", orphans.run(userOf(otherAccount), "--own-aws-identity").notes, "leads to account "+otherAccount))
	e.Check(lacks("the table", orphans.run(userOf(account), "--own-aws-identity").out, e.mark("lost")))
}

func TestOrphanedInstancesAndBindings(t *testing.T) {
	e := newBTP(t)
	own := e.ownConfig()
	tenant := e.Tenant(e.Namespace)
	orphans := orphansAsTenant(e.Env, "own")
	e.Plant("planted-parameter")
	e.Start()
	db := e.instance("db", own, func(i *instance) { i.Spec.ForProvider.Labels = btpv1alpha1.Labels{"team": {"shop"}} })
	tuned := e.instance("tuned", own, parameters(`{"password": "planted-parameter"}`))
	app := e.binding("app", func(b *binding) { b.Spec.ForProvider.Name = "shop" })
	scoped := e.binding("scoped", func(b *binding) { b.Spec.ForProvider.Parameters = raw(`{"password": "planted-parameter"}`) })
	rotated := e.binding("rotated", rotating("30d", "1h"))
	e.AwaitSettled(db, tuned, app, scoped, rotated)
	first := rotated.Status.AtProvider.ID
	e.Annotate(rotated, v1alpha1.AnnotationRotate, "1")
	e.awaitRotation(rotated, first)
	// A retired binding of a living resource is no orphan.
	e.Check(harness.Diff("bindings", 4, len(e.ids(smsim.Bindings))))
	orphans.checkOrphans()

	e.Delete(rotated)
	e.AwaitGone(rotated)
	published := app.Status.AtProvider.ID
	abandon(e.Env, app, scoped, db, tuned)
	for _, b := range []*binding{app, scoped} {
		// The garbage collector, which not every test's cluster runs, would do this.
		e.Must(client.IgnoreNotFound(e.Client.Delete(e.Context(), &corev1.Secret{ObjectMeta: e.Meta(b.Name)})))
	}
	foreign := e.account.Seed(smsim.Instances, smsim.Object{Name: "foreign", Labels: smsim.Labels{
		"appstack_owner": {ownerID + "/" + e.Namespace + "/foreign"}, "appstack_owner_id": {ownerID}, "_clusterid": {"another"},
	}})
	notes := orphans.checkOrphans("ServiceBinding app", "ServiceBinding scoped", "ServiceInstance db", "ServiceInstance tuned").notes
	e.Check(lacks("the notes", notes, "1 service instance with another clusterID"))
	remove := e.inject(sim.Fault{On: sim.Call{Scope: smsim.Bindings}, Reply: smsim.Error(http.StatusInternalServerError, "InternalError", "down")})
	orphans.fails("cannot list service bindings", "-o", "yaml")
	remove()

	remove = e.inject(sim.Fault{On: sim.Call{Scope: smsim.Plans}, Reply: smsim.Error(http.StatusInternalServerError, "InternalError", "down")})
	orphans.fails("cannot read the service catalogue", "-o", "yaml")
	remove()

	writes := func() []int {
		return []int{e.sm.Count(createInstance), e.sm.Count(updateInstance), e.sm.Count(createBinding), e.sm.Count(deleteBinding)}
	}
	before := writes()
	taken := orphans.takeUp(tenant)
	var observers []string
	for _, mg := range taken {
		if !slices.Contains(mg.GetManagementPolicies(), xpv2.ManagementActionObserve) {
			e.AwaitSettled(mg)
			continue
		}
		// Its spec lacks the parameters, so it is not up to date.
		e.Await(mg, harness.Ready())
		observers = append(observers, mg.GetName())
	}
	e.Check(harness.Diff("resources that only observe", []string{"tuned", "scoped"}, observers))
	orphans.checkOrphans()
	e.Check(harness.Diff("writes to Service Manager", before, writes()))
	e.Check(harness.Diff("the published binding", published, e.published(app)))

	slices.Reverse(taken)
	abandon(e.Env, taken...)
	orphans.succeeds("--delete", "--yes")
	e.Check(harness.Diff("objects left", []string{foreign.ID}, slices.Concat(e.ids(smsim.Instances), e.ids(smsim.Bindings))))
}

func TestOrphanedSearchClustersAndCredentials(t *testing.T) {
	cases := map[string]struct {
		operator operatorCase
		types    []string
		orphans  int
	}{
		// A user comes with a role.
		"ECK":        {eck, []string{"User", "APIKey"}, 3},
		"OpenSearch": {openSearch, []string{"User"}, 2},
	}
	t.Parallel()
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			e := newSearch(t)
			e.start()
			logs, server := e.logs(tc.operator)
			kept := e.established("kept", "credential: {type: User, "+ownIndices+"}")
			for _, credentialType := range tc.types {
				lost := e.established("lost-"+strings.ToLower(credentialType), "credential: {type: "+credentialType+", "+ownIndices+"}")
				e.Plant(e.login(lost).secret())
				abandon(e.Env, lost)
			}
			orphans := configCommand{e.Env, []string{"orphans", "--config", e.config.Name, "--kind", "searchcluster,association"}}
			e.Check(lacks("the notes", orphans.checkOrphans().notes, "its address works only inside its cluster"))

			_, address, _ := strings.Cut(logs.Status.AtProvider.URL, "://")
			forwarded := orphans.with("--connect-to", address+"="+e.operators.Resolve(address))
			forwarded.fails("--allow-loopback")
			forwarded = forwarded.with("--allow-loopback")
			e.Check(harness.Diff("orphaned credentials", tc.orphans, strings.Count(forwarded.succeeds().out, "\nAssociation ")))
			forwarded.succeeds("--delete", "--yes")
			forwarded.checkOrphans()
			e.awaitRead(e.login(kept), e.Namespace+".orders", http.StatusOK)
			e.Delete(kept)
			e.AwaitGone(kept)
			e.awaitLeft(server, 0)

			abandon(e.Env, logs)
			orphans.checkOrphans("SearchCluster logs")
			uid := e.object(tc.operator, "logs").GetUID()
			taken := orphans.takeUp(e.Env)
			e.Await(taken[0], harness.Ready())
			orphans.checkOrphans()
			e.Check(harness.Diff("the object's UID", uid, e.object(tc.operator, "logs").GetUID()))
			abandon(e.Env, taken...)
			orphans.succeeds("--delete", "--yes")
			orphans.checkOrphans()
		})
	}
}

func TestOrphansNamesAServiceTokenThatItCannotAttribute(t *testing.T) {
	e := newSearch(t)
	e.start()
	logs, _ := e.logs(eck)
	token := e.established("token", "credential: {type: ServiceToken, serviceAccount: elastic/kibana}")
	_, address, _ := strings.Cut(logs.Status.AtProvider.URL, "://")
	orphans := configCommand{e.Env, []string{
		"orphans", "--config", e.config.Name, "--kind", "association", "--allow-loopback", "--connect-to", address + "=" + e.operators.Resolve(address),
	}}
	const note = "service token elastic/kibana/appstack-"
	e.Check(harness.Diff("a living token is named", false, strings.Contains(orphans.checkOrphans().notes, note)))
	abandon(e.Env, token)
	e.Check(lacks("the notes", orphans.checkOrphans().notes, note))
}
