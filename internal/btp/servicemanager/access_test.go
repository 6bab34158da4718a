package servicemanager

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/providerappstack/provider-appstack/internal/lib/text/texttest"
)

type fields = map[string]string

func parse(f fields) (Access, error) {
	data := map[string][]byte{}
	for key, value := range f {
		data[key] = []byte(value)
	}
	return ParseAccess(data)
}

func TestParseAccess(t *testing.T) {
	const sm, host = "https://sm.example.test", "https://auth.example.test"
	const key = `{"clientid": "id", "clientsecret": "s$=", "sm_url": "` + sm + `", "url": "` + host + `", "other": 1}`
	withSecret := Access{URL: sm, TokenURL: host + "/oauth/token", ClientID: "id", Secret: "s$="}
	withPair := Access{URL: sm, TokenURL: host + "/oauth/token", ClientID: "id", Certificate: "C\nC", Key: "K\nK"}
	for name, tc := range map[string]struct {
		data fields
		want Access
	}{
		"Operator":       {fields{"clientid": "id", "clientsecret": "s$=", "sm_url": sm + "//", "tokenurl": host, "tokenurlsuffix": "/oauth/token"}, withSecret},
		"WholeURL":       {fields{"clientid": "id", "clientsecret": "s$=", "sm_url": sm, "tokenurl": host + "/oauth/token"}, withSecret},
		"SAP":            {fields{"clientid": "id", "clientsecret": "s$=", "sm_url": sm, "url": host + "/"}, withSecret},
		"AsTyped":        {fields{"ClientID": "\ufeffid\r\n", "CLIENTSECRET": "s$=\n", "sm_url": " " + sm, "url": host + "\n"}, withSecret},
		"HalfAPair":      {fields{"clientid": "id", "clientsecret": "s$=", "sm_url": sm, "url": host, "tls.crt": "C"}, withSecret},
		"ServiceKey":     {fields{"key.json": key}, withSecret},
		"Wrapped":        {fields{"credentials": `{"credentials": ` + key + "}"}, withSecret},
		"FromCF":         {fields{"key": "Getting key k for service instance sm as me...\n\n" + key}, withSecret},
		"FromEnvFile":    {fields{"clientid": `"id"`, "clientsecret": `'s$='`, "sm_url": `"` + sm + `"`, "url": host}, withSecret},
		"QuotesOfItsOwn": {fields{"clientid": "id", "clientsecret": `"s"`, "sm_url": sm, "url": host}, Access{URL: sm, TokenURL: withSecret.TokenURL, ClientID: "id", Secret: `"s"`}},
		"OperatorPair":   {fields{"clientid": "id", "clientsecret": "unused", "sm_url": sm, "tokenurl": host, "tls.crt": "C\r\nC\r\n", "tls.key": "K\nK"}, withPair},
		"SAPPair":        {fields{"clientid": "id", "sm_url": sm, "url": "https://other.example.test", "certurl": host, "certificate": `C\nC`, "key": `K\nK`}, withPair},
	} {
		got, err := parse(tc.data)
		if diff := cmp.Diff(tc.want, got); diff != "" || err != nil {
			t.Errorf("%s: error %v; (-want +got):\n%s", name, err, diff)
		}
	}
	for encoding, file := range texttest.Saved(strings.ReplaceAll(key, ", ", ",\n\t")) {
		if got, err := parse(fields{"key": file}); got != withSecret || err != nil {
			t.Errorf("%s: got %+v, %v", encoding, got, err)
		}
	}
	for want, data := range map[string]fields{
		"not a JSON object at line 1": {"key": `{"clientsecret": hunter2}`},
		"clientid is missing":         {"clientsecret": "hunter2", "url": host},
		"neither clientsecret":        {"clientid": "id", "tls.key": "hunter2"},
		"sm_url is missing":           {"clientid": "id", "clientsecret": "s", "sm_url": "https://u:hunter2@sm.example.test"},
		"tokenurl (":                  {"clientid": "id", "clientsecret": "s", "sm_url": sm, "url": "hunter2"},
	} {
		if _, err := parse(data); !strings.Contains(fmt.Sprint(err), want) || strings.Contains(err.Error(), "hunter") {
			t.Errorf("want an error that says %q and holds no secret, got %v", want, err)
		}
	}
}
