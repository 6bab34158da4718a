package searchsim

import (
	"cmp"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

const minPassword = 6

var elasticName = regexp.MustCompile(`^[!-~]([ -~]{0,505}[!-~])?$`)

func checkName(kind, name string) *reply {
	if !elasticName.MatchString(name) {
		return new(invalid("%s names must be 1 to 507 printable ASCII characters, with no leading or trailing whitespace", kind))
	}
	return nil
}

type userView struct {
	Username string   `json:"username"`
	Roles    []string `json:"roles"`
	FullName *string  `json:"full_name"`
	Email    *string  `json:"email"`
	Metadata metadata `json:"metadata"`
	Enabled  bool     `json:"enabled"`
}

func (u *user) view(name string) userView {
	return userView{name, list(u.roles), u.fullName, u.email, u.metadata, !u.disabled}
}

// lookUp answers a GET, whose name is a list.
func lookUp[T, V any](all map[string]*T, names string, view func(*T, string) V) reply {
	if names == "" {
		names = strings.Join(slices.Collect(maps.Keys(all)), ",")
	}
	views := map[string]V{}
	for name := range strings.SplitSeq(names, ",") {
		if item := all[name]; item != nil {
			views[name] = view(item, name)
		}
	}
	if len(views) == 0 {
		return respond(http.StatusNotFound, views)
	}
	return ok(views)
}

func (s *Server) getUser(r request) reply { return lookUp(s.users, r.name, (*user).view) }

type passwordChange struct {
	Password *string `json:"password"`
	Hash     *string `json:"password_hash"`
}

func (p passwordChange) apply(u *user, required bool) *reply {
	switch {
	case p.Password != nil && p.Hash != nil:
		return new(invalid("only one of [password, password_hash] can be provided"))
	case p.Password != nil && len([]rune(*p.Password)) < minPassword:
		return new(invalid("passwords must be at least [%d] characters long", minPassword))
	case p.Password != nil:
		u.password = *p.Password
	case p.Hash != nil && !strings.HasPrefix(*p.Hash, "$2"):
		return new(illegal("The provided password hash is not a hash or it could not be resolved to a supported hash algorithm"))
	case p.Hash != nil:
		u.password = ""
	case required:
		return new(invalid("password must be specified unless you are updating an existing user"))
	}
	return nil
}

func (s *Server) putUser(r request) reply {
	body, err := decode[struct {
		passwordChange

		Username string   `json:"username"`
		Roles    []string `json:"roles"`
		FullName *string  `json:"full_name"`
		Email    *string  `json:"email"`
		Metadata metadata `json:"metadata"`
		Enabled  *bool    `json:"enabled"`
	}](r.body)
	old := s.users[r.name]
	switch {
	case err != nil:
		return unparsable(err)
	case body.Username != "" && body.Username != r.name:
		return illegal("[username] in source does not match the username provided [%s]", r.name)
	case body.Roles == nil:
		return invalid("roles are missing")
	case old != nil && old.origin == builtIn:
		return invalid("user [%s] is reserved and only the password can be changed", r.name)
	}
	u := &user{roles: body.Roles, fullName: body.FullName, email: body.Email, metadata: body.Metadata, disabled: body.Enabled != nil && !*body.Enabled}
	if old != nil {
		u.origin, u.password = old.origin, old.password
	}
	if problem := cmp.Or(checkName("User", r.name), body.Metadata.check(), body.apply(u, old == nil)); problem != nil {
		return *problem
	}
	s.users[r.name] = u
	return ok(map[string]bool{"created": old == nil})
}

func (s *Server) changePassword(r request) reply {
	const action = security + "user/change_password"
	u := s.users[r.name]
	if own := u != nil && r.caller.user == u; !own && !s.allows(r.caller, action, "") {
		return s.forbidden(r, action)
	}
	body, err := decode[passwordChange](r.body)
	switch {
	case err != nil:
		return unparsable(err)
	case u == nil:
		return invalid("user must exist in order to change password")
	}
	if problem := body.apply(u, true); problem != nil {
		return *problem
	}
	return ok(struct{}{})
}

func (s *Server) deleteUser(r request) reply {
	u := s.users[r.name]
	if u != nil && u.origin == builtIn {
		return illegal("user [%s] is reserved and cannot be deleted", r.name)
	}
	delete(s.users, r.name)
	return found(u != nil)
}
