package kube

import (
	"cmp"
	"encoding/base64"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pkg/errors"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/providerappstack/provider-appstack/internal/lib/text"
)

// ParseKubeconfig reads a kubeconfig's current context, or its only one. It rejects
// whatever would run a program or read a file as the provider. Its errors quote no value.
func ParseKubeconfig(file []byte) (*rest.Config, error) {
	content := text.Decode(file)
	config, err := clientcmd.Load([]byte(content))
	if err != nil || strings.TrimSpace(content) == "" {
		return nil, errors.Errorf("%s; put there what kubectl config view --minify --flatten prints", describeLoadError(content, err))
	}
	name := config.CurrentContext
	if names := slices.Collect(maps.Keys(config.Contexts)); name == "" && len(names) == 1 {
		name = names[0]
	}
	current := config.Contexts[name]
	if current == nil || config.Clusters[current.Cluster] == nil {
		return nil, errors.New("its current-context is not set, or leads to no cluster; correct it")
	}
	cluster := config.Clusters[current.Cluster]
	user := cmp.Or(config.AuthInfos[current.AuthInfo], &clientcmdapi.AuthInfo{})
	token := strings.TrimSpace(user.Token)
	headers := slices.Concat([]string{token, user.Impersonate, user.ImpersonateUID}, user.ImpersonateGroups, slices.Concat(slices.Collect(maps.Values(user.ImpersonateUserExtra))...))

	switch server, err := url.Parse(cluster.Server); {
	case user.Exec != nil || user.AuthProvider != nil:
		return nil, errors.New("it names a command or an auth plugin, which the provider never runs; use a token or a client certificate")
	case cmp.Or(cluster.CertificateAuthority, user.ClientCertificate, user.ClientKey, user.TokenFile) != "":
		return nil, errors.New("it names a file, which the provider never reads; embed its content, as kubectl config view --minify --flatten does")
	case cluster.ProxyURL != "":
		return nil, errors.New("it has a proxy-url; remove that, and set HTTPS_PROXY on the provider")
	case err != nil || server.Scheme != "https" || server.Hostname() == "" || server.User != nil:
		return nil, errors.New("its server is not a plain https URL; correct it")
	case strings.ContainsFunc(strings.Join(headers, ""), unicode.IsControl):
		return nil, errors.New("its token, or whom it acts as, holds a line break or another control character; put each on one line")
	case token == "REDACTED":
		return nil, errors.New("its token is the word REDACTED; run kubectl config view with --flatten or --raw")
	}
	return &rest.Config{
		Host:        cluster.Server,
		BearerToken: token,
		Username:    user.Username,
		Password:    user.Password,
		Impersonate: rest.ImpersonationConfig{UserName: user.Impersonate, UID: user.ImpersonateUID, Groups: user.ImpersonateGroups, Extra: user.ImpersonateUserExtra},
		TLSClientConfig: rest.TLSClientConfig{
			Insecure:   cluster.InsecureSkipTLSVerify,
			ServerName: cluster.TLSServerName,
			CAData:     cluster.CertificateAuthorityData,
			CertData:   user.ClientCertificateData,
			KeyData:    user.ClientKeyData,
		},
	}, nil
}

// yamlLine is the only part of the parser's error that cannot quote the file.
var yamlLine = regexp.MustCompile(`^yaml: (line \d+):`)

func describeLoadError(content string, err error) string {
	switch {
	case err == nil:
		return "it is empty"
	case !utf8.ValidString(content):
		return "it is neither UTF-8 nor UTF-16"
	case errors.As(err, new(base64.CorruptInputError)):
		return "a certificate or key in it is not base64"
	case yamlLine.MatchString(err.Error()):
		return "it is not a kubeconfig, since its YAML breaks at " + yamlLine.FindStringSubmatch(err.Error())[1]
	default:
		return "it is not a kubeconfig"
	}
}
