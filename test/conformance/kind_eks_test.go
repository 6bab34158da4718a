package conformance

import (
	"fmt"
	"maps"
	"net/http"
	"path"
	"regexp"
	"time"

	"github.com/providerappstack/provider-appstack/internal/sandbox/awssim"
)

var fargateProfile = &kind{
	name: "FargateProfile",
	samples: func(s *stack) []*resource {
		spec := "region: " + awsRegion + ", clusterName: demo, podExecutionRoleArn: '" + podRole + "', " +
			"selectors: [{namespace: apps}], tags: {team: a, tier: web}, onImmutableChange: Replace"
		changes := func(pass int) []change {
			team, namespace := numbered("renamed", pass), numbered("moved", pass)
			return []change{
				edit(update, "tags: {team: "+team+", tier: "+alternate(pass, "null", "web")+"}", team),
				edit(replacement, "selectors: [{namespace: "+namespace+"}]", namespace),
			}
		}
		// Two in one cluster, so that they queue.
		all := []*resource{{name: "web-pods", spec: spec, changes: changes}, {name: "job-pods", spec: spec, changes: changes}}
		if s.has(adoption) {
			cluster := s.aws.clusters[own]
			cluster.Seed(awssim.Profile{Name: "legacy", Role: podRole, Selectors: []awssim.Selector{{Namespace: "apps"}}})
			all[1].adopt("legacy", cluster.Profiles()[0].ARN)
		}
		return all
	},
	writes:         regexp.MustCompile(`/fargate-profiles|^/tags/`),
	writesPerPhase: 2,
	typo:           typo{"clusterName", "dmeo", "correct the spec"},
	calls:          regexp.MustCompile(`^aws/`),
	fields:         []string{"fargateProfile", "fargateProfileNames", "fargateProfileArn", "status", "selectors", "tags"},
	external: func(env *environment) ([]object, error) {
		var all []object
		for account, cluster := range env.aws.clusters {
			for _, p := range cluster.Profiles() {
				mark := p.Tags["appstack.crossplane.io/owner"]
				all = append(all, object{owner: digest(mark), marked: mark != "", id: p.ARN, state: fmt.Sprint(p.Status, p.Selectors, p.Tags), wrongAccount: account != own})
			}
		}
		return all, nil
	},
	strip: func(env *environment, o object) error {
		env.aws.clusters[own].Edit(profileName(o.id), func(p *awssim.Profile) {
			maps.DeleteFunc(p.Tags, func(key, _ string) bool { return isMark(key) })
		})
		return nil
	},
	hide: func(env *environment, o object, d time.Duration) { env.aws.clusters[own].Hide(profileName(o.id), d) },
	works: func(env *environment, secret map[string]string) error {
		for _, p := range env.aws.clusters[own].Profiles() {
			if p.ARN == secret["arn"] && p.Status != awssim.Deleting {
				return nil
			}
		}
		return fmt.Errorf("profile %s is gone or going", secret["name"])
	},
}

const (
	awsRegion = "eu-west-1"
	podRole   = "arn:aws:iam::111122223333:role/pods"
)

// profileName takes an ARN, which ends with the profile's name and a UUID.
func profileName(arn string) string { return path.Base(path.Dir(arn)) }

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
