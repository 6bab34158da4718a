package association

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestSealedCredential(t *testing.T) {
	v := passwordValue("user", "password")
	data := map[string][]byte{"header": []byte("dXNlcjpwYXNzd29yZA==")}
	// This is a stored format.
	const sealed = "H96l/LSvTSE3hrE0/GUqFAtyLD9nNzJpg0SpKHhgk7uF/ropyRs8lXK6LBCW9YhIkfKGsjD7pHsKelBgBt1bZYg8Pj8quszVHrrcubY="
	if got := seal(v, data); got != sealed {
		t.Errorf("want %s, got %s", sealed, got)
	}
	if diff := cmp.Diff(v, unseal(sealed, data)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	for name, got := range map[string]value{
		"WithoutTheData": unseal(sealed, nil),
		"OtherData":      unseal(sealed, map[string][]byte{"header": []byte("edited")}),
		"CutText":        unseal(sealed[:40], data),
		"NoText":         unseal("", data),
	} {
		if got != nil {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
