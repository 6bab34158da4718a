package operatorsim

import (
	"context"
	"errors"

	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
)

type kibanaSpec struct {
	Version string
	Count   int64
	HTTP    struct{ TLS eckTLS }
}

func reconcileKibana(ctx context.Context, p *pass) error {
	spec, specErr := read[kibanaSpec](p, "spec")
	old, statusErr := read[eckStatus](p, "status")
	if err := errors.Join(specErr, statusErr); err != nil {
		return err
	}
	if p.authority == nil {
		p.authority = searchsim.NewAuthority()
	}
	service, certified := p.Name+"-kb-http", true
	var err error
	if spec.HTTP.TLS.off() {
		err = p.withdraw(ctx, service+"-certs-public")
	} else {
		certified, err = p.eckCertificates(ctx, service, p.authority, spec.HTTP.TLS)
	}
	if err != nil {
		return err
	}
	status := eckStatus{Health: "red", Version: old.Version, ObservedGeneration: p.object.GetGeneration()}
	if p.run(certified && spec.Count > 0, spec.Version) {
		status.Health, status.Version, status.AvailableNodes = "green", spec.Version, spec.Count
	}
	return report(ctx, p, status)
}
