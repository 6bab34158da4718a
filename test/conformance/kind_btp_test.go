package conformance

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
)

var serviceInstance = &kind{
	name: "ServiceInstance",
	samples: func(s *stack) []*resource {
		return []*resource{{
			name:    "database",
			spec:    "serviceOfferingName: postgres, servicePlanName: small, " + secretParameters(s, "database-parameters"),
			changes: []change{edit(update, "labels: {team: [renamed]}", "renamed"), edit(upgrade, "servicePlanName: large, parameters: {size: 2}", "postgres-large")},
		}}
	},
	writes:         regexp.MustCompile(`/service_instances`),
	writesPerPhase: 1,
	external:       func(env *environment) ([]object, error) { return env.btp.objects(smsim.Instances), nil },
	works: func(env *environment, secret map[string]string) error {
		for _, o := range env.btp.accounts[own].Objects(smsim.Instances) {
			if o.ID == secret["id"] && (o.LastOperation == nil || o.LastOperation.Type != "delete") {
				return nil
			}
		}
		return fmt.Errorf("instance %s is gone or going", secret["id"])
	},
}

var serviceBinding = &kind{
	name:   "ServiceBinding",
	target: "ServiceInstance",
	samples: func(s *stack) []*resource {
		spec := "serviceInstanceRef: {namespace: $NS, name: database}, " + shortOverlap
		changes := []change{rotate, edit(replacement, "parameters: {role: auditor}", "auditor")}
		return []*resource{
			{name: "shop-db", spec: spec + ", " + secretParameters(s, "binding-parameters"), changes: changes},
			{name: "consumer-db", spec: spec, changes: changes, consumer: true},
		}
	},
	writes:         regexp.MustCompile(`/service_bindings`),
	writesPerPhase: 2,
	external:       func(env *environment) ([]object, error) { return env.btp.objects(smsim.Bindings), nil },
	works: func(env *environment, secret map[string]string) error {
		for _, o := range env.btp.accounts[own].Objects(smsim.Bindings) {
			if o.ID == secret["clientid"] && o.Works() && strings.Contains(string(o.Credentials), `"`+secret["clientsecret"]+`"`) {
				return nil
			}
		}
		return fmt.Errorf("binding %s is not accepted", secret["clientid"])
	},
	confidential: []string{"clientsecret"},
}

func secretParameters(s *stack, name string) string {
	password := "parameter-" + rand.Text()
	s.recorder.plant(password)
	s.input(name, map[string]string{"json": `{"password":"` + password + `"}`})
	return "parametersFrom: [{secretKeyRef: {name: " + name + ", key: json}}]"
}

// btp has the same catalogue in each subaccount.
type btp struct {
	server   *smsim.Server
	accounts map[account]*smsim.Subaccount
	clients  map[account]smsim.Credentials
}

func startBTP(env *environment) *btp {
	b := &btp{server: smsim.Start(), accounts: map[account]*smsim.Subaccount{}, clients: map[account]smsim.Credentials{}}
	env.t.Cleanup(b.server.Close)
	conditions := smsim.Conditions{
		Offerings:     []smsim.Offering{{Name: "postgres", Plans: []string{"small", "large"}}},
		Limits:        smsim.PublishedLimits(),
		OperationTime: pick(env.random, 0, operationTime),
		BareLists:     pick(env.random, false, true),
	}
	env.t.Logf("Service Manager: operations take %s, bare lists %t", conditions.OperationTime, conditions.BareLists)
	for _, account := range []account{own, other} {
		b.accounts[account] = b.server.AddSubaccount(conditions)
		b.clients[account] = b.accounts[account].AddClient()
		env.recorder.plant(b.clients[account].Secret)
	}
	env.recorder.plant("simulated-secret-", "simulated-token-", "simulated-signature")
	return b
}

func (b *btp) connect(inst *installation) login {
	front := inst.proxy.front(endpoint{name: "servicemanager", upstream: fixed(b.server.URL), refuse: func(status int, text string) http.HandlerFunc {
		return smsim.Error(status, "InternalError", text)
	}})
	return login{
		secret:  "service-manager",
		section: "serviceManager: {credentials: {source: Secret, secretRef: {$REF}}}",
		data: func(in account) map[string]string {
			client := b.clients[in]
			client.URL = front.URL
			return client.Data()
		},
	}
}

// lag also has lists show what is gone, and may have a create leave no record at first.
func (b *btp) lag(env *environment, d time.Duration) {
	recordLag := pick(env.random, 0, d/2)
	env.t.Logf("Service Manager: records lag by %s", recordLag)
	b.accounts[own].Set(func(c *smsim.Conditions) { c.ListLag, c.RecordLag = d, recordLag })
	go func() {
		for env.t.Context().Err() == nil {
			b.accounts[own].FreezeLists()
			time.Sleep(d / 2)
		}
	}()
}

func (b *btp) objects(collection string) []object {
	var all []object
	for account, subaccount := range b.accounts {
		for _, o := range subaccount.Objects(collection) {
			state := fmt.Sprint(o.Name, o.PlanID, o.Ready, o.Labels, string(o.Parameters))
			all = append(all, object{owner: digest(cmp.Or(o.Labels["appstack_owner"]...)), id: o.ID, state: state, wrongAccount: account != own})
		}
	}
	return all
}
