package plan

import (
	"context"
	"slices"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/providerappstack/provider-appstack/internal/cli/live"
	"github.com/providerappstack/provider-appstack/internal/cli/validate"
)

func keyOf(f validate.Finding) live.Key {
	kind, _ := live.ParseKind(f.Kind)
	return live.Key{Kind: kind, Namespace: f.Namespace, Name: f.Name}
}

// Unreadable returns the errors that have kept a file, or a resource in one, from being read.
func Unreadable(files *validate.Files) []validate.Finding {
	read := map[live.Key]bool{}
	for _, document := range files.Documents {
		read[document.Key] = document.Key.Name != ""
	}
	return slices.DeleteFunc(slices.Clone(files.Findings), func(f validate.Finding) bool {
		return f.Severity != validate.Error || read[keyOf(f)]
	})
}

func describe(f validate.Finding) string {
	// A message about an annotation or a label names it.
	if f.Field == "" || strings.HasPrefix(f.Field, "metadata.annotations") || strings.HasPrefix(f.Field, "metadata.labels") {
		return f.Message
	}
	return shortField(f.Field) + ": " + f.Message
}

func (e *edit) report(f validate.Finding) {
	if f.Severity == validate.Error {
		e.refuse(describe(f))
	} else {
		e.warn(describe(f))
	}
}

// checkSpec runs the checks of appstack validate on one resource. It leaves out what the
// provider has accepted before, since a check does not stop what runs already.
func (e *edit) checkSpec() {
	var accepted []validate.Finding
	if e.before != nil {
		accepted = validate.Spec(e.before)
	}
	if _, isManaged := e.before.(live.Managed); isManaged && !isTrue(e.before, xpv2.TypeSynced) {
		accepted = slices.DeleteFunc(accepted, func(f validate.Finding) bool { return f.Severity == validate.Error })
	}
	for _, f := range validate.Spec(e.after) {
		// A search cluster may keep what a new one is refused, so its own plan finds those errors.
		needsObject := e.key.Kind == live.SearchCluster && f.Severity == validate.Error && strings.HasPrefix(f.Field, "spec.forProvider")
		if !needsObject && !slices.Contains(accepted, f) {
			e.report(f)
		}
	}
}

// checkTogether finds the resources in the files that get in each other's way, such as two new
// ones with one Secret. The other steps compare each with the cluster.
func (p *planner) checkTogether(context.Context) error {
	var unchanged, edited []validate.Document
	for _, e := range p.sortedEdits() {
		switch document := (validate.Document{Key: e.key, Object: e.after}); {
		case e.edited():
			edited = append(edited, document)
		case e.after != nil:
			unchanged = append(unchanged, document)
		}
	}
	// Of two that collide, the later one gets the finding.
	together := *p.files
	together.Documents = slices.Concat(unchanged, edited)
	for _, f := range together.Across() {
		e := p.edits[keyOf(f)]
		if !e.edited() || f.Severity != validate.Error || cannotFillSecret(e.after) {
			continue
		}
		// The cluster's Secret may have a key that its manifest lacks.
		needsCluster := strings.HasPrefix(shortField(f.Field), "parametersFrom")
		isNew := e.before == nil || e.changes(shortField(f.Field))
		if isNew && !needsCluster {
			e.report(f)
		}
	}
	return nil
}

// decideConfig plans for a provider config. Its resources have plans of their own.
func decideConfig(e *edit) {
	if !e.edited() {
		return
	}
	e.do(Update)
	if e.before == nil {
		e.do(Create)
	}
	e.checkSpec()
	if e.before == nil || e.changes("spec.aws.credentials", "spec.aws.assumeRoleChain", "spec.aws.endpoint", "spec.serviceManager.credentials", "spec.kubernetes") {
		e.unknownf("Only a login can tell whether the credentials work, and which account they lead to.")
	}
}
