package searchsim_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
)

// holding returns a user of a new server with cluster privileges, and index privileges on the names that begin with l.
func holding(t *testing.T, flavor searchsim.Flavor, cluster, index string) (*searchsim.Server, client) {
	t.Helper()
	s, admin := start(t, flavor)
	names := func(words string) []byte {
		encoded, err := json.Marshal(append([]string{}, strings.Fields(words)...))
		if err != nil {
			t.Fatal(err)
		}
		return encoded
	}
	if flavor == searchsim.OpenSearch {
		const role = `{"cluster_permissions":%s,"index_permissions":[{"index_patterns":["l*"],"allowed_actions":%s}]}`
		admin.want(201, "PUT "+plugin+"/roles/r", fmt.Sprintf(role, names(cluster), names(index)))
		admin.want(201, "PUT "+plugin+"/internalusers/app", `{"password":"`+password+`","opendistro_security_roles":["r"]}`)
	} else {
		const role = `{"cluster":%s,"indices":[{"names":["l*"],"privileges":%s}]}`
		admin.want(200, "PUT /_security/role/r", fmt.Sprintf(role, names(cluster), names(index)))
		admin.want(200, "PUT /_security/user/app", `{"password":"`+password+`","roles":["r"]}`)
	}
	admin.want(200, "PUT /local", "")
	admin.want(200, "PUT /other", "")
	if flavor == searchsim.Elasticsearch {
		admin.want(200, "PUT /_data_stream/logs-a-b", "")
	}
	return s, admin.as("app", password)
}

func TestPrivileges(t *testing.T) {
	const elastic, open = searchsim.Elasticsearch, searchsim.OpenSearch
	for name, c := range map[string]struct {
		flavor         searchsim.Flavor
		cluster, index string
		want           map[string]int
	}{
		"CreateDoc": {elastic, "", "create_doc", map[string]int{
			"POST /local/_doc": 201, "PUT /local/_create/1": 201, "PUT /local/_doc/1": 403, "POST /local/_update/1": 403,
			"DELETE /local/_doc/1": 403, "POST /later/_doc": 403, "POST /logs-a-b/_doc": 403,
		}},
		"AutoConfigure": {elastic, "", "create_doc auto_configure", map[string]int{
			"POST /later/_doc": 201, "POST /logs-a-b/_doc": 201, "PUT /last": 403, "POST /other/_doc": 403,
			"POST /local/_doc?require_data_stream=true": 404,
		}},
		"Write": {elastic, "", "write", map[string]int{
			"PUT /local/_doc/1": 201, "DELETE /local/_doc/1": 200, "PUT /logs-a-b/_doc/1": 400, "POST /later/_doc": 403, "DELETE /local": 403,
		}},
		"ViewIndexMetadata": {elastic, "", "view_index_metadata", map[string]int{
			"GET /local": 200, "HEAD /later": 404, "GET /local/_settings": 200, "GET /local/_stats": 403, "GET /local/_search": 403,
		}},
		"Maintenance": {elastic, "", "maintenance monitor", map[string]int{"POST /local/_refresh": 200, "GET /local/_stats": 200, "GET /local/_mapping": 403}},
		"Read": {elastic, "", "read", map[string]int{
			"GET /*/_search": 200, "POST /_search/scroll": 200, "DELETE /_search/scroll": 200, "GET /local,other/_search": 403,
		}},
		"Monitor": {elastic, "monitor", "none", map[string]int{
			"GET /_license": 200, "HEAD /_index_template/t": 404, "PUT /_index_template/t": 403, "GET /_ilm/policy/p": 403, "GET /*/_search": 403,
		}},
		"ReadDefinitions": {elastic, "read_ilm read_pipeline", "none", map[string]int{
			"GET /_ilm/policy/p": 404, "PUT /_ilm/policy/p": 403, "GET /_ingest/pipeline/p": 404, "PUT /_ingest/pipeline/p": 403, "GET /": 403,
		}},
		"Manage": {elastic, "manage", "none", map[string]int{"PUT /_index_template/t": 200, "PUT /_ilm/policy/p": 200, "PUT /_security/role/x": 403}},

		"OpenSearchWriteWithoutBulk": {open, "", "write", map[string]int{"POST /local/_doc": 403}},
		"OpenSearchIndex": {open, "indices:data/write/bulk", "index", map[string]int{
			"POST /local/_doc": 201, "PUT /local/_doc/1": 201, "DELETE /local/_doc/1": 403, "POST /later/_doc": 403,
		}},
		"OpenSearchIgnoresAutomaticActions": {open, "cluster_composite_ops", "write indices:admin/auto_create", map[string]int{"POST /later/_doc": 403}},
		"OpenSearchRead": {open, "cluster_composite_ops_ro", "read", map[string]int{
			"GET /l*/_search": 200, "GET /*/_search": 403, "POST /_search/scroll": 200, "DELETE /_search/scroll": 403, "GET /_license": 400,
		}},
		"OpenSearchTemplates": {open, "cluster_monitor", "indices_all", map[string]int{"GET /_index_template/t": 403, "PUT /_template/l": 403}},
	} {
		t.Run(name, func(t *testing.T) {
			_, app := holding(t, c.flavor, c.cluster, c.index)
			for call, status := range c.want {
				app.want(status, call, `{}`)
			}
		})
	}
}

