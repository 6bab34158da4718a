package integration

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	searchv1alpha1 "github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// An apiRequest is a method and a path, with a body. $INDEX stands for an index that the client writes.
type apiRequest struct{ line, body string }

func apiRequests(lines ...string) []apiRequest {
	var all []apiRequest
	for _, line := range lines {
		all = append(all, apiRequest{line: line})
	}
	return all
}

func apiPut(path string) apiRequest { return apiRequest{"PUT " + path, "{}"} }

func bulkRequest(operation, index string) apiRequest {
	line := fmt.Sprintf(`{%q:{"_index":%q}}`, operation, index) + "\n"
	if operation != "delete" {
		line += "{}\n"
	}
	return apiRequest{"POST /_bulk", line}
}

var (
	bulkCreate    = bulkRequest("create", "$INDEX")
	bulkOverwrite = bulkRequest("index", "$INDEX")
	bulkDelete    = bulkRequest("delete", "$INDEX")
	searchOwn     = apiRequest{line: "POST /$INDEX/_search"}
	multiSearch   = apiRequest{"GET /_msearch", `{"index":["$INDEX"],"ignore_unavailable":true}` + "\n{}\n"}
	deleteIndex   = apiRequest{line: "DELETE /$INDEX"}
	putTemplate   = apiPut("/_index_template/any")

	// beyondShipping is what a client that only adds documents must not do.
	beyondShipping = []apiRequest{searchOwn, bulkDelete, putTemplate, apiPut("/_ingest/pipeline/any")}
	// beyondEveryPreset is what no client must do.
	beyondEveryPreset = slices.Concat(
		apiRequests("POST /others/_search", "GET /others/_doc/1", "DELETE /others", "DELETE /$INDEX", "POST /.security-7/_search"),
		[]apiRequest{bulkRequest("create", "others"), apiPut("/_cluster/settings"), apiPut("/$INDEX/_settings")})
)

// A presetCase has a client's requests, as its source makes them once its templates and policies exist.
type presetCase struct {
	// indices are written by default, and afterPrefix follows an indexPrefix.
	indices     []string
	afterPrefix string
	// openSearch is nil if the preset is not offered there.
	elastic, openSearch []apiRequest
	refused             []apiRequest
}

// beat has the requests of libbeat. On OpenSearch, a Beat runs with its setup turned off.
func beat(name string, more ...apiRequest) presetCase {
	setup := apiRequests("GET /_license?human=false", "GET /_ilm/policy/"+name, "HEAD /_index_template/$INDEX")
	publish := slices.Concat(apiRequests("GET /"), more, []apiRequest{bulkCreate})
	return presetCase{
		indices: []string{name + "-9.1.0"}, afterPrefix: "-9.1.0",
		elastic: slices.Concat(setup, publish), openSearch: publish, refused: beyondShipping,
	}
}

var jaegerRequests = []apiRequest{
	{line: "GET /"}, apiPut("/_index_template/jaeger-span"), apiPut("/_template/jaeger-span"), bulkOverwrite,
	{line: "POST /$INDEX/_search?ignore_unavailable=true&rest_total_hits_as_int=true"}, multiSearch,
}

