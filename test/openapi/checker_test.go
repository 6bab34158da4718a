package openapi_test

import (
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
	"github.com/providerappstack/provider-appstack/test/needs"
	"github.com/providerappstack/provider-appstack/test/openapi"
)

type recorder struct {
	testing.TB

	report string
}

func (r *recorder) Errorf(format string, args ...any) { r.report += fmt.Sprintf(format, args...) }

func TestChecker(t *testing.T) {
	dir := needs.Data(t, "search/openapi")
	const (
		elastic, open = searchsim.Elasticsearch, searchsim.OpenSearch
		putUser       = "PUT /_security/user/u"
		putRole       = "PUT /_plugins/_security/api/roles/r"
		created       = `{"created":true}`
	)
	for name, c := range map[string]struct {
		flavor        searchsim.Flavor
		call, request string
		status        int
		reply, want   string
	}{
		"valid":                 {elastic, putUser + "?refresh=true", `{"email":"a@b","full_name":null,"metadata":{"a":"b","c":true}}`, 200, created, ""},
		"misspelt field":        {elastic, putUser, `{"pasword":"x"}`, 400, `{}`, "/pasword"},
		"misspelt nested field": {elastic, "POST /_security/api_key", `{"role_descriptors":{"r":{"clusters":[]}}}`, 400, `{}`, "/r/clusters"},
		"wrong type":            {elastic, putUser, `{"roles":"r"}`, 400, `{}`, "/roles"},
		"null list":             {elastic, putUser, `{"roles":null}`, 400, `{}`, "/roles"},
		"wrong path":            {elastic, "PUT /_security/users/u", `{}`, 400, `{}`, "no such operation"},
		"wrong method":          {elastic, "PATCH /_security/user/u", `{}`, 400, `{}`, "no such operation"},
		"unknown query":         {elastic, putUser + "?force=true", `{}`, 400, `{}`, "force"},
		"bad query value":       {elastic, "GET /_security/api_key?owner=yes", "", 400, `{}`, "owner"},
		"missing reply field":   {elastic, putUser, `{}`, 200, `{}`, "created"},
		"wrong status":          {elastic, putUser, `{}`, 201, created, "201"},
		"valid in 3.1":          {open, putRole, `{"cluster_permissions":[]}`, 201, `{"status":"CREATED"}`, ""},
		"misspelt in 3.1":       {open, putRole, `{"index_permissions":[{"patterns":[]}]}`, 400, `{}`, "/0/patterns"},
		"wrong reply in 3.1":    {open, putRole, `{}`, 200, `{"status":true}`, "/status"},
		"gone from serverless":  {searchsim.Serverless, putUser, `{}`, 410, `{}`, ""},
		"documents":             {elastic, "POST /logs/_doc", `{}`, 201, `{}`, ""},
		"no specification":      {searchsim.Unsecured, putUser, `{}`, 400, `{}`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			method, target, _ := strings.Cut(c.call, " ")
			r := httptest.NewRequestWithContext(t.Context(), method, target, nil)
			r.Header.Set("Content-Type", "application/json")
			got := &recorder{TB: t}
			openapi.Checker(got, dir)(c.flavor, r, []byte(c.request), c.status, []byte(c.reply))
			if (got.report == "") != (c.want == "") || !strings.Contains(got.report, c.want) {
				t.Errorf("reported %q, want %q", got.report, c.want)
			}
		})
	}
}
