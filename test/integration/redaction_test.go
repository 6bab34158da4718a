package integration

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"testing"

	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// The harness looks for each planted secret in the statuses, the events and the log.
func TestRefusedDeleteRepeatsNoSecret(t *testing.T) {
	const instancePassword, bindingPassword = "instance's pass/word", "binding-password"
	withBothBrokers(t, func(e *btp) {
		spellings := []string{instancePassword, url.QueryEscape(instancePassword), base64.RawStdEncoding.EncodeToString([]byte(instancePassword))}
		for _, secret := range append(spellings, bindingPassword) {
			e.Plant(secret)
		}
		e.Secret("db-parameters", map[string]string{"json": fmt.Sprintf(`{"admin":%q}`, instancePassword)})
		parameters := e.Secret("app-parameters", map[string]string{"json": fmt.Sprintf(`{"password":%q}`, bindingPassword)})
		e.Start(harness.Poll(fastPoll))
		i := e.instance("db", func(i *instance) { i.Spec.ForProvider.ParametersFrom = fromSecret("db-parameters") })
		b := e.binding("app", func(b *binding) { b.Spec.ForProvider.ParametersFrom = fromSecret("app-parameters") })
		e.AwaitSettled(i, b)

		ownSecret := string(e.secretOf(b).Data["clientsecret"])
		e.account.Set(refusing("delete", http.StatusBadRequest, fmt.Sprint("In use: ", spellings, " ", bindingPassword, " ", ownSecret)))
		e.Delete(b)
		e.Await(b, harness.Not(synced, "", "In use", "[redacted]"))
		e.Delete(parameters)
		e.Await(b, harness.Not(synced, "", "withheld"))

		e.account.Set(refusing("delete", http.StatusBadRequest, fmt.Sprint("In use: ", spellings)))
		e.account.Remove(b.Status.AtProvider.ID)
		e.Delete(i)
		e.Await(i, harness.Not(synced, "", "In use", "[redacted]"))
		e.Check(harness.Diff("instances", 1, len(e.ids(smsim.Instances))))
	})
}

func TestRefusedUpdateRepeatsNoEarlierSecret(t *testing.T) {
	e := newBTP(t)
	e.Plant("first-password")
	parameters := e.Secret("parameters", map[string]string{"json": `{"password":"first-password"}`})
	e.Start(harness.Poll(fastPoll))
	i := e.instance("db", func(i *instance) { i.Spec.ForProvider.ParametersFrom = fromSecret("parameters") })
	e.AwaitSettled(i)

	e.account.Set(refusing("update", http.StatusBadRequest, "Too like first-password"))
	e.Edit(parameters, func() { parameters.Data["json"] = []byte(`{"password":"second-password"}`) })
	e.Await(i, harness.Not(synced, "", "Too like [redacted]"))
}