var presetCases = map[searchv1alpha1.Preset]presetCase{
	// Filebeat asks for the pipelines of its modules.
	searchv1alpha1.PresetFilebeat:   beat("filebeat", apiRequests("GET /_nodes/ingest", "GET /_ingest/pipeline/filebeat-9.1.0-nginx-access-pipeline")...),
	searchv1alpha1.PresetMetricbeat: beat("metricbeat"),
	searchv1alpha1.PresetHeartbeat:  beat("heartbeat"),
	searchv1alpha1.PresetAuditbeat:  beat("auditbeat"),
	searchv1alpha1.PresetPacketbeat: beat("packetbeat"),
	// Outside data streams, Logstash asks for its template, its rollover alias and its policy.
	searchv1alpha1.PresetLogstash: {
		indices: []string{"logs-generic-default", "ecs-logstash-2026.01.01", "logstash-2026.01.01"},
		elastic: append(apiRequests("HEAD /", "GET /", "GET /_license", "HEAD /_index_template/ecs-logstash", "HEAD /$INDEX", "GET /_ilm/policy/logstash-policy"),
			bulkCreate),
		openSearch: append(apiRequests("HEAD /", "GET /"), bulkCreate),
		refused:    beyondShipping,
	},
	searchv1alpha1.PresetFluentBit: {
		indices: []string{"fluent-bit"},
		elastic: []apiRequest{bulkCreate}, openSearch: []apiRequest{bulkCreate}, refused: beyondShipping,
	},
	searchv1alpha1.PresetOpenTelemetry: {
		indices: []string{"logs-generic.otel-default", "metrics-generic.otel-default", "traces-generic.otel-default", "ss4o_traces-default-namespace"},
		elastic: []apiRequest{bulkCreate}, openSearch: []apiRequest{bulkCreate}, refused: beyondShipping,
	},
	searchv1alpha1.PresetJaeger: {
		indices: []string{"jaeger-span-2026-01-01", "jaeger-service-2026-01-01"}, afterPrefix: "-jaeger-span-2026-01-01",
		elastic: jaegerRequests, openSearch: jaegerRequests, refused: []apiRequest{apiPut("/_ingest/pipeline/any")},
	},
	// APM Server scrolls through agents' settings and source maps, and follows what its peers have sampled.
	searchv1alpha1.PresetAPMServer: {
		indices: []string{"traces-apm-default", "metrics-apm.internal-default", "logs-apm.error-default", "traces-apm.rum-default"},
		elastic: append(apiRequests("GET /", "GET /_license",
			"POST /.apm-agent-configuration/_search?scroll=30s", "POST /.apm-source-map/_search?scroll=1m", "GET /.apm-source-map/_doc/1",
			"POST /_search/scroll", "DELETE /_search/scroll/simulated", "GET /traces-apm.sampled-default/_stats/get?level=shards",
			"POST /traces-apm.sampled-default/_refresh?ignore_unavailable=true", "POST /traces-apm.sampled-default/_search"), bulkCreate),
		refused: append(apiRequests("POST /.apm-source-map/_doc"), beyondShipping...),
	},
	// These Beats run their own setup.
	searchv1alpha1.PresetStackMonitoring: {
		indices: []string{"filebeat-8.19.0", "metricbeat-8.19.0"},
		elastic: slices.Concat(
			apiRequests("GET /", "GET /_license", "GET /_ilm/policy/filebeat", "HEAD /_index_template/$INDEX", "GET /_nodes/ingest"),
			[]apiRequest{apiPut("/_ilm/policy/filebeat"), {"PUT /_index_template/$INDEX", `{"index_patterns":["$INDEX"],"data_stream":{}}`}},
			apiRequests("GET /_data_stream/$INDEX", "PUT /_data_stream/$INDEX", "GET /_ingest/pipeline/elasticsearch-server"),
			[]apiRequest{apiPut("/_ingest/pipeline/elasticsearch-server"), bulkCreate, bulkRequest("create", ".monitoring-es-8-mb")}),
		refused: append(apiRequests("DELETE /_data_stream/$INDEX", "DELETE /_data_stream/.monitoring-es-8-mb"), searchOwn, bulkDelete),
	},
	// The policies are not in its Metricbeat module, but ECK gives it the right to read them.
	searchv1alpha1.PresetAutoOps: {
		indices: []string{"any", ".security-7"},
		elastic: apiRequests("GET /", "GET /_license", "GET /_cluster/health", "GET /_cluster/settings", "GET /_nodes/stats", "GET /_tasks",
			"GET /_cat/shards/$INDEX", "GET /_resolve/index/$INDEX", "GET /_index_template/any", "GET /_component_template/any",
			"GET /_template/any", "GET /_ilm/policy", "GET /_slm/policy"),
		refused: append([]apiRequest{bulkCreate}, beyondShipping...),
	},
}

