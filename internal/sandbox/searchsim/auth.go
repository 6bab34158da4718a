package searchsim

import (
	"encoding/base64"
	"net/http"
	"slices"
	"strings"
)

// tokenMagic starts the value of every service token.
const tokenMagic = "\x00\x01\x00\x01"

type caller struct {
	name, realm string
	roleNames   []string
	// rights has one or more layers of roles, and a role in each must allow an action.
	// That is how a key is limited to its creator's rights.
	rights [][]*role

	user  *user
	key   *apiKey
	token string
}

// authenticate returns nil if the request has no valid credential.
func (s *Server) authenticate(r *http.Request) *caller {
	scheme, value, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	decoded, _ := base64.RawStdEncoding.DecodeString(strings.TrimRight(value, "="))
	name, secret, _ := strings.Cut(string(decoded), ":")
	scheme = strings.ToLower(scheme)
	switch {
	case s.flavor == Unsecured:
		return &caller{}
	case s.flavor == OpenShift:
		return byCertificate(r)
	case secret == "":
		return nil
	case scheme == "basic" && s.flavor != Serverless:
		return s.byPassword(name, secret)
	case scheme == "apikey" && s.isElastic():
		return s.byKey(name, secret)
	case scheme == "bearer" && s.isElastic():
		return s.byToken(name, secret)
	}
	return nil
}

func (s *Server) byPassword(name, password string) *caller {
	u := s.users[name]
	if u == nil || u.disabled || u.password != password {
		return nil
	}
	c := &caller{name: name, realm: "default_native", user: u, roleNames: list(u.roles)}
	if u.origin == builtIn {
		c.realm = "reserved"
	}
	for role, m := range s.mappings {
		if m.covers(name, u.backendRoles) && !slices.Contains(c.roleNames, role) {
			c.roleNames = append(c.roleNames, role)
		}
	}
	var roles []*role
	for _, name := range c.roleNames {
		if r := s.roles[name]; r != nil {
			roles = append(roles, r)
		}
	}
	c.rights = [][]*role{roles}
	return c
}

func (s *Server) byKey(id, secret string) *caller {
	key := s.keys[id]
	if id == s.adminKey.ID {
		key = s.adminKey
	}
	if key == nil || !key.live() || key.secret != secret {
		return nil
	}
	c := &caller{name: key.Username, realm: key.Realm, key: key, rights: slices.Clone(key.limitedBy)}
	if len(key.Descriptors) > 0 {
		var own []*role
		for _, descriptor := range key.Descriptors {
			own = append(own, &role{elastic: descriptor})
		}
		c.rights = append(c.rights, own)
	}
	return c
}

func (s *Server) byToken(name, secret string) *caller {
	name, isToken := strings.CutPrefix(name, tokenMagic)
	if !isToken || s.tokens[name] != secret {
		return nil
	}
	cut := strings.LastIndex(name, "/")
	return &caller{name: name[:cut], realm: "_service_account", token: name[cut+1:], rights: [][]*role{{s.account(name[:cut])}}}
}

// byCertificate applies the mapping that is fixed in OpenShift's image.
func byCertificate(r *http.Request) *caller {
	if r.TLS == nil || len(r.TLS.VerifiedChains) == 0 {
		return nil
	}
	cn := r.TLS.VerifiedChains[0][0].Subject.CommonName
	rights := newRole(builtIn, []string{"monitor"}, nil)
	switch cn {
	case "user.jaeger":
		rights = newRole(builtIn, []string{"monitor"}, []string{"jaeger-*"}, "all")
	case "system.logging.curator":
		rights = newRole(builtIn, []string{"monitor"}, []string{"*"}, "read", "manage")
	case "system.admin":
		rights = newRole(builtIn, []string{"all"}, []string{"*"}, "all")
	}
	return &caller{name: cn, rights: [][]*role{{rights}}}
}

func (s *Server) unauthorized(r request) reply {
	if !s.isElastic() {
		return reply{http.StatusUnauthorized, []byte("Unauthorized"), true}
	}
	reason := "unable to authenticate with provided credentials"
	if name, _, basic := r.BasicAuth(); basic {
		reason = "unable to authenticate user [" + name + "]"
	} else if r.Header.Get("Authorization") == "" {
		reason = "missing authentication credentials"
	}
	return refuse(http.StatusUnauthorized, "security_exception", "%s for REST request [%s]", reason, r.URL.RequestURI())
}

func (s *Server) forbidden(r request, action string) reply {
	format := "no permissions for [%s] and User [name=%s]"
	if s.isElastic() {
		format = "action [%s] is unauthorized for user [%s]"
	}
	return refuse(http.StatusForbidden, "security_exception", format, action, r.caller.name)
}
