package conformance

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
)

var serviceInstance = &kind{
	name: "ServiceInstance",
	samples: func(s *stack) []*resource {
		const spec = "serviceOfferingName: postgres, servicePlanName: small, "
		changes := func(pass int) []change {
			team, plan := numbered("renamed", pass), alternate(pass, "large", "small")
			return []change{
				edit(update, "labels: {team: ["+team+"]}", team),
				edit(upgrade, fmt.Sprintf("servicePlanName: %s, parameters: {size: %d}", plan, pass), "postgres-"+plan),
			}
		}
		all := []*resource{{name: "database", spec: spec + secretParameters(s, "database-parameters"), changes: changes}}
		if s.has(adoption) {
			s.btp.accounts[own].Seed(smsim.Instances, smsim.Object{ID: legacyInstance, Name: "legacy", PlanID: "postgres-small", Usable: new(true)})
			legacy := &resource{name: "legacy-database", spec: spec + "name: legacy", changes: changes}
			legacy.adopt(legacyInstance, legacyInstance)
			all = append(all, legacy)
		}
		return all
	},
	writes:         regexp.MustCompile(`/service_instances`),
	writesPerPhase: 1,
	calls:          regexp.MustCompile(`^servicemanager/(oauth|v1/service_(instances|offerings|plans))`),
	fields:         []string{"id", "items", "ready", "service_plan_id", "labels", "last_operation"},
	strip:          stripLabels,
	marksOnEdit:    true,
	hide:           hideInServiceManager,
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
		changes := func(pass int) []change {
			role := numbered("auditor", pass)
			return []change{rotate(pass), edit(replacement, "parameters: {role: "+role+"}", role)}
		}
		all := []*resource{
			{name: "shop-db", spec: spec + ", " + secretParameters(s, "binding-parameters"), changes: changes},
			{name: "consumer-db", spec: spec, changes: changes, consumer: true},
		}
		if s.has(adoption) {
			id := s.btp.accounts[own].Seed(smsim.Bindings, smsim.Object{Name: "legacy", InstanceID: legacyInstance}).ID
			legacy := &resource{name: "legacy-db", spec: "serviceInstanceRef: {name: legacy-database}, name: legacy, " + shortOverlap, changes: changes}
			legacy.adopt(id, id)
			all = append(all, legacy)
		}
		return all
	},
	writes:         regexp.MustCompile(`/service_bindings`),
	writesPerPhase: 2,
	typo:           typo{"serviceInstanceRef.name", "databse", `did you mean "database"`},
	calls:          regexp.MustCompile(`^servicemanager/v1/service_bindings`),
	fields:         []string{"credentials", "id", "items", "ready", "service_instance_id", "labels"},
	strip:          stripLabels,
	hide:           hideInServiceManager,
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

// legacyInstance is the ID of the instance that is there to be adopted.
const legacyInstance = "0b1f6c1e-5d0a-4c58-9a53-7c2f0e6d4a11"

func stripLabels(env *environment, o object) error {
	env.btp.accounts[own].Edit(o.id, func(o *smsim.Object) {
		maps.DeleteFunc(o.Labels, func(key string, _ []string) bool { return isMark(key) })
	})
	return nil
}

func hideInServiceManager(env *environment, o object, d time.Duration) {
	env.btp.accounts[own].Hide(o.id, d)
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
			mark := cmp.Or(o.Labels["appstack_owner"]...)
			all = append(all, object{owner: digest(mark), marked: mark != "", id: o.ID, state: state, wrongAccount: account != own})
		}
	}
	return all
}
