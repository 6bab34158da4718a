package aws

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/providerappstack/provider-appstack/internal/lib/text/texttest"
)

// FuzzParseKeys puts a secret anywhere in any file.
func FuzzParseKeys(f *testing.F) {
	f.Add("[default]\naws_access_key_id = A\naws_secret_access_key = ", "\naws_session_token = 't' # c", "")
	f.Add("[profile dev]\nexport AWS_ACCESS_KEY_ID=A\nset -gx AWS_SECRET_ACCESS_KEY \"", "\";", "dev")
	f.Add(`{"Credentials": {"AccessKeyId": "A", "SecretAccessKey": "`, `", "Expiration": "2031-01-01T00:00:00Z"}}`, "")
	f.Add("User;Access key ID;Secret access key\nu;A;", "\n", "")
	f.Fuzz(func(t *testing.T, before, after, profile string) {
		file := before + secret + after
		keys, err := ParseKeys([]byte(file), profile, now)
		if err != nil {
			if strings.Contains(err.Error(), secret[:8]) && !strings.Contains(profile, secret[:8]) {
				t.Fatalf("the error quotes the file: %v", err)
			}
			return
		}
		all := keys.AccessKeyID + keys.SecretAccessKey + keys.SessionToken
		unsafeInHeader := strings.ContainsFunc(all, func(r rune) bool { return r <= ' ' || r > '~' })
		if keys.AccessKeyID == "" || keys.SecretAccessKey == "" || unsafeInHeader {
			t.Fatalf("accepted %q", keys)
		}
		if !utf8.ValidString(file) || file[0] >= utf8.RuneSelf || strings.ContainsAny(file, "\x00\r") {
			return
		}
		for way, saved := range texttest.Saved(file) {
			if again, err := ParseKeys([]byte(saved), profile, now); again != keys {
				t.Fatalf("%s gives %q and %v, not %q", way, again, err, keys)
			}
		}
	})
}

// FuzzKeysInEveryForm tries secrets of the alphabet that AWS issues.
func FuzzKeysInEveryForm(f *testing.F) {
	f.Add([]byte("\xff\xef secret"))
	f.Fuzz(func(t *testing.T, random []byte) {
		value := base64.StdEncoding.EncodeToString(append(random, 0))
		for _, form := range []string{
			"[default]\naws_access_key_id=A\naws_secret_access_key=%s", "set -gx AWS_ACCESS_KEY_ID A\nset -gx AWS_SECRET_ACCESS_KEY %s",
			"setx AWS_ACCESS_KEY_ID A\nset \"AWS_SECRET_ACCESS_KEY=%s\"", "$Env:AWS_ACCESS_KEY_ID='A'\n$Env:AWS_SECRET_ACCESS_KEY='%s'",
			`{"AccessKeyId":"A","SecretAccessKey":"%s"}`, "Access key ID,Secret access key\nA,%s",
		} {
			if keys, err := ParseKeys(fmt.Appendf(nil, form, value), "", now); keys != (Keys{AccessKeyID: "A", SecretAccessKey: value}) {
				t.Fatalf("%q with %s gives %q, %v", form, value, keys, err)
			}
		}
	})
}
