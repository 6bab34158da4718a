package operator

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const (
	certificate = "-----BEGIN CERTIFICATE-----\nY2VydA==\n-----END CERTIFICATE-----\n"
	privateKey  = "-----BEGIN EC PRIVATE KEY-----\na2V5\n-----END EC PRIVATE KEY-----\n"
)

func describe(values map[string]string) (Described, error) {
	data := map[string][]byte{"url": []byte("https://Logs.example.com:9200")}
	for key, value := range values {
		data[key] = []byte(value)
	}
	return ParseDescribed(data)
}

func TestParseDescribedEncodings(t *testing.T) {
	want := Described{URL: "https://Logs.example.com:9200", Host: "logs.example.com:9200", CA: []byte(certificate), Username: "admin", Password: " pass word "}
	for name, save := range map[string]func(string) string{
		"Clean":   func(s string) string { return s },
		"Newline": func(s string) string { return s + "\n" },
		"Windows": func(s string) string { return "\ufeff" + strings.ReplaceAll(s+"\n", "\n", "\r\n") },
		"UTF16":   func(s string) string { return "\xff\xfe" + strings.Join(strings.Split(s, ""), "\x00") + "\x00" },
	} {
		got, err := describe(map[string]string{"url": save(want.URL + "/"), "CA.crt": save(privateKey + certificate), "Username": save("admin"), "password": save(want.Password)})
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("%s: %v (-want +got):\n%s", name, err, diff)
		}
	}
}

func TestParseDescribedErrors(t *testing.T) {
	for want, values := range map[string]map[string]string{
		"url is missing": {"url": " "},
		"not a plain":    {"url": "logs:9200"},
		"http or https":  {"url": "https://logs/?token=hunter2"},
		"holds a login":  {"url": "https://admin:hunter2@logs"},
		"no certificate": {"ca.crt": privateKey},
		"only one of":    {"password": "hunter2"},
		"encoded form":   {"api-key": "id:hunter2"},
	} {
		_, err := describe(values)
		checkError(t, err, want)
		if strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("the error quotes a secret: %v", err)
		}
	}
}
