package searchsim_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/test/needs"
	"github.com/providerappstack/provider-appstack/test/openapi"
)

const (
	plugin   = "/_plugins/_security/api"
	password = "correct-Horse-7-battery"
)

type client struct {
	t               *testing.T
	url             string
	tls             *tls.Config
	authorization   string
	contentType     string
	contentEncoding string
}

// start also checks accepted calls against the specifications, where those are present.
// The calls that it refuses are wrong on purpose.
func start(t *testing.T, flavor searchsim.Flavor) (*searchsim.Server, client) {
	t.Helper()
	o := searchsim.Options{Flavor: flavor}
	if specifications, found := needs.OptionalData(t, "search/openapi"); found {
		check := openapi.Checker(t, specifications)
		o.Observe = func(f searchsim.Flavor, r *http.Request, request []byte, status int, reply []byte) {
			if status < http.StatusBadRequest {
				check(f, r, request, status, reply)
			}
		}
	}
	s := searchsim.Start(o)
	t.Cleanup(s.Close)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(s.CA()))
	return s, client{t: t, url: s.URL, tls: &tls.Config{RootCAs: roots}, contentType: "application/json"}.as(s.Admin())
}

func (c client) as(name, password string) client {
	return c.with("Basic " + base64.StdEncoding.EncodeToString([]byte(name+":"+password)))
}

func (c client) with(authorization string) client {
	c.authorization = authorization
	return c
}

type answer struct {
	ID, Encoded string
	Token       struct{ Value string }
	Keys        []struct{ Invalidated bool } `json:"api_keys"`
}

// send returns status 0 if there was no answer.
func (c client) send(call, body string) (int, []byte) {
	method, path, _ := strings.Cut(call, " ")
	r, _ := http.NewRequestWithContext(c.t.Context(), method, c.url+path, strings.NewReader(body))
	r.Header.Set("Authorization", c.authorization)
	r.Header.Set("Content-Type", c.contentType)
	r.Header.Set("Content-Encoding", c.contentEncoding)
	response, err := (&http.Transport{TLSClientConfig: c.tls, DisableKeepAlives: true}).RoundTrip(r)
	if err != nil {
		return 0, []byte(err.Error())
	}
	defer func() { _ = response.Body.Close() }()
	reply, _ := io.ReadAll(response.Body)
	return response.StatusCode, reply
}

func (c client) want(status int, call, body string) answer {
	c.t.Helper()
	got, reply := c.send(call, body)
	if got != status {
		c.t.Errorf("%s %s: got %d %s, want %d", call, body, got, reply, status)
	}
	var a answer
	_ = json.Unmarshal(reply, &a)
	return a
}

func (c client) wantOnlyReadsLogs() {
	c.t.Helper()
	c.want(200, "GET /logs-1/_search", "")
	for _, call := range []string{"GET /", "GET /other/_search", "POST /logs-1/_doc", "PUT /logs-1", "DELETE /logs-1"} {
		c.want(403, call, "")
	}
}

func wantLeft(t *testing.T, s *searchsim.Server, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, s.Left()); diff != "" {
		t.Errorf("left (-want +got):\n%s", diff)
	}
}

const readLogs = `{"indices":[{"names":["logs-*"],"privileges":["read"]}],"metadata":{"owner":"me"}}`

func TestElasticsearchUsers(t *testing.T) {
	s, admin := start(t, searchsim.Elasticsearch)
	admin.want(200, "GET /", "")
	admin.want(400, "PUT /_security/role/r", `{"cluster":["cluster_monitor"]}`)
	admin.want(400, "PUT /_security/role/superuser", readLogs)
	admin.want(200, "PUT /_security/role/r", readLogs)
	admin.want(200, "GET /_security/role/r", "")
	admin.want(400, "PUT /_security/user/u", `{"password":"short","roles":[]}`)
	admin.want(200, "PUT /_security/user/u", `{"password":"`+password+`","roles":["r"]}`)
	admin.want(200, "GET /_security/user/u", "")
	wantLeft(t, s, "r", "u")

	u := admin.as("u", password)
	u.wantOnlyReadsLogs()
	u.want(200, "GET /_security/_authenticate", "")
	u.want(200, "POST /_security/user/_has_privileges", `{"cluster":["monitor"]}`)
	u.want(403, "DELETE /_security/role/r", "")
	admin.want(200, "POST /_security/user/u/_password", `{"password":"another"}`)
	u.want(401, "GET /_security/_authenticate", "")

	admin.want(200, "DELETE /_security/user/u", "")
	admin.want(404, "DELETE /_security/user/u", "")
	s.ForgetRoles()
	wantLeft(t, s)
	if n := s.Count(sim.Call{Op: "DELETE", Scope: searchsim.Users, Name: "u"}); n != 2 {
		t.Errorf("logged %d deletions, want 2", n)
	}
}

