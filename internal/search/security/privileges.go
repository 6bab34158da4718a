package security

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

const privilegesPath = "/_security/user/_privileges"

// verdicts say for each privilege whether a login has it.
type verdicts map[string]bool

type privilegeTest struct {
	All          *bool                          `json:"has_all_requested"`
	Cluster      verdicts                       `json:"cluster"`
	Indices      map[string]verdicts            `json:"index"`
	Applications map[string]map[string]verdicts `json:"application"`
}

func (t privilegeTest) fromEngine() bool { return t.All != nil }

// denies reports whether the server has said no. It may spell a privilege in another way, and so say nothing.
func (v verdicts) denies(privilege string) bool {
	has, answered := v[privilege]
	return answered && !has
}

// A Gap is what a login lacks of the rights that it was tested for. The zero value is nothing.
type Gap struct {
	Rights []string
	// Whole says that it has none of the rights on indices and applications, or without those, none at all.
	Whole bool
}

// Lacking tests the client's login for some rights. It finds no gap if the server refuses the test.
func (e Elastic) Lacking(ctx context.Context, rights Rights) (Gap, error) {
	// The server cannot test an application with a wildcard.
	rights.Applications = slices.DeleteFunc(slices.Clone(rights.Applications), func(a ApplicationRights) bool { return strings.Contains(a.Application, "*") })
	if len(rights.each()) == 0 {
		return Gap{}, nil
	}
	test, err := call[privilegeTest](ctx, e.Client, request{what: "test the rights", method: http.MethodPost, path: "/_security/user/_has_privileges", body: encode(struct {
		Cluster      []string            `json:"cluster,omitempty"`
		Indices      []IndexRights       `json:"index,omitempty"`
		Applications []ApplicationRights `json:"application,omitempty"`
	}(rights))})
	switch {
	case IsUnsupported(err):
		return Gap{}, nil
	case err != nil:
		return Gap{}, err
	}

	gap := Gap{Whole: true}
	onlyOnCluster := len(rights.Indices)+len(rights.Applications) == 0
	for _, r := range rights.each() {
		answers := test.Cluster
		if r.application != "" {
			answers = test.Applications[r.application][r.on]
		} else if r.on != "" {
			answers = test.Indices[r.on]
		}
		if answers.denies(r.privilege) {
			gap.Rights = append(gap.Rights, r.String())
		} else if r.on != "" || onlyOnCluster {
			gap.Whole = false
		}
	}
	return gap, nil
}

// A right is one privilege: on the cluster, on a pattern of indices, or on a resource of an application.
type right struct{ privilege, on, application string }

func (r right) String() string {
	if r.on == "" {
		return r.privilege + " on the cluster"
	}
	return fmt.Sprintf("%s on %q", r.privilege, r.on)
}

func (r Rights) each() []right {
	var all []right
	add := func(privileges, objects []string, application string) {
		for _, on := range objects {
			for _, privilege := range privileges {
				all = append(all, right{privilege: privilege, on: on, application: application})
			}
		}
	}
	add(r.Cluster, []string{""}, "")
	for _, i := range r.Indices {
		add(i.Privileges, i.Patterns, "")
	}
	for _, a := range r.Applications {
		add(a.Privileges, a.Resources, a.Application)
	}
	return all
}

// effectiveRights are those of all of a user's roles together.
type effectiveRights struct {
	Rights

	RunAs []string `json:"run_as"`
}

func (e effectiveRights) fromEngine() bool { return e.Cluster != nil }

// UnknownRoles implements Realm. The API does not show the roles of roles.yml. So those that it
// lacks count as unknown only if the user has no right that the others do not explain.
func (e Elastic) UnknownRoles(ctx context.Context, login Login, names []string) ([]string, error) {
	shown, notShown, err := readRoles(ctx, e, names)
	if err != nil || len(notShown) == 0 {
		return nil, err
	}
	hasMore, err := e.testOrReuse(ctx, privilegesPath, login, func(ctx context.Context) (bool, error) { return e.As(login).hasMoreThan(ctx, shown) })
	if hasMore {
		return nil, nil
	}
	return notShown, err
}

// hasMoreThan reports whether the client's login has a right that none of some roles gives.
func (e Elastic) hasMoreThan(ctx context.Context, roles []Role) (bool, error) {
	effective, err := call[effectiveRights](ctx, e.Client, request{what: "read the user's rights", method: http.MethodGet, path: privilegesPath})
	if effective == nil {
		return false, err
	}
	explained := sets.New[right]()
	for _, role := range roles {
		explained.Insert(role.each()...)
	}
	return !explained.HasAll(effective.each()...) || len(effective.RunAs) > 0, nil
}

// UnknownRoles implements Realm.
func (o OpenSearch) UnknownRoles(ctx context.Context, _ Login, names []string) ([]string, error) {
	_, notShown, err := readRoles(ctx, o, names)
	return notShown, err
}

// readRoles returns the roles that the API shows, and the names of the others.
func readRoles(ctx context.Context, realm Realm, names []string) (shown []Role, notShown []string, err error) {
	for _, name := range names {
		var role *Role
		// Elasticsearch would take a name with a comma for a list.
		if _, elastic := realm.(Elastic); !elastic || !strings.Contains(name, ",") {
			role, err = realm.Role(ctx, name)
		}
		switch {
		case err != nil:
			return nil, nil, err
		case role == nil:
			notShown = append(notShown, name)
		default:
			shown = append(shown, *role)
		}
	}
	return shown, notShown, nil
}
