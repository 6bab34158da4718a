package drift

import "regexp"

var (
	// secretPath matches the fields of Kubernetes objects in which users put credentials.
	secretPath = regexp.MustCompile(`^(data|binaryData|stringData)\b` +
		`|\.(env|args|command|annotations|httpHeaders|url)\b` +
		`|(?i:password|secret|token|key|\.value)$`)
	// secretSetting matches the settings of search clusters and dashboards that hold credentials under other names.
	secretSetting = regexp.MustCompile(`(?i)(headers|\.secrets)\.` +
		`|(passphrase|passwd|[._]pass|pwd|credentials?|authorization|keys|salt|secure_url|webhook_?url)$`)
	// secretOption matches text that assigns a credential, such as the JVM's -Dhttp.proxyPassword=x.
	secretOption = regexp.MustCompile(`(?i)(password|passwd|passphrase|pwd|secret|token|key)=`)
	// secretURL matches a URL with a user or a query.
	secretURL = regexp.MustCompile(`://\S*[@?]`)
)

// MayBeSecret reports whether a field's value must be left out of a Report.
func MayBeSecret(path, value string) bool {
	isSwitch := value == "true" || value == "false"
	byName := secretPath.MatchString(path) || (secretSetting.MatchString(path) && !isSwitch)
	byValue := secretOption.MatchString(value) || secretURL.MatchString(value)
	return byName || byValue
}