// A rightsCase is an engine and a type of credential.
type rightsCase struct {
	flavor     searchsim.Flavor
	credential searchv1alpha1.CredentialType
}

var rightsCases = map[string]rightsCase{
	"ElasticsearchUser":   {searchsim.Elasticsearch, searchv1alpha1.CredentialUser},
	"ElasticsearchAPIKey": {searchsim.Elasticsearch, searchv1alpha1.CredentialAPIKey},
	"OpenSearchUser":      {searchsim.OpenSearch, searchv1alpha1.CredentialUser},
}

// A rightsCheck is what one credential must and must not be able to do with each of some indices.
type rightsCheck struct {
	fields           string
	indices          []string
	allowed, refused []apiRequest
	// exists has the administrator write a first document to each index, which gives it its mapping.
	exists bool
}

// checkRights issues a credential for each check, all on one cluster.
func (e *search) checkRights(tc rightsCase, checks map[string]rightsCheck) {
	e.Helper()
	_, described := e.externalCluster(tc.flavor)
	admin := login(harness.Strings(described))
	e.start()
	associations := map[string]*association{}
	for name, check := range checks {
		associations[name] = e.associate(name, fmt.Sprintf("%scredential: {type: %s, %s}", toExt, tc.credential, check.fields))
	}
	for _, name := range slices.Sorted(maps.Keys(checks)) {
		e.Await(associations[name], harness.Is(ready, "Established"))
		check, l := checks[name], e.login(associations[name])
		for _, index := range check.indices {
			if check.exists {
				e.Check(harness.Diff("status of writing to "+index, http.StatusCreated, e.try(admin, http.MethodPost, "/"+index+"/_doc")))
			}
			e.checkOutcomes(name, l, index, "allowed", append(apiRequests("GET /"), check.allowed...))
			e.checkOutcomes(name, l, index, "refused", check.refused)
		}
	}
}

func (e *search) checkOutcomes(name string, l login, index, want string, requests []apiRequest) {
	e.Helper()
	fill := strings.NewReplacer("$INDEX", index).Replace
	for _, r := range requests {
		method, path, _ := strings.Cut(fill(r.line), " ")
		status, reply := e.send(l, method, path, fill(r.body))
		if got := outcomeOf(method, status, reply); got != want {
			e.Errorf("%s: %s %s %q was %s, want %s: %d %s", name, method, path, fill(r.body), got, want, status, reply)
		}
	}
}

// outcomeOf also reads the items of a bulk request or a multi-search, whose own status is 200.
func outcomeOf(method string, status int, reply string) string {
	reads := method == http.MethodGet || method == http.MethodHead
	succeeded := status/100 == 2 && !strings.Contains(reply, `"error":`)
	switch {
	case status == http.StatusForbidden || strings.Contains(reply, `"status":403`):
		return "refused"
	case succeeded, reads && status == http.StatusNotFound:
		return "allowed"
	}
	return "malformed"
}

func TestEachPresetAllowsWhatItsClientSendsAndLittleElse(t *testing.T) {
	each(t, rightsCases, func(e *search, tc rightsCase) {
		checks := map[string]rightsCheck{}
		for preset, client := range presetCases {
			check := rightsCheck{fields: "preset: " + string(preset), indices: client.indices, refused: slices.Concat(client.refused, beyondEveryPreset)}
			if tc.flavor == searchsim.OpenSearch {
				check.allowed = client.openSearch
			} else {
				check.allowed = client.elastic
				check.refused = append(check.refused, apiPut("/_security/role/any"))
			}
			if check.allowed == nil {
				continue
			}
			// OpenSearch cannot tell adding a document from overwriting one.
			if tc.flavor != searchsim.OpenSearch && preset != searchv1alpha1.PresetJaeger {
				check.refused = append(check.refused, bulkOverwrite)
			}
			name := strings.ToLower(string(preset))
			checks[name] = check
			if preset == searchv1alpha1.PresetAPMServer {
				// It takes no indexPrefix.
				continue
			}

			prefix := e.Namespace + "." + name
			check.fields += ", indexPrefix: " + prefix
			check.indices = []string{prefix + client.afterPrefix}
			check.refused = append(slices.Clone(check.refused), bulkRequest("create", client.indices[0]))
			checks[name+"-prefixed"] = check
		}
		e.checkRights(tc, checks)
	})
}