func TestElasticsearchKeys(t *testing.T) {
	s, admin := start(t, searchsim.Elasticsearch)
	const scoped = `{"name":"k","expiration":"30d","role_descriptors":{"r":` + readLogs + `}}`
	admin.want(400, "POST /_security/api_key", `{"name":"k","expiration":"1h0m0s"}`)
	key := admin.want(200, "POST /_security/api_key", scoped)
	admin.with("ApiKey " + key.Encoded).wantOnlyReadsLogs()
	admin.want(200, "PUT /_security/api_key/"+key.ID, `{"metadata":{"a":true}}`)

	unscoped := admin.with("ApiKey " + admin.want(200, "POST /_security/api_key", `{"name":"k","role_descriptors":{}}`).Encoded)
	unscoped.want(200, "DELETE /anything", "")
	unscoped.want(400, "POST /_security/api_key", scoped)

	s.AddUser("limited", password, "manage_own_api_key")
	limited := admin.as("limited", password)
	own := limited.want(200, "POST /_security/api_key", scoped)
	limited.with("ApiKey "+own.Encoded).want(403, "GET /logs-1/_search", "")
	limited.want(403, "GET /_security/api_key?id="+own.ID, "")
	limited.want(404, "GET /_security/api_key?owner=true&id="+key.ID, "")
	limited.want(403, "DELETE /_security/api_key", `{"ids":["`+own.ID+`"]}`)
	limited.want(200, "DELETE /_security/api_key", `{"ids":["`+own.ID+`"],"owner":true}`)

	admin.want(200, "DELETE /_security/api_key", `{"name":"k"}`)
	unscoped.want(401, "GET /", "")
	if keys := admin.want(200, "GET /_security/api_key?name=k", "").Keys; len(keys) != 3 || !keys[0].Invalidated {
		t.Errorf("listed %v, want three invalidated keys", keys)
	}
	wantLeft(t, s)
}

func TestElasticsearchTokens(t *testing.T) {
	s, admin := start(t, searchsim.Elasticsearch)
	const path = "/_security/service/elastic/kibana/credential"
	admin.want(400, "POST "+path+"/token/a.b", "")
	kibana := admin.with("Bearer " + admin.want(200, "POST "+path+"/token/t", "").Token.Value)
	admin.want(409, "POST "+path+"/token/t", "")
	admin.want(200, "GET "+path, "")
	kibana.want(200, "GET /_security/_authenticate", "")
	kibana.want(403, "GET /logs-1/_search", "")
	wantLeft(t, s, "elastic/kibana/t")
	admin.want(200, "DELETE "+path+"/token/t", "")
	kibana.want(401, "GET /", "")
}

func TestServerless(t *testing.T) {
	s, admin := start(t, searchsim.Serverless)
	admin.want(401, "GET /", "")
	admin = admin.with("ApiKey " + s.AdminAPIKey())
	admin.want(200, "GET /", "")
	admin.want(200, "GET /_security/_authenticate", "")
	admin.want(410, "GET /_security/user/u", "")
	admin.want(200, "PUT /_security/role/r", readLogs)
	admin.want(200, "GET /_security/role/r", "")
	admin.want(400, "POST /_security/api_key", `{"name":"k","role_descriptors":{"r":`+readLogs+`}}`)
	admin.want(400, "POST /_security/service/elastic/kibana/credential/token/t", "")
	admin.want(200, "POST /_security/service/elastic/fleet-server/credential/token/t", "")
}

