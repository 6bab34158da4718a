package aws

import (
	"crypto/tls"
	"crypto/x509"
	"os"

	"github.com/aws/aws-sdk-go-v2/config"

	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// An environment is the part of the provider's AWS_* variables that says how to reach
// AWS. It applies to tenants too, so it holds nothing of the provider's identity.
type environment struct {
	// endpoints chooses FIPS and dual-stack endpoints.
	endpoints config.LoadOptions
	// tls is nil without a CA bundle.
	tls *tls.Config
}

func readEnvironment() (environment, error) {
	variables, err := config.NewEnvConfig()
	if err != nil {
		return environment{}, fault.Invalidf("%w; correct it in the provider's pod", err)
	}
	env := environment{endpoints: config.LoadOptions{UseFIPSEndpoint: variables.UseFIPSEndpoint, UseDualStackEndpoint: variables.UseDualStackEndpoint}}
	if variables.CustomCABundle == "" {
		return env, nil
	}

	// Tenants read these errors, so they give neither the path nor the content.
	bundle, err := os.ReadFile(variables.CustomCABundle)
	if err != nil {
		return environment{}, fault.Invalidf("cannot read the file that the provider's AWS_CA_BUNDLE names; mount it in the provider's pod")
	}
	// As in the SDK, the bundle replaces the system's authorities.
	authorities := x509.NewCertPool()
	found := authorities.AppendCertsFromPEM(bundle)
	if !found {
		return environment{}, fault.Invalidf("the file that the provider's AWS_CA_BUNDLE names holds no certificate; put PEM certificates in it")
	}
	env.tls = &tls.Config{RootCAs: authorities, MinVersion: tls.VersionTLS12}
	return env, nil
}
