package drift

import "testing"

func TestMayBeSecret(t *testing.T) {
	for name, tc := range map[string]struct {
		path, value string
		want        bool
	}{
		"Data":          {"data.mesh", "a", true},
		"Arguments":     {"spec.containers[a].args", `["--login=a"]`, true},
		"Annotation":    {"metadata.annotations.example.test/login", "a", true},
		"Variable":      {"spec.env[A].value", "a", true},
		"Setting":       {"spec.config.ldap.bind_password", "a", true},
		"URLField":      {"webhooks[a].clientConfig.url", "https://example.test/a", true},
		"URLWithUser":   {"spec.config.hosts", `["https://a:b@example.test"]`, true},
		"URLWithQuery":  {"spec.general.pluginsList", "https://example.test/a.zip?sig=b", true},
		"PlainURL":      {"spec.general.pluginsList", "https://example.test/a.zip", false},
		"ImageByDigest": {"spec.image", "example.test/a@sha256:00", false},
		"SlackURL":      {"spec.config.xpack.notification.slack.account.a.url", "https://example.test/a", true},
		"SecureURL":     {"spec.config.xpack.notification.slack.account.a.secure_url", "https://example.test/a", true},
		"Header":        {"spec.config.xpack.monitoring.exporters.a.headers.X-Login", "a", true},
		"CustomHeader":  {"spec.config.elasticsearch.customHeaders.Authorization", "Basic a", true},
		"Passphrase":    {"spec.config.xpack.security.http.ssl.key_passphrase", "a", true},
		"Connector":     {"spec.config.xpack.actions.preconfigured.a.secrets.user", "a", true},
		"OldKeys":       {"spec.config.xpack.encryptedSavedObjects.keyRotation.decryptionOnlyKeys", `["a"]`, true},
		"JVMPassword":   {"spec.nodePools[a].jvm", "-Xmx1g -Dhttp.proxyPassword=a", true},
		"JVMHeap":       {"spec.nodePools[a].jvm", "-Xmx1g -Dfile.encoding=UTF-8", false},
		"PlainSetting":  {"spec.config.xpack.security.authc.token.enabled", "true", false},
		"Switch":        {"spec.config.http.cors.allow-credentials", "true", false},
		"SecretName":    {"spec.volumes[a].secret.secretName", "a", false},
		"Count":         {"spec.nodeSets[a].count", "3", false},
	} {
		if got := MayBeSecret(tc.path, tc.value); got != tc.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