func TestOpenSearch(t *testing.T) {
	s, admin := start(t, searchsim.OpenSearch)
	const user = `{"password":"` + password + `","opendistro_security_roles":["r"]}`
	admin.want(200, "GET /", "")
	admin.want(404, "PUT "+plugin+"/internalusers/app", user)
	admin.want(400, "PUT "+plugin+"/roles/r", `{"reserved":false}`)
	admin.want(400, "PUT "+plugin+"/roles/r", `{"description":"`+strings.Repeat("x", 257)+`"}`)
	admin.want(403, "PUT "+plugin+"/roles/all_access", `{}`)
	admin.want(201, "PUT "+plugin+"/roles/r", `{"index_permissions":[{"index_patterns":["logs-*"],"allowed_actions":["read","create_doc"]}]}`)
	admin.want(400, "PUT "+plugin+"/internalusers/app", `{"password":"weak"}`)
	admin.want(400, "PUT "+plugin+"/internalusers/horse", user)
	admin.want(201, "PUT "+plugin+"/internalusers/app", user)
	app := admin.as("app", password)
	app.wantOnlyReadsLogs()
	app.want(200, "GET /_plugins/_security/authinfo", "")
	app.want(403, "GET "+plugin+"/roles/r", "")

	// A PUT keeps only the password.
	admin.want(200, "PUT "+plugin+"/internalusers/app", `{}`)
	app.want(403, "GET /logs-1/_search", "")
	admin.want(201, "PUT "+plugin+"/rolesmapping/r", `{"users":[]}`)
	admin.want(200, "PATCH "+plugin+"/rolesmapping/r", `[{"op":"add","path":"/users/-","value":"app"}]`)
	app.wantOnlyReadsLogs()
	for _, path := range []string{"/internalusers/app", "/roles/r", "/rolesmapping/r", "/account"} {
		admin.want(200, "GET "+plugin+path, "")
	}
	s.ForgetUsers()
	app.want(401, "GET /", "")
	admin.want(200, "DELETE "+plugin+"/roles/r", "")
	wantLeft(t, s)
}

func TestOpenSearchWritesCollide(t *testing.T) {
	s, admin := start(t, searchsim.OpenSearch)
	sent := 0
	for s.Conflicts() == 0 && sent < 400 {
		var writers sync.WaitGroup
		for range 8 {
			sent++
			call := fmt.Sprintf("PUT %s/roles/r%d", plugin, sent)
			writers.Go(func() { admin.send(call, `{}`) })
		}
		writers.Wait()
	}
	if made := len(s.Roles()); made == 0 || made == sent || made+s.Conflicts() != sent {
		t.Errorf("%d writes made %d roles and %d conflicts", sent, made, s.Conflicts())
	}
}

func TestUnsecured(t *testing.T) {
	s, c := start(t, searchsim.Unsecured)
	c = c.as("anyone", "wrong")
	c.want(200, "GET /", "")
	c.want(201, "POST /logs/_doc", `{}`)
	c.want(400, "GET /_plugins/_security/authinfo", "")
	c.want(400, "GET /_security/_authenticate", "")
	s.SetDown(true)
	c.want(0, "GET /", "")
	s.SetDown(false)
	c.contentType = "application/vnd.elasticsearch+json; compatible-with=8"
	c.want(406, "POST /logs/_doc", `{}`)
}

func TestOpenShift(t *testing.T) {
	s, c := start(t, searchsim.OpenShift)
	c.want(401, "GET /", "")
	certificate, key := s.IssueClientCertificate("user.jaeger")
	pair, err := tls.X509KeyPair([]byte(certificate), []byte(key))
	if err != nil {
		t.Fatal(err)
	}
	c.tls.Certificates = []tls.Certificate{pair}
	c.want(200, "GET /", "")
	c.want(201, "POST /jaeger-span/_doc", `{}`)
	c.want(403, "GET /logs/_search", "")
	s.RotateCA()
	c.want(0, "GET /", "")
}