func TestBulk(t *testing.T) {
	s, app := holding(t, searchsim.Elasticsearch, "", "create_doc auto_configure")
	app.contentType = "application/x-ndjson"
	app.want(400, "POST /local/_bulk", `{"create":{}}`+"\n{}")
	app.want(400, "POST /local/_bulk", `{"create":{"_type":"_doc"}}`+"\n{}\n")

	var body bytes.Buffer
	zipper := gzip.NewWriter(&body)
	for _, line := range []string{`{"create":{}}`, `{}`, `{"delete":{"_id":"1"}}`, `{"index":{}}`, `{}`, `{"create":{"_index":"other"}}`, `{}`} {
		_, _ = fmt.Fprintln(zipper, line)
	}
	_ = zipper.Close()
	app.contentEncoding = "gzip"
	_, reply := app.send("POST /later/_bulk", body.String())

	type item = map[string]struct{ Status int }
	type result struct {
		Errors bool
		Items  []item
	}
	var got result
	_ = json.Unmarshal(reply, &got)
	want := result{true, []item{{"create": {201}}, {"delete": {403}}, {"index": {403}}, {"create": {403}}}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", reply, diff)
	}
	if n := s.Indices()["later"]; n != 1 {
		t.Errorf("counted %d documents, want 1", n)
	}
}

func TestMultiSearch(t *testing.T) {
	const searches = `{"index":["local"]}` + "\n{}\n" + `{"index":"other"}` + "\n{}\n"
	_, app := holding(t, searchsim.OpenSearch, "", "read")
	app.want(403, "GET /_msearch", searches)

	_, app = holding(t, searchsim.Elasticsearch, "", "read")
	status, reply := app.send("GET /_msearch", searches)
	if refused := bytes.Count(reply, []byte(`"status":403`)); status != 200 || refused != 1 {
		t.Errorf("got %d %s, want 200 with one search refused", status, reply)
	}
}

func TestHasPrivileges(t *testing.T) {
	_, admin := start(t, searchsim.Elasticsearch)
	const role = `{"indices":[{"names":["logs-*","day-?"],"privileges":["write"]},{"names":["*"],"privileges":["monitor"]}]}`
	admin.want(200, "PUT /_security/role/r", role)
	admin.want(200, "PUT /_security/user/app", `{"password":"`+password+`","roles":["r"]}`)
	app := admin.as("app", password)
	for name, c := range map[string]struct {
		client               client
		pattern, privilege   string
		withRestricted, want bool
	}{
		"NarrowerPattern":        {app, "logs-*-x", "write", false, true},
		"WiderPattern":           {app, "logs*", "write", false, false},
		"WiderWildcard":          {app, "day-*", "write", false, false},
		"NarrowerPrivilege":      {app, "logs-*", "create_doc", false, true},
		"PartOfAPrivilege":       {app, "logs-*", "auto_configure", false, false},
		"WithoutRestricted":      {app, "*", "monitor", false, true},
		"WithRestricted":         {app, "*", "monitor", true, false},
		"NamedRestricted":        {app, ".apm-source-map", "monitor", false, false},
		"SuperuserReads":         {admin, "*", "view_index_metadata", true, true},
		"SuperuserDoesNotWrite":  {admin, ".security-7", "write", true, false},
		"OnlyRestrictedNotAsked": {admin, ".security*", "read", false, false},
	} {
		t.Run(name, func(t *testing.T) {
			asked := fmt.Sprintf(`{"index":[{"names":[%q],"privileges":[%q],"allow_restricted_indices":%t}]}`, c.pattern, c.privilege, c.withRestricted)
			_, reply := c.client.send("POST /_security/user/_has_privileges", asked)
			if !bytes.Contains(reply, fmt.Appendf(nil, `"has_all_requested":%t`, c.want)) {
				t.Errorf("got %s, want %t", reply, c.want)
			}
		})
	}
}
