package conformance

import (
	"fmt"
	"net/http"
	"regexp"
	"time"

	"github.com/providerappstack/provider-appstack/internal/sandbox/awssim"
)

var fargateProfile = &kind{
	name: "FargateProfile",
	samples: func(*stack) []*resource {
		spec := "region: " + awsRegion + ", clusterName: demo, podExecutionRoleArn: 'arn:aws:iam::111122223333:role/pods', " +
			"selectors: [{namespace: apps}], tags: {team: a, tier: web}, onImmutableChange: Replace"
		changes := []change{edit(update, "tags: {team: renamed, tier: null}", "renamed"), edit(replacement, "selectors: [{namespace: moved}]", "moved")}
		// Two in one cluster, so that they queue.
		return []*resource{{name: "web-pods", spec: spec, changes: changes}, {name: "job-pods", spec: spec, changes: changes}}
	},
	writes:         regexp.MustCompile(`/fargate-profiles|^/tags/`),
	writesPerPhase: 2,
	external: func(env *environment) ([]object, error) {
		var all []object
		for account, cluster := range env.aws.clusters {
			for _, p := range cluster.Profiles() {
				all = append(all, object{owner: digest(p.Tags["appstack.crossplane.io/owner"]), id: p.ARN, state: fmt.Sprint(p.Status, p.Selectors, p.Tags), wrongAccount: account != own})
			}
		}
		return all, nil
	},
	works: func(env *environment, secret map[string]string) error {
		for _, p := range env.aws.clusters[own].Profiles() {
			if p.ARN == secret["arn"] && p.Status != awssim.Deleting {
				return nil
			}
		}
		return fmt.Errorf("profile %s is gone or going", secret["name"])
	},
}

const awsRegion = "eu-west-1"

// aws has a cluster of the same name in each account.
type aws struct {
	server   *awssim.Server
	keys     map[account]awssim.Keys
	clusters map[account]*awssim.Cluster
}

func startAWS(env *environment) *aws {
	a := &aws{server: awssim.Start(), keys: map[account]awssim.Keys{}, clusters: map[account]*awssim.Cluster{}}
	env.t.Cleanup(a.server.Close)
	for account, id := range map[account]string{own: "111122223333", other: "444455556666"} {
		a.keys[account] = a.server.AddSession(id)
		a.clusters[account] = a.server.AddCluster(id, awsRegion, "demo", awssim.Conditions{PrivateSubnets: []string{"subnet-0a"}, OperationTime: operationTime})
		env.recorder.plant(a.keys[account].Secret, a.keys[account].Token)
	}
	return a
}

func (a *aws) connect(inst *installation) login {
	front := inst.proxy.front(endpoint{name: "aws", upstream: fixed(a.server.URL), refuse: func(status int, text string) http.HandlerFunc {
		if status == http.StatusTooManyRequests {
			return awssim.Error(status, "ThrottlingException", text)
		}
		return awssim.Error(status, "ServerException", text)
	}})
	return login{
		secret:  "aws",
		section: "aws: {endpoint: {url: '" + front.URL + "'}, credentials: {source: Secret, secretRef: {$REF, key: credentials}}}",
		data:    func(in account) map[string]string { return map[string]string{"credentials": a.keys[in].File()} },
	}
}

func (a *aws) lag(_ *environment, d time.Duration) {
	a.clusters[own].Set(func(c *awssim.Conditions) { c.ListLag, c.DeleteLag = d, d })
}
