//go:build upgrade

package upgrade

import (
	"os"

	"github.com/providerappstack/provider-appstack/internal/sandbox"
	"github.com/providerappstack/provider-appstack/internal/sandbox/awssim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
)

const (
	awsAccount = "111122223333"
	podRole    = "arn:aws:iam::" + awsAccount + ":role/pods"
)

type eks struct {
	*cluster

	server *awssim.Server
	demo   *awssim.Cluster
}

func startEKS(c *cluster) *eks {
	e := &eks{cluster: c, server: awssim.Start()}
	c.Cleanup(e.server.Close)
	e.demo = e.server.AddCluster(awsAccount, "eu-west-1", "demo", awssim.Conditions{PrivateSubnets: []string{"subnet-0a"}})
	c.createSecret("aws", map[string]string{"credentials": e.server.AddUser(awsAccount).File()})
	c.configure("aws: {endpoint: {url: '" + e.server.URL + "'}, defaultTags: {cost-center: platform}, " +
		"credentials: {source: Secret, secretRef: {namespace: apps, name: aws, key: credentials}}}")
	crds, err := sandbox.LoadCRDs(os.DirFS("testdata/crds"))
	c.Must(err)
	c.Must(c.Install(crds...))
	return e
}

func (e *eks) create() {
	selectors := []awssim.Selector{{Namespace: "apps"}}
	e.demo.Seed(awssim.Profile{Name: "unmarked", Role: podRole, Selectors: selectors, Tags: map[string]string{"made-by": "hand"}})
	e.demo.Seed(awssim.Profile{Name: "marked", Role: podRole, Selectors: selectors, Tags: map[string]string{"appstack.crossplane.io/owner": "former/apps/profile"}})
	e.apply("eks.yaml", "$ROLE", podRole, "$LONG_NAME", longName)

	replaced := e.resource("FargateProfile", "replaced")
	e.awaitHealthy(replaced)
	e.patch(replaced, "spec: {forProvider: {selectors: [{namespace: moved}]}}")
	e.awaitHealthy(replaced)
}

func (e *eks) objects() objects {
	all := objects{}
	for _, profile := range e.demo.Profiles() {
		all["profile "+profile.Name] = fieldsOf(profile)
	}
	return all
}

func (e *eks) writes() map[string]int {
	counts := map[string]int{}
	for _, op := range []string{"CreateFargateProfile", "DeleteFargateProfile", "TagResource", "UntagResource"} {
		counts["EKS "+op] = e.server.Count(sim.Call{Op: op})
	}
	return counts
}

func (e *eks) edit() {
	profile := func() fields { return e.objects()["profile unmarked"] }
	e.checkRemoves(e.resource("FargateProfile", "adopted"), "{tags: {tier: null}}", profile, "tags.tier")
}
