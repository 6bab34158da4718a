package serviceinstance

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/btp"
	sm "github.com/providerappstack/provider-appstack/internal/clients/servicemanager"
	"github.com/providerappstack/provider-appstack/internal/drift"
	"github.com/providerappstack/provider-appstack/internal/fault"
	"github.com/providerappstack/provider-appstack/internal/pass"
)

// noParameters is the unconfirmed annotation while no parameters are in doubt.
const noParameters = "none"

// tag is one byte of a digest: enough to tell two apart, too little to test a guess.
func tag(digest string) string { return cmp.Or(digest[:min(len(digest), 2)], "empty") }

func (e *external) updateFailed() bool {
	return e.current.LastOperation.Is(sm.Update) && e.current.LastOperation.Failed()
}

// digestLies reports whether the digest label may have come with an update that
// then failed. Service Manager does not say that labels fail with their update.
// With the annotation lost, as in a restore, the failed update may have been ours.
func (e *external) digestLies() bool {
	label, unconfirmed := btp.ParametersOf(e.current.Labels), e.mg.Annotations[btpv1alpha1.AnnotationUnconfirmed]
	return e.updateFailed() && (unconfirmed == tag(label) || unconfirmed == "" && label != "")
}

// noteUnconfirmed records the parameters that are about to be sent, until that succeeds.
func (e *external) noteUnconfirmed(sending bool) {
	switch last := e.mg.Annotations[btpv1alpha1.AnnotationUnconfirmed]; {
	case sending && e.patch.Parameters != nil:
		meta.AddAnnotations(e.mg, map[string]string{btpv1alpha1.AnnotationUnconfirmed: tag(e.parameters.Digest())})
	case sending:
		meta.AddAnnotations(e.mg, map[string]string{btpv1alpha1.AnnotationUnconfirmed: cmp.Or(last, noParameters)})
	case !e.updateFailed():
		meta.AddAnnotations(e.mg, map[string]string{btpv1alpha1.AnnotationUnconfirmed: noParameters})
	}
}

// adoptedAs remembers a broker's answer for an instance that has no digest of ours.
type adoptedAs struct {
	question string
	matches  bool
}

func (e *external) compareParameters(ctx context.Context) (drift.Report, error) {
	o, want := e.current, e.parameters.Digest()
	sent := btp.ParametersOf(o.Labels)
	diff := drift.Report{"parameters: they differ from those last sent"}
	switch {
	case e.digestLies():
		diff = drift.Report{"parameters: the update that sent them failed"}
	case sent == want:
		return nil, nil
	case sent == "" && o.Mark(e.claim) == "":
		// An update of a working instance is a risk, so an adoption avoids one if it can.
		last, question := pass.Recall[adoptedAs](ctx), o.ID+want+cmp.Or(o.LastOperation, &sm.Operation{}).ID
		if last.question != question {
			reported, err := e.client.Parameters(ctx, o.ID)
			if fault.Is(err, fault.Throttled) {
				return nil, err
			}
			*last = adoptedAs{question: question, matches: err == nil && e.parameters.Within(reported)}
		}
		if last.matches {
			return nil, nil
		}
		diff = drift.Report{"parameters: the broker reports others, or none"}
	}
	if e.patch.Parameters = e.parameters.JSON; e.patch.Parameters == nil {
		e.patch.Parameters = json.RawMessage("{}")
	}
	return diff, nil
}
