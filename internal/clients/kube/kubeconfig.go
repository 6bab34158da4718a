package kube

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/pkg/errors"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/providerappstack/provider-appstack/internal/text"
)

// ParseKubeconfig reads a kubeconfig's current context, or its only one. It refuses
// whatever would run a program or read a file as the provider. Its errors quote no value.
func ParseKubeconfig(file []byte) (*rest.Config, error) {
	config, err := clientcmd.Load([]byte(text.Decode(file)))
	if err != nil {
		return nil, errors.New("it is not a kubeconfig; put there what kubectl config view --minify --flatten prints")
	}
	name := config.CurrentContext
	if names := slices.Collect(maps.Keys(config.Contexts)); name == "" && len(names) == 1 {
		name = names[0]
	}
	current := config.Contexts[name]
	if current == nil || config.Clusters[current.Cluster] == nil {
		return nil, errors.New("its current-context is not set, or leads to no cluster; correct it")
	}
	cluster, user := config.Clusters[current.Cluster], cmp.Or(config.AuthInfos[current.AuthInfo], &clientcmdapi.AuthInfo{})

	switch server, err := url.Parse(cluster.Server); {
	case user.Exec != nil || user.AuthProvider != nil:
		return nil, errors.New("it names a command or an auth plugin, which the provider never runs; use a token or a client certificate")
	case cmp.Or(cluster.CertificateAuthority, user.ClientCertificate, user.ClientKey, user.TokenFile) != "":
		return nil, errors.New("it names a file, which the provider never reads; embed its content, as kubectl config view --minify --flatten does")
	case cluster.ProxyURL != "":
		return nil, errors.New("it has a proxy-url; remove that, and set HTTPS_PROXY on the provider")
	case err != nil || server.Scheme != "https" || server.Host == "" || server.User != nil:
		return nil, errors.New("its server is not a plain https URL; correct it")
	}
	return &rest.Config{
		Host:        cluster.Server,
		BearerToken: strings.TrimSpace(user.Token),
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
