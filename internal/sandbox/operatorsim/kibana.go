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

func reconcileKibana(ctx context.Context, rec *reconciliation) error {
	spec, specErr := read[kibanaSpec](rec, "spec")
	old, statusErr := read[eckStatus](rec, "status")
	if err := errors.Join(specErr, statusErr); err != nil {
		return err
	}
	if rec.authority == nil {
		rec.authority = searchsim.NewAuthority()
	}
	service, certified := rec.Name+"-kb-http", true
	var err error
	if spec.HTTP.TLS.off() {
		err = rec.unpublish(ctx, service+"-certs-public")
	} else {
		certified, err = rec.eckCertificates(ctx, service, rec.authority, spec.HTTP.TLS)
	}
	if err != nil {
		return err
	}
	status := eckStatus{Health: "red", Version: old.Version, ObservedGeneration: rec.object.GetGeneration()}
	if rec.run(certified && spec.Count > 0, spec.Version) {
		status.Health, status.Version, status.AvailableNodes = "green", spec.Version, spec.Count
	}
	return report(ctx, rec, status)
}
