package drift

import "regexp"

var (
	// secretPath matches the fields of Kubernetes objects in which users put credentials.
	secretPath = regexp.MustCompile(`^(data|binaryData|stringData)\b` +
		`|\.(env|args|command|annotations|httpHeaders|url)\b` +
		`|(?i:password|secret|token|key|\.value)$`)
	// secretURL matches a URL with a user or a query.
	secretURL = regexp.MustCompile(`://\S*[@?]`)
)

// MayBeSecret reports whether a field's value must be left out of a Report.
func MayBeSecret(path, value string) bool {
	return secretPath.MatchString(path) || secretURL.MatchString(value)
}
