package orphans

import (
	"context"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/pkg/errors"

	searchv1alpha1 "github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/cli/live"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/search/locate"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
	"github.com/providerappstack/provider-appstack/internal/search/security"
)

// role stands where a credential's ID has its type.
const role searchv1alpha1.CredentialType = "Role"

// listCredentials returns the users, keys, tokens and roles of a cluster that can be reached from here.
func (r *Report) listCredentials(ctx context.Context, c *searchCluster) ([]*Orphan, error) {
	view, err := c.View(ctx)
	if err != nil {
		return nil, err
	}
	if reason := r.whyUnreachable(c, view); reason != "" {
		r.skipf("credentials on %s: %s", c.title(), reason)
		return nil, nil
	}
	client, err := c.LogIn(ctx, security.NewCache(r.options.Outbound), view, operator.OwnersURL(c.Object))
	if err != nil {
		return nil, err
	}
	engine := c.Operator.Traits().Engine
	s := &searchServer{report: r, title: c.title(), realm: security.OpenSearch{Client: client}, marks: map[string]owner.Mark{}}
	lists := []func(context.Context) error{s.listUsers, s.listRoles}
	if engine == operator.Elasticsearch {
		s.elastic = security.Elastic{Client: client}
		s.realm = s.elastic
		s.oldKeys = operator.KeysLackMetadata(engine, view.Running)
		// Users and keys show their marks, by which the roles and the tokens are then known.
		lists = []func(context.Context) error{s.listUsers, s.listKeys, s.listRoles, s.listTokens}
	}
	for _, list := range lists {
		if err := list(ctx); err != nil {
			return nil, err
		}
	}
	r.searchedf("credentials on %s", c.title())
	return s.found, nil
}

func (r *Report) whyUnreachable(c *searchCluster, view *operator.View) string {
	address, err := url.Parse(locate.URL(view, operator.OwnersURL(c.Object)))
	switch {
	case c.Operator.Traits().Engine == operator.OpenShift:
		return "OpenShift's operator issues certificates, which cannot be revoked"
	case meta.WasDeleted(c.Object):
		return "it is being deleted"
	case view.Admin.Secret == "":
		return "it has no administrator's login"
	case !view.Serving():
		return "none of its nodes runs"
	case err == nil && strings.HasSuffix(address.Hostname(), ".svc") && !slices.Contains(r.options.Forwarded, address.Host):
		return "its address works only inside its cluster; forward a port to it, and add --allow-loopback --connect-to " + address.Host + "=127.0.0.1:PORT"
	default:
		return ""
	}
}

// A searchServer collects the credentials of one cluster.
type searchServer struct {
	report *Report
	title  string
	realm  security.Realm
	// elastic and oldKeys are set only for Elasticsearch.
	elastic security.Elastic
	oldKeys bool

	// marks are those that have been seen, by their base names.
	marks map[string]owner.Mark
	found []*Orphan
}

func (s *searchServer) add(t searchv1alpha1.CredentialType, id, name string, mark owner.Mark) {
	s.marks[operator.BaseName(mark)] = mark
	object := &credential{server: s, kind: t, id: id, mark: mark}
	s.found = append(s.found, newOrphan(live.Association, operator.CredentialID(t, id), name, s.title, object, mark))
}

// markOf returns the mark that a role or a key is named after, or "".
func (s *searchServer) markOf(baseName string) owner.Mark {
	if mark, seen := s.marks[baseName]; seen {
		return mark
	}
	return operator.MarkOfBaseName(s.report.options.Config.OwnerID, baseName)
}

// listUsers goes by the name too, as the provider does. A copy of a user has its metadata.
func (s *searchServer) listUsers(ctx context.Context) error {
	users, err := s.realm.Users(ctx)
	for _, name := range slices.Sorted(maps.Keys(users)) {
		baseName := name[:max(strings.LastIndex(name, "-"), 0)]
		if mark := s.ownerOf(baseName, users[name]); mark != "" {
			s.add(searchv1alpha1.CredentialUser, name, name, mark)
		}
	}
	return err
}

