package validate

import (
	"net/netip"
	"net/url"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/btp"
	"github.com/providerappstack/provider-appstack/internal/cli/live"
	"github.com/providerappstack/provider-appstack/internal/core/config"
	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/core/outbound"
	"github.com/providerappstack/provider-appstack/internal/eks/aws"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

func (r *report) checkSections(settings v1alpha1.Settings) {
	cfg := &config.Config{Settings: settings}
	// An Association that points to a Secret needs no section, and one that only limits it is meant.
	if !slices.ContainsFunc(config.Sections(), cfg.Has) && settings.Rotation == nil {
		r.warnf("spec", "the config has no credentials, so only an Association that points to a Secret can use it; add aws, serviceManager or kubernetes")
	}
}

func (r *report) checkTrustedNamespaces(pc *v1alpha1.ClusterProviderConfig) {
	for i, pattern := range pc.Spec.TrustedNamespaces {
		namespace := string(pattern)
		isPlainName := len(validation.IsDNS1123Label(namespace)) == 0
		if isPlainName && config.New(pc, namespace, namespace).Denied != nil {
			r.warnf(tree.Item("spec.trustedNamespaces", i), "namespace %q is trusted, but may not use the config at all; add it to allowedNamespaces", namespace)
		}
	}
}

// checkTenantEndpoint checks an address that is written as one. A name is not looked up.
func (r *report) checkTenantEndpoint(section *v1alpha1.AWS) {
	if section == nil || section.Endpoint == nil {
		return
	}
	endpoint, err := url.Parse(section.Endpoint.URL)
	if err != nil {
		return
	}
	if address, err := netip.ParseAddr(endpoint.Hostname()); err == nil {
		// The provider may run with --allow-loopback.
		r.check("spec.aws.endpoint.url", outbound.CheckAddress(address, true))
	}
}

// checkCredentials parses a config's Secrets, if they are among the files.
func (c *comparison) checkCredentials(o client.Object) {
	cfg := config.New(o, o.GetNamespace(), o.GetNamespace())
	if cfg.AWS != nil {
		credentials := cfg.AWS.Credentials
		c.checkCredentialsKey("spec.aws.credentials.secretRef", cfg, credentials.SecretRef, func(file []byte) error {
			// At the zero time no key has expired, so the result depends on the files alone.
			_, err := aws.ParseKeys(file, credentials.Profile, time.Time{})
			return err
		})
	}
	if cfg.Kubernetes != nil {
		c.checkCredentialsKey("spec.kubernetes.credentials.secretRef", cfg, cfg.Kubernetes.Credentials.SecretRef, func(file []byte) error {
			_, err := kube.ParseKubeconfig(file)
			return err
		})
	}
	if cfg.ServiceManager == nil {
		return
	}
	if found := c.secrets.readable(config.SecretKey(cfg.Namespace, cfg.ServiceManager.Credentials.SecretRef)); found != nil {
		_, err := btp.AccessIn(cfg, found)
		c.check("spec.serviceManager.credentials.secretRef", err)
	}
}

func (c *comparison) checkCredentialsKey(field string, cfg *config.Config, ref *v1alpha1.SecretRef, parse func([]byte) error) {
	if ref == nil {
		return
	}
	found := c.secrets.readable(config.SecretKey(cfg.Namespace, *ref))
	if found == nil {
		return
	}
	value, err := cfg.ValueIn(found, *ref)
	if !c.check(field, err) {
		return
	}
	if err := parse(value); err != nil {
		c.check(field, cfg.Unusable(*ref, err))
	}
}

// ownConfig checks that mg may use the config that it names, and returns that. It returns nil
// if the config is not among the files, or refuses mg. needs is empty if any config will do.
func (c *comparison) ownConfig(mg live.Managed, needs config.Section) *config.Config {
	key := configKeyOf(mg)
	o := c.object(key)
	if o == nil {
		c.suggestConfig(key)
		return nil
	}
	cfg := config.New(o, mg.GetNamespace(), mg.GetNamespace())
	if !c.check(fieldConfig, cfg.Denied) {
		return nil
	}
	if needs != "" && !c.check(fieldConfig, cfg.Use(needs)) {
		return nil
	}
	c.checkNamed(fieldConfig, cfg.Claim(mg).CheckTakeOver())
	return cfg
}

// checkTargetsConfig checks a consumer against the config of its target, through which it acts.
func (c *comparison) checkTargetsConfig(consumer consumer, target live.Managed) {
	targetName := client.ObjectKeyFromObject(target).String()
	if used := target.GetProviderConfigReference(); used != nil {
		c.warnAll(fieldConfig, config.IgnoredReference(consumer.GetProviderConfigReference(), used, targetName))
	}
	o := c.object(configKeyOf(target))
	if o == nil {
		return
	}
	cfg := config.New(o, target.GetNamespace(), consumer.GetNamespace())
	c.checkNamed(fieldConfig, cfg.Claim(consumer).CheckTakeOver())
	c.warnAll(forProvider+".rotation", cfg.CredentialWarnings(consumer))
}

func (c *comparison) suggestConfig(missing live.Key) {
	otherKind := live.Key{Kind: live.ClusterProviderConfig, Name: missing.Name}
	if missing.Kind == live.ClusterProviderConfig {
		otherKind = live.Key{Kind: live.ProviderConfig, Namespace: c.about.Key.Namespace, Name: missing.Name}
	}
	if c.byKey[missing] == nil && c.byKey[otherKind] != nil {
		c.warnf(fieldConfig, "%s is not among the files, but %s is; if that is meant, set providerConfigRef.kind to %s", missing, otherKind, otherKind.Kind)
		return
	}
	c.suggestName(fieldConfig+".name", missing)
}

func configKeyOf(mg live.Managed) live.Key {
	return live.ConfigKey(mg.GetProviderConfigReference(), mg.GetNamespace())
}
