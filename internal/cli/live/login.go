package live

import (
	"context"
	"strings"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/internal/core/config"
	"github.com/providerappstack/provider-appstack/internal/core/kube"
)

// LoadConfig returns a config whose Secrets are read with the user's rights. word is NAME or
// KIND/NAME. A bare name is a ProviderConfig of the namespace, or a ClusterProviderConfig.
func (c *Cluster) LoadConfig(ctx context.Context, word, namespace string) (*config.Config, error) {
	find := c.configByName
	if strings.Contains(word, "/") {
		find = c.configByKey
	}
	found, err := find(ctx, word, namespace)
	if err != nil {
		return nil, err
	}
	reader := secretReader{c}
	return config.NewResolver(c, kube.NewSecrets(reader, reader, nil), nil).Of(found), nil
}

func (c *Cluster) configByKey(ctx context.Context, word, namespace string) (client.Object, error) {
	key, err := ParseKey(word, namespace)
	if err != nil || (key.Kind != ProviderConfig && key.Kind != ClusterProviderConfig) {
		return nil, errors.Errorf("%q names no config; give NAME, providerconfig/NAME or clusterproviderconfig/NAME", word)
	}
	found, err := c.Object(ctx, key)
	if err == nil && found == nil {
		return nil, errors.Errorf("%s does not exist", key)
	}
	return found, err
}

func (c *Cluster) configByName(ctx context.Context, name, namespace string) (client.Object, error) {
	if name == "" {
		return nil, errors.New("--config is empty; give a config's name")
	}
	own, ownErr := c.Object(ctx, Key{Kind: ProviderConfig, Namespace: namespace, Name: name})
	shared, sharedErr := c.Object(ctx, Key{Kind: ClusterProviderConfig, Name: name})
	for _, err := range []error{ownErr, sharedErr} {
		if err != nil && !IsForbidden(err) {
			return nil, err
		}
	}
	switch {
	case own != nil && shared != nil:
		return nil, errors.Errorf("two configs have that name; give providerconfig/%s or clusterproviderconfig/%s", name, name)
	case own != nil:
		return own, nil
	case shared != nil:
		return shared, nil
	case ownErr != nil:
		return nil, errors.Wrapf(ownErr, "cannot read the config %q", name)
	case sharedErr != nil:
		return nil, errors.Wrapf(sharedErr, "namespace %s has no ProviderConfig %q, and a ClusterProviderConfig is out of reach", namespace, name)
	default:
		return nil, errors.Errorf("there is no ClusterProviderConfig %q, and no such ProviderConfig in namespace %s; check --config and -n", name, namespace)
	}
}

// A secretReader names the right that the user lacks.
type secretReader struct{ *Cluster }

func (r secretReader) Get(ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
	err := r.Cluster.Get(ctx, key, into, options...)
	if kerrors.IsForbidden(err) {
		return &ForbiddenError{Right{Verb: "get", Resource: corev1.Resource("secrets"), Namespace: key.Namespace}}
	}
	return err
}
