package integration

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/providerappstack/provider-appstack/internal/provider"
	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

func refusingLoopback(o *provider.Options) { o.AllowLoopback = false }

// Loopback shows that each client applies the rule. The rule's other addresses are never
// dialled: TestCheckAddress in package outbound has them.
func TestTenantAddressIsCheckedAsItIsDialled(t *testing.T) {
	t.Parallel()
	t.Run("EveryKind", func(t *testing.T) {
		e := newTenancy(t)
		p := newEndpoint(e.Env, http.NotFound)
		// Only the dialler learns that this name is loopback.
		const loopback, name = "127.0.0.1", "harmless.svc"
		p.plain.URL, p.secure.URL = strings.Replace(p.plain.URL, loopback, name, 1), strings.Replace(p.secure.URL, loopback, name, 1)
		all := e.pointAllAt("own", p)
		e.start(refusingLoopback, func(o *provider.Options) {
			o.Resolve = func(address string) string { return strings.Replace(address, name, loopback, 1) }
		})
		e.awaitAll(all, harness.Invalid("loopback", "--allow-loopback"))
		p.checkUnused(e.Env)
	})
	t.Run("ClustersURL", func(t *testing.T) {
		e := newSearch(t)
		e.start(refusingLoopback)
		tenant := e.tenantOf(e.Namespace)
		server, _ := tenant.externalCluster(searchsim.Elasticsearch)
		tenant.logs(eck, func(c *searchCluster) { c.Spec.ForProvider.URL = server.URL })
		e.Await(tenant.associate("described", toExt), failed("--allow-loopback"))
		e.Await(tenant.associate("owned", ""), failed("--allow-loopback"))
		e.Check(harness.Diff("calls", 0, server.Count(sim.Call{})))
	})
	t.Run("UnlessAnAdministratorAllowsIt", func(t *testing.T) {
		e := newEKS(t)
		e.seed("legacy", nil)
		tenant := e.tenant()
		own := tenant.tenantConfig("own", e.settings(""))
		strict := e.Start(refusingLoopback)

		p := tenant.profile("apps", own, unnamed, annotated(meta.AnnotationKeyExternalName, "legacy"))
		e.Await(p, harness.Invalid("loopback", "--allow-loopback"))
		e.checkCalls(0, sim.Call{})
		tenant.settled("through-the-administrators-config")

		strict.Stop()
		e.Start()
		e.AwaitSettled(p)
	})
}

// grantingTokens lets Service Manager's client past its token, to the calls that carry one.
func grantingTokens(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/oauth/token" {
			next(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"access_token": %q, "token_type": "bearer", "expires_in": 3600}`, tenantsSecret)
	}
}

func TestTenantCredentialsFollowNoRedirect(t *testing.T) {
	e := newTenancy(t)
	elsewhere := newEndpoint(e.Env, http.NotFound)
	redirect := func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, elsewhere.plain.URL+r.URL.Path, http.StatusTemporaryRedirect)
	}
	e.start()
	for name, handle := range map[string]http.HandlerFunc{"at-once": redirect, "after-a-token": grantingTokens(redirect)} {
		all := e.pointAllAt(name, newEndpoint(e.Env, handle))
		e.Await(all["described"], harness.Invalid("never follow a redirect"))
		delete(all, "described")
		e.awaitAll(all, harness.Not(synced, "", "307"))
	}
	elsewhere.checkUnused(e.Env)
}

func TestTenantSeesAReplyOnlyAsAParsedShortenedError(t *testing.T) {
	e := newTenancy(t)
	const private = "what-an-internal-service-said"
	long := "the gist " + strings.Repeat("and so on ", 100) + private
	// When the provider stops, its statuses, events, logs and traces are searched for this.
	e.admin.Plant(private)
	e.start()
	for name, tc := range map[string]struct {
		status                  int
		contentType, body, says string
	}{
		"page":       {http.StatusBadRequest, "text/html", "<p>" + private + "</p>", "400"},
		"text":       {http.StatusInternalServerError, "text/plain", private, "500"},
		"other-json": {http.StatusBadRequest, "application/json", `{"data": "` + private + `"}`, "400"},
		"success":    {http.StatusOK, "text/plain", private, "cannot"},
		// One body has the fields of each API's errors.
		"long": {http.StatusBadRequest, "application/json", fmt.Sprintf(`{"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": 400, "message": %q, "description": %[1]q, "more": %q}`, long, private), "the gist"},
	} {
		all := e.pointAllAt(name, newEndpoint(e.Env, grantingTokens(func(w http.ResponseWriter, r *http.Request) {
			body := tc.body
			if name == "long" && r.PostFormValue("Action") != "" {
				// STS speaks XML.
				body = "<ErrorResponse><Error><Code>Refused</Code><Message>" + long + "</Message></Error></ErrorResponse>"
			}
			w.Header().Set("Content-Type", tc.contentType)
			w.WriteHeader(tc.status)
			_, _ = w.Write([]byte(body))
		})))
		if name == "success" {
			e.Await(all["described"], harness.Invalid("does not answer as"))
			delete(all, "described")
		}
		e.awaitAll(all, harness.Not(synced, "", tc.says))
	}
}
