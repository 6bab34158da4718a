package aws

import "testing"

func TestWithoutSession(t *testing.T) {
	for arn, want := range map[string]string{
		"arn:aws:sts::111122223333:assumed-role/provider/eks-apps-1f6c": "arn:aws:sts::111122223333:assumed-role/provider",
		"User: arn:aws:sts::1:assumed-role/a/eks-1f6c is denied":        "User: arn:aws:sts::1:assumed-role/a is denied",
		"arn:aws:iam::111122223333:user/path/crossplane":                "arn:aws:iam::111122223333:user/path/crossplane",
	} {
		if got := withoutSession(arn); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
