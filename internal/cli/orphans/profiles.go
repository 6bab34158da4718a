package orphans

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/pkg/errors"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/sets"

	eksv1alpha1 "github.com/providerappstack/provider-appstack/apis/eks/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/cli/live"
	"github.com/providerappstack/provider-appstack/internal/cli/output"
	"github.com/providerappstack/provider-appstack/internal/core/config"
	"github.com/providerappstack/provider-appstack/internal/eks"
	"github.com/providerappstack/provider-appstack/internal/eks/aws"
	"github.com/providerappstack/provider-appstack/internal/eks/profile"
)

// describesInFlight stays below the rate at which EKS throttles.
const describesInFlight = 4

func (r *Report) listProfiles(ctx context.Context) ([]*Orphan, error) {
	access, err := r.awsAccess(ctx)
	if err != nil {
		return nil, err
	}
	regions := r.regions()
	if len(regions) == 0 {
		return nil, errors.New("neither the config nor a resource names a region; give --region")
	}
	clients := aws.NewCache(r.options.Outbound)
	unseen := sets.New(r.options.EKSClusters...)
	var all []*Orphan
	for _, region := range regions {
		client, err := clients.Client(ctx, access, region)
		if err != nil {
			return nil, err
		}
		account, err := r.checkAccount(ctx, client, access)
		if err != nil {
			return nil, err
		}
		profiles, clusters, err := r.listRegion(ctx, client, region)
		if err != nil {
			return nil, errors.WithMessage(err, "in "+region)
		}
		all = append(all, profiles...)
		unseen.Delete(clusters...)
		r.searchedf("Fargate profiles in %s of account %s (%s)", region, account, output.Count(len(clusters), "cluster"))
	}
	if unseen.Len() > 0 {
		return nil, errors.Errorf("there is no cluster %s in %s; check --eks-cluster and --region", strings.Join(sets.List(unseen), " or "), strings.Join(regions, " or "))
	}
	r.skipf("other regions, which --region adds")
	if len(r.options.EKSClusters) > 0 {
		r.skipf("EKS clusters that --eks-cluster does not name")
	}
	return all, nil
}

// awsAccess reads no file and no identity of the user's unless the user has asked for that. A
// tenant's config never gets them, since eks.Access refuses it.
func (r *Report) awsAccess(ctx context.Context) (aws.Access, error) {
	cfg := r.options.Config
	if cfg.Tenant() || cfg.SecretOf(config.AWS) != "" {
		return eks.Access(ctx, cfg)
	}
	if !r.options.OwnAWSIdentity {
		return aws.Access{}, errors.Errorf("%s logs in to AWS with an identity or a token file that only the provider's pod has; add --own-aws-identity to log in as yourself instead", cfg)
	}
	cfg.AWS.Credentials = v1alpha1.AWSCredentials{Source: v1alpha1.SourceInjectedIdentity}
	return eks.Access(ctx, cfg)
}

// checkAccount logs in. The user's identity may be in another account than the provider's, where
// finding nothing would prove nothing.
func (r *Report) checkAccount(ctx context.Context, client *aws.Client, access aws.Access) (string, error) {
	account, err := client.Account(ctx)
	if !access.Injected {
		return account, err
	}
	if err != nil {
		return "", errors.Errorf("cannot log in to AWS as you, in place of the provider; check AWS_PROFILE and your session (%v)", err)
	}
	cfg := r.options.Config
	recorded := sets.New[string]()
	for key, mg := range r.resources {
		usesConfig := live.ConfigKey(mg.GetProviderConfigReference(), key.Namespace) == live.ConfigKey(cfg.Reference(), cfg.Namespace)
		if key.Kind == live.FargateProfile && usesConfig {
			recorded.Insert(mg.GetAnnotations()[v1alpha1.AnnotationAccount])
		}
	}
	recorded.Delete("")
	if recorded.Len() > 0 && !recorded.Has(account) {
		return "", errors.Errorf("your identity leads to account %s, but the config's profiles are in %s; choose another with AWS_PROFILE", account, strings.Join(sets.List(recorded), " and "))
	}
	return account, nil
}