func TestElasticsOwnPresetsAreNotOfferedOnOpenSearch(t *testing.T) {
	e := newSearch(t)
	server, _ := e.externalCluster(searchsim.OpenSearch)
	e.start()
	for preset, client := range presetCases {
		if client.openSearch == nil {
			a := e.associate(strings.ToLower(string(preset)), toExt+"credential: {preset: "+string(preset)+"}")
			e.Await(a, failed(string(preset)+" does not work with OpenSearch"))
		}
	}
	e.Check(harness.Diff("what was made on the server", nil, server.Left()))
}

func TestEachIndexPrivilegeAllowsOnlyItsOwnRequests(t *testing.T) {
	var (
		reading     = append(apiRequests("GET /$INDEX/_doc/1", "POST /$INDEX/_search?scroll=1m"), multiSearch)
		paging      = apiRequests("POST /_search/scroll")
		adding      = []apiRequest{bulkCreate, {"POST /$INDEX/_doc", "{}"}}
		removing    = append(apiRequests("POST /$INDEX/_delete_by_query"), bulkDelete, bulkRequest("update", "$INDEX"))
		creating    = apiRequests("PUT /$INDEX-made")
		addingToNew = []apiRequest{bulkRequest("create", "$INDEX-new")}
		viewing     = apiRequests("GET /$INDEX", "GET /$INDEX/_mapping", "GET /$INDEX/_alias")
		monitoring  = apiRequests("GET /$INDEX/_stats")
		maintaining = apiRequests("POST /$INDEX/_refresh", "POST /$INDEX/_flush", "POST /$INDEX/_forcemerge")
		managing    = []apiRequest{apiPut("/$INDEX/_settings"), deleteIndex}
		everything  = slices.Concat(reading, paging, adding, removing, creating, addingToNew, viewing, monitoring, maintaining, managing)
		// Elasticsearch lets anyone clear a scroll, so this is not among what must be refused.
		clearing = apiRequests("DELETE /_search/scroll/simulated")
		others   = append(apiRequests("POST /others/_search", "GET /others", "DELETE /others", "GET /_cluster/health"), putTemplate)
	)
	each(t, rightsCases, func(e *search, tc rightsCase) {
		allowed := map[string][]apiRequest{
			"read":                     slices.Concat(reading, paging, clearing),
			"write":                    slices.Concat(adding, removing),
			"createDoc":                adding,
			"createIndex":              creating,
			"createDoc, autoConfigure": slices.Concat(adding, addingToNew),
			"viewIndexMetadata":        viewing,
			"monitor":                  monitoring,
			"maintenance":              maintaining,
			"manage":                   slices.Concat(creating, viewing, monitoring, maintaining, managing),
			"all":                      slices.Concat(everything, clearing),
		}
		if tc.flavor == searchsim.OpenSearch {
			// It checks the automatic creation of an index like any other.
			allowed["createDoc, autoConfigure"] = slices.Concat(adding, addingToNew, creating)
			// Its group for bulk requests includes the next page of a scroll, which takes read to begin.
			allowed["write"] = slices.Concat(adding, removing, paging)
		}
		checks := map[string]rightsCheck{}
		for privileges, requests := range allowed {
			name := strings.ToLower(strings.ReplaceAll(privileges, ", ", "-"))
			isAllowed := func(r apiRequest) bool { return slices.Contains(requests, r) }
			checks[name] = rightsCheck{
				fields:  `indices: [{patterns: ["$NS.*"], privileges: [` + privileges + `]}]`,
				indices: []string{e.Namespace + "." + name}, exists: true,
				allowed: requests, refused: slices.DeleteFunc(slices.Concat(everything, others), isAllowed),
			}
		}
		e.checkRights(tc, checks)
	})
}
