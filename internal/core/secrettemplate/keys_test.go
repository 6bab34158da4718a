package secrettemplate

import (
	"strings"
	"testing"
)

func TestErrorListsTheKeysOnOffer(t *testing.T) {
	for expression, want := range map[string]string{
		".credentials.uri":     "(.credentials has password, uaa)",
		"$.credentials.uaa.id": "(.credentials.uaa has clientid)",
		".instance.nmae":       "(.instance has name)",
		".credential.password": "(the template is given credentials, instance)",
		`$_ := set .credentials .credentials.password 1 }}{{ .credentials.uri`: "(.credentials has password, uaa)",
	} {
		template, err := Parse("stringData: {a: '{{ " + expression + " }}'}")
		if err != nil {
			t.Fatal(err)
		}
		_, err = template.Render(Data{"credentials": Data{"password": "hunter2", "uaa": Data{"clientid": "a"}}, "instance": map[string]string{"name": "db"}})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: want %s, got %v", expression, want, err)
		}
	}
}