// regions returns those that the user gave, or else those that the config and the resources name.
func (r *Report) regions() []string {
	if len(r.options.Regions) > 0 {
		return sets.List(sets.New(r.options.Regions...))
	}
	section := r.options.Config.AWS
	regions := sets.New(section.CheckRegion)
	for _, pattern := range section.AllowedClusters {
		if region, _, _ := strings.Cut(string(pattern), "/"); !strings.ContainsAny(region, `*?[\`) {
			regions.Insert(region)
		}
	}
	for _, mg := range r.resources {
		if p, ok := mg.(*eksv1alpha1.FargateProfile); ok {
			regions.Insert(cmp.Or(p.Status.AtProvider.Region, p.Spec.ForProvider.Region))
		}
	}
	return sets.List(regions.Delete(""))
}

// listRegion also returns the clusters that it has searched.
func (r *Report) listRegion(ctx context.Context, client *aws.Client, region string) (all []*Orphan, searched []string, err error) {
	clusters := sets.List(sets.New(r.options.EKSClusters...))
	if len(clusters) == 0 {
		clusters, err = client.ListClusters(ctx)
	}
	if errors.Is(err, aws.ErrDenied) {
		return nil, nil, errors.WithMessage(err, "allow eks:ListClusters, or name the clusters with --eks-cluster")
	}
	if err != nil {
		return nil, nil, err
	}
	for _, cluster := range clusters {
		profiles, err := describeAll(ctx, client, profile.Location{Region: region, Cluster: cluster})
		if errors.Is(err, aws.ErrNoCluster) {
			continue
		}
		if err != nil {
			return nil, nil, err
		}
		searched = append(searched, cluster)
		for _, p := range profiles {
			all = append(all, newOrphan(live.FargateProfile, p.ARN, p.Name, region+"/"+cluster, &fargateProfile{client: client, listed: p}, p.Mark()))
		}
	}
	return all, searched, nil
}

// describeAll returns a cluster's profiles. The one that a manifest should describe comes last.
func describeAll(ctx context.Context, client *aws.Client, at profile.Location) ([]*profile.Profile, error) {
	names, err := client.ListProfiles(ctx, at.Cluster)
	if err != nil {
		return nil, err
	}
	profiles := make([]*profile.Profile, len(names))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(describesInFlight)
	for i, name := range names {
		group.Go(func() (err error) {
			profiles[i], err = describeProfile(ctx, client, at, name)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	profiles = slices.DeleteFunc(profiles, func(p *profile.Profile) bool { return p == nil })
	slices.SortStableFunc(profiles, func(a, b *profile.Profile) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return profiles, nil
}

// describeProfile returns nil if there is no such profile.
func describeProfile(ctx context.Context, client *aws.Client, at profile.Location, name string) (*profile.Profile, error) {
	described, err := client.DescribeProfile(ctx, at.Cluster, name)
	if errors.Is(err, aws.ErrNoProfile) || errors.Is(err, aws.ErrNoCluster) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return eks.FromSDK(at, name, described), nil
}

type fargateProfile struct {
	client *aws.Client
	listed *profile.Profile
	// deleting says that EKS has shown the profile as being deleted.
	deleting bool
}

func (f *fargateProfile) exists(ctx context.Context) (bool, error) {
	p, err := describeProfile(ctx, f.client, f.listed.Location, f.listed.Name)
	switch {
	case p == nil:
		return false, err
	case p.ARN != f.listed.ARN || p.Mark() != f.listed.Mark():
		return true, errChanged
	case f.deleting && p.Status == profile.DeleteFailed:
		return true, errors.Errorf("EKS could not delete it: %s", cmp.Or(p.Health(), "it gives no reason"))
	}
	f.deleting = p.Status == profile.Deleting
	return true, nil
}

func (f *fargateProfile) delete(ctx context.Context) error {
	if f.deleting {
		return nil
	}
	err := f.client.DeleteProfile(ctx, f.listed.Cluster, f.listed.Name)
	if errors.As(err, new(*aws.BusyError)) {
		return errBusy
	}
	f.deleting = err == nil
	return err
}

func (f *fargateProfile) describe(_ context.Context, d *draft) error {
	p := f.listed
	if p.Status != profile.Active && p.Status != profile.Creating {
		return errors.Errorf("it is %s", p.Status)
	}
	tags := v1alpha1.AWSTags{}
	for key, value := range profile.UserTags(p.Tags) {
		tags[key] = v1alpha1.AWSTagValue(value)
	}
	maps.DeleteFunc(tags, func(key string, value v1alpha1.AWSTagValue) bool {
		byDefault, has := d.report.options.Config.AWS.DefaultTags[key]
		return has && byDefault == value
	})
	mg := &eksv1alpha1.FargateProfile{}
	mg.Spec.ForProvider = eksv1alpha1.FargateProfileParameters{
		Name: p.Name, Region: p.Region, ClusterName: p.Cluster,
		PodExecutionRoleArn: v1alpha1.RoleARN(p.Role), Subnets: p.Subnets, Selectors: p.Selectors, Tags: tags,
	}
	d.resource = mg
	return nil
}
