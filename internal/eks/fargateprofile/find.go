package fargateprofile

import (
	"cmp"
	"context"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/eks/profile"
)

const noun = "Fargate profile"

// findAndDecide finds the resource's profiles, and sets the plan from them.
func (e *external) findAndDecide(ctx context.Context, mg *resource) ([]*profile.Profile, error) {
	owned, err := e.findOwned(ctx, mg)
	if err != nil {
		return nil, err
	}
	for _, p := range owned {
		if err := e.checkComplete(p); err != nil {
			return nil, err
		}
	}
	have := profile.Observed{Owned: owned}
	if len(owned) == 0 {
		// A successor may have lost our mark, and a new profile would then duplicate it.
		if _, err := e.findByName(ctx, &have, e.successorNames(mg)...); err != nil {
			return nil, err
		}
	}
	// The name for a new profile may be taken: by our own that no list has yet, by one that
	// the user asked to adopt, or by someone else's. Each of these changes the plan.
	for {
		e.plan = profile.Decide(e.want, have)
		taken, err := e.findByName(ctx, &have, e.plan.NewName)
		if !taken {
			return have.Owned, err
		}
	}
}

// checkComplete rejects a reply that lacks a setting that every profile has. That would look
// like a difference, and could have the profile replaced.
func (e *external) checkComplete(p *profile.Profile) error {
	// An emulator may not choose subnets, as EKS does.
	lacksSubnets := len(p.Subnets) == 0 && len(e.want.Subnets) > 0
	if p.Role == "" || len(p.Selectors) == 0 || lacksSubnets {
		return errors.Errorf("the description of %s %q lacks its role, selectors or subnets; check the endpoint", noun, p.Name)
	}
	return nil
}

// findForDeletion finds the profiles that must be deleted with the resource.
func (e *external) findForDeletion(ctx context.Context, mg *resource) ([]*profile.Profile, error) {
	owned, err := e.findOwned(ctx, mg)
	if err == nil && len(owned) == 0 {
		// Before the finalizer is removed, try every name that our profile can have.
		owned, err = e.findByMark(ctx, meta.GetExternalName(mg), e.want.Name, e.want.SuccessorName())
	}
	if err != nil || len(owned) > 0 {
		return owned, err
	}
	// An adopted profile has no mark if the policies or IAM never let us set it.
	for _, c := range e.clusters {
		if p := c.described[mg.Status.AtProvider.Name]; p != nil && e.checkOwner(p) == nil {
			return []*profile.Profile{p}, nil
		}
	}
	return nil, nil
}

// findOwned returns the profiles that carry the resource's mark, or have lost it.
func (e *external) findOwned(ctx context.Context, mg *resource) ([]*profile.Profile, error) {
	owned, err := e.findByMark(ctx, e.lastName(mg))
	if err != nil || e.claim.ReadOnly {
		return owned, err
	}
	return e.withUnmarked(ctx, mg, owned)
}

// findByMark returns the profiles that carry the resource's mark, in all of its clusters.
func (e *external) findByMark(ctx context.Context, likelyNames ...string) ([]*profile.Profile, error) {
	var all []*profile.Profile
	for _, c := range e.clusters {
		owned, err := c.owned(ctx, e.want, likelyNames)
		if err != nil {
			return nil, err
		}
		all = append(all, owned...)
	}
	return all, nil
}

// findByName reports whether one of the named profiles exists. It adds the first to have,
// either as owned or as a name conflict.
func (e *external) findByName(ctx context.Context, have *profile.Observed, names ...string) (bool, error) {
	for _, name := range names {
		p, err := e.cluster(e.want.Location).describe(ctx, name)
		if err != nil {
			return false, err
		}
		if p == nil {
			continue
		}
		have.NameConflict = e.checkOwner(p)
		if have.NameConflict == nil {
			have.Owned = append(have.Owned, p)
		}
		return true, nil
	}
	return false, nil
}

func (e *external) checkOwner(p *profile.Profile) error {
	return e.claim.Admit(noun, p.Name, p.Mark())
}

// lastName returns the name that the resource's profile most likely has.
func (e *external) lastName(mg *resource) string {
	return cmp.Or(mg.Status.AtProvider.Name, meta.GetExternalName(mg), e.want.Name)
}

// successorNames returns the names that the resource's profile may have after a replacement.
func (e *external) successorNames(mg *resource) []string {
	var names []string
	if last := meta.GetExternalName(mg); last != e.want.Name && profile.InFamily(last, e.want.Name) {
		names = append(names, last)
	}
	if e.want.Replace {
		names = append(names, e.want.SuccessorName())
	}
	return names
}
