package istiod

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	meshv1alpha1 "istio.io/api/mesh/v1alpha1"

	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

// statusForm matches the HTTP status codes that Envoy can answer with. 0 is its default.
var statusForm = regexp.MustCompile(`^(0|100|20[0-8]|226|30[0-578]|40\d|41[0-7]|42[1-4689]|431|50[0-8]|51[01])?$`)

// A backend is a provider that proxies call.
type backend interface {
	GetService() string
	GetPort() uint32
}

// checkProviders finds nothing Harmful, because istiod keeps a mesh config with a bad provider.
// Only what uses that provider fails, though a CUSTOM authorization policy then denies all.
func checkProviders(r *report, providers []*meshv1alpha1.MeshConfig_ExtensionProvider) {
	names := map[string]bool{}
	for i, provider := range providers {
		path := tree.Item("extensionProviders", i)
		switch name := provider.GetName(); {
		case name == "":
			r.invalidf(path+".name", "is required")
		case names[name]:
			r.invalidf(path+".name", "is that of an earlier provider, which istiod would replace with this one")
		}
		names[provider.GetName()] = true

		message := provider.ProtoReflect()
		kind := message.WhichOneof(message.Descriptor().Oneofs().ByName("provider"))
		if kind == nil {
			r.add(Ignored, path, "is of no known kind, such as opentelemetry or envoyExtAuthzHttp")
			continue
		}
		path = tree.Field(path, kind.JSONName())
		if called, isBackend := message.Get(kind).Message().Interface().(backend); isBackend {
			checkBackend(r, path, called)
		}
		checkProviderOptions(r, path, provider)
	}
}

func checkBackend(r *report, path string, called backend) {
	if !isService(called.GetService()) {
		r.invalidf(path+".service", "must be a host name, an IP address, or <namespace>/<full host name>, with no scheme and no port")
	}
	if !isPort(called.GetPort()) {
		r.invalidf(path+".port", wantPort)
	}
}

func isService(service string) bool {
	namespace, host, qualified := strings.Cut(service, "/")
	if !qualified {
		return isHost(service)
	}
	validNamespace := isLabel(namespace) || slices.Contains([]string{"*", ".", "~"}, namespace)
	fullName := host == "*" || strings.Contains(host, ".")
	return validNamespace && fullName && isWildcardDomain(host)
}

func checkProviderOptions(r *report, path string, provider *meshv1alpha1.MeshConfig_ExtensionProvider) {
	// At most one of the two is set.
	status := provider.GetEnvoyExtAuthzHttp().GetStatusOnError() + provider.GetEnvoyExtAuthzGrpc().GetStatusOnError()
	if !statusForm.MatchString(status) {
		r.invalidf(path+".statusOnError", "must be an HTTP status code, such as 403")
	}
	if prefix := provider.GetEnvoyExtAuthzHttp().GetPathPrefix(); prefix != "" {
		_, err := url.Parse(prefix)
		if err != nil || !strings.HasPrefix(prefix, "/") {
			r.invalidf(path+".pathPrefix", "must be a URL's path, and begin with /")
		}
	}
	lightstep := provider.GetLightstep() //nolint:staticcheck // istiod still checks it.
	if lightstep != nil && lightstep.GetAccessToken() == "" {
		r.invalidf(path+".accessToken", "is required")
	}
	if otel := provider.GetOpentelemetry(); otel.GetGrpc() != nil && otel.GetHttp() != nil {
		r.invalidf(path, "cannot have both grpc and http")
	}
}
