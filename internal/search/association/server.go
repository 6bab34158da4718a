package association

import (
	"cmp"
	"context"

	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/search/locate"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
	api "github.com/providerappstack/provider-appstack/internal/search/security"
)

// A server is where credentials are made.
type server struct {
	offer  operator.Offer
	client *api.Client
	// cluster is nil for one that a Secret describes.
	cluster *cluster
}

func (s *server) realm() api.Realm {
	if s.offer.Engine == operator.OpenSearch {
		return api.OpenSearch{Client: s.client}
	}
	return api.Elastic{Client: s.client}
}

// administer logs in at the address that the cluster's owner gave, and at no other.
func (f *finder) administer(ctx context.Context, c *cluster) (*server, error) {
	s, admin := &server{offer: operator.Offer{Engine: c.Operator.Traits().Engine}, cluster: c}, c.view.Admin
	switch {
	case s.offer.Engine == operator.OpenShift:
		return s, nil
	case admin.Secret == "":
		return nil, fault.Invalidf("%s has disabled the user elastic, so no credential can be made; enable it, or point to a Secret with another administrator's login", c.what)
	case !c.view.Serving():
		return nil, c.starting()
	}
	ca, err := locate.CA(ctx, c.Namespace, c.view.Service)
	if err != nil {
		return nil, err
	}
	secret, err := c.Secret(ctx, admin.Secret)
	if secret == nil {
		return nil, cmp.Or(err, fault.Queuedf("waiting for Secret %s/%s, which holds the administrator's login", c.Name, admin.Secret))
	}
	login := api.Login{Username: cmp.Or(admin.User, string(secret.Data[operator.KeyUsername])), Password: string(secret.Data[admin.PasswordKey])}
	s.client = f.servers.Client(api.Endpoint{URL: c.url(), CA: string(ca), Public: c.ownersURL != ""}, login)
	return s, nil
}

// discover asks a described cluster what it is.
func (f *finder) discover(ctx context.Context, d operator.Described) (*server, api.Info, error) {
	// A user can do more than a key, which cannot make other keys.
	s := &server{client: f.servers.Client(api.Endpoint{URL: d.URL, CA: string(d.CA)}, api.Login{Username: d.Username, Password: d.Password, APIKey: d.APIKey})}
	info, err := s.client.Info(ctx)
	s.offer = operator.Offer{Engine: operator.Elasticsearch, Described: true, KeyOnly: d.Username == "" && d.APIKey != ""}
	switch {
	case info.OpenSearch:
		s.offer.Engine = operator.OpenSearch
	case info.Serverless:
		s.offer.Engine = operator.Serverless
	}
	return s, info, err
}