func (s *searchServer) listKeys(ctx context.Context) error {
	keys, err := s.elastic.AllKeys(ctx)
	for _, key := range keys {
		if mark := s.ownerOf(key.Name, key.Metadata); mark != "" {
			s.add(searchv1alpha1.CredentialAPIKey, key.ID, key.Name, mark)
		}
	}
	return err
}

func (s *searchServer) ownerOf(baseName string, stored security.Marks) owner.Mark {
	mark := owner.Mark(stored.Owner)
	if mark == "" {
		return s.markOf(baseName)
	}
	if operator.BaseName(mark) != baseName {
		return ""
	}
	return mark
}

func (s *searchServer) listRoles(ctx context.Context) error {
	names, err := s.realm.RoleNames(ctx)
	for _, name := range names {
		if mark := s.markOf(name); mark != "" {
			s.add(role, name, name, mark)
		}
	}
	return err
}

// listTokens can tell a token's owner only among known marks, since its name has just a digest.
func (s *searchServer) listTokens(ctx context.Context) error {
	known := slices.Collect(maps.Values(s.marks))
	for c := range s.report.resources.claims(s.report.options.Config.OwnerID).Set {
		if c.kind == live.Association && c.mark != "" {
			known = append(known, c.mark)
		}
	}
	for _, account := range operator.ServiceAccounts() {
		names, err := s.elastic.Tokens(ctx, account)
		if err != nil {
			return err
		}
		for _, name := range names {
			i := slices.IndexFunc(known, func(m owner.Mark) bool { return strings.HasPrefix(name, operator.TokenPrefix(m)) })
			switch {
			case i >= 0:
				s.add(searchv1alpha1.CredentialServiceToken, account+"/"+name, name, known[i])
			case strings.HasPrefix(name, operator.TokenStem):
				s.report.skipf("service token %s/%s on %s: no Association that was read has it, but a token does not show its ownerID", account, name, s.title)
			}
		}
	}
	return nil
}

// A credential is a user, a key, a token or a role.
type credential struct {
	server *searchServer
	kind   searchv1alpha1.CredentialType
	id     string
	mark   owner.Mark
}

// exists need not compare marks: a credential is named after its own, and a take-over replaces it.
func (c *credential) exists(ctx context.Context) (bool, error) {
	s := c.server
	switch c.kind {
	case searchv1alpha1.CredentialUser:
		user, err := s.realm.User(ctx, c.id)
		return user != nil, err
	case searchv1alpha1.CredentialAPIKey:
		keys, err := s.elastic.Keys(ctx, operator.BaseName(c.mark))
		return slices.ContainsFunc(keys, func(k security.Key) bool { return k.ID == c.id }), err
	case searchv1alpha1.CredentialServiceToken:
		account, name := c.token()
		names, err := s.elastic.Tokens(ctx, account)
		return slices.Contains(names, name), err
	default:
		found, err := s.realm.Role(ctx, c.id)
		return found != nil, err
	}
}

func (c *credential) delete(ctx context.Context) error {
	s := c.server
	switch c.kind {
	case searchv1alpha1.CredentialUser:
		return s.realm.DeleteUser(ctx, c.id)
	case searchv1alpha1.CredentialAPIKey:
		return s.elastic.InvalidateKey(ctx, c.id, s.oldKeys)
	case searchv1alpha1.CredentialServiceToken:
		account, name := c.token()
		return s.elastic.DeleteToken(ctx, account, name)
	default:
		return s.realm.DeleteRole(ctx, c.id)
	}
}

func (c *credential) token() (account, name string) {
	at := strings.LastIndex(c.id, "/")
	return c.id[:at], c.id[at+1:]
}

func (*credential) describe(context.Context, *draft) error {
	return errors.New("a search credential cannot be read back; apply the Association again under the name in its mark, which issues another and revokes this one")
}
