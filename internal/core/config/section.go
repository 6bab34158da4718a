package config

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/pkg/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// A Section is the part of a config for one external system. Its value is the field's name.
type Section string

// The sections that hold credentials.
const (
	AWS            Section = "aws"
	ServiceManager Section = "serviceManager"
	Kubernetes     Section = "kubernetes"
)

// Sections returns every section that can hold credentials.
func Sections() []Section { return []Section{AWS, ServiceManager, Kubernetes} }

// A Login is what a check has learned of a section's credentials.
type Login struct {
	// Identity is whom they stand for. It is the same at each check.
	Identity string
	// Expires is zero if they do not say. It is set even if the login fails.
	Expires time.Time
}

// Of returns a ProviderConfig or a ClusterProviderConfig for its own check. No resource uses
// the result, so reading a Secret through it adds no finalizer.
func (r *Resolver) Of(obj client.Object) *Config {
	cfg := &Config{Namespace: obj.GetNamespace(), Name: obj.GetName(), resolver: r}
	switch pc := obj.(type) {
	case *v1alpha1.ProviderConfig:
		cfg.Settings = *pc.Spec.Settings.DeepCopy()
	case *v1alpha1.ClusterProviderConfig:
		cfg.Settings = *pc.Spec.Settings.DeepCopy()
	}
	return cfg
}

// ID names the config in metrics, as <kind>/<name> or <kind>/<namespace>/<name>.
func (c *Config) ID() string {
	if c.Tenant() {
		return path.Join(v1alpha1.ProviderConfigKind, c.Namespace, c.Name)
	}
	return path.Join(v1alpha1.ClusterProviderConfigKind, c.Name)
}

// Reference returns the providerConfigRef that names the config.
func (c *Config) Reference() *xpv2.ProviderConfigReference {
	if c.Tenant() {
		return &xpv2.ProviderConfigReference{Kind: v1alpha1.ProviderConfigKind, Name: c.Name}
	}
	return &xpv2.ProviderConfigReference{Kind: v1alpha1.ClusterProviderConfigKind, Name: c.Name}
}

// Has reports whether the config has a section.
func (c *Config) Has(s Section) bool {
	return (s == AWS && c.AWS != nil) || (s == ServiceManager && c.ServiceManager != nil) || (s == Kubernetes && c.Kubernetes != nil)
}

// Use records which section the reconcile logs in with. It fails if the config lacks that.
func (c *Config) Use(s Section) error {
	if !c.Has(s) {
		return fault.Invalidf("%s has no %s section; add one, or name another config in providerConfigRef", c, s)
	}
	c.used = s
	return nil
}

// SecretOf returns a section's Secret as <namespace>/<name>, or "" if it has none.
func (c *Config) SecretOf(s Section) string {
	var only v1alpha1.Settings
	switch s {
	case AWS:
		only.AWS = c.AWS
	case ServiceManager:
		only.ServiceManager = c.ServiceManager
	case Kubernetes:
		only.Kubernetes = c.Kubernetes
	}
	if refs := only.SecretRefs(); len(refs) > 0 {
		return SecretKey(c.Namespace, refs[0]).String()
	}
	return ""
}

// An attributed error is about a config's credentials, and names that config and its Secret.
type attributed struct{ error }

func (e attributed) Unwrap() error { return e.error }

// Attribute adds the config and its Secret to an error about credentials. The receiver may be nil.
func (c *Config) Attribute(err error) error {
	needsNames := fault.IsAboutCredentials(err) && !errors.As(err, new(attributed))
	if c == nil || c.used == "" || c.Denied != nil || !needsNames {
		return err
	}
	source := "the provider's own identity"
	if secret := c.SecretOf(c.used); secret != "" {
		source = "Secret " + secret
	}
	return attributed{fmt.Errorf("%s, with %s: %w", c, source, err)}
}

// IsBlamedIn reports whether a resource's message is that of an error about the config's credentials
// or their Secret. Only the config's namespace and name need be set.
func (c *Config) IsBlamedIn(message string) bool {
	phrases := []string{"%s, with ", "%s cannot use ", "which %s names", "secretRef.key in %s"}
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(message, fmt.Sprintf(phrase, c)) })
}

// IsMissingIn reports whether a resource's message says that the config does not exist.
func (c *Config) IsMissingIn(message string) bool {
	return strings.Contains(message, c.String()+" does not exist")
}

// Suspect returns the section whose failure would explain err, or "". The receiver may be nil.
func (c *Config) Suspect(err error) Section {
	explained := errors.As(err, new(attributed)) || fault.IsOutage(err)
	if c == nil || !explained {
		return ""
	}
	return c.used
}
