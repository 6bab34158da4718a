package awssim

import (
	"cmp"
	"encoding/json"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
)

const maxPage = 100

// A request is an authenticated call about a cluster that exists.
type request struct {
	*http.Request

	cluster *Cluster
	name    string
	arn     string
	body    input
}

type input struct {
	Name      string            `json:"fargateProfileName"`
	Role      string            `json:"podExecutionRoleArn"`
	Subnets   []string          `json:"subnets"`
	Selectors []Selector        `json:"selectors"`
	Tags      map[string]string `json:"tags"`
}

type output struct {
	Profile   *Profile          `json:"fargateProfile,omitempty"`
	Names     []string          `json:"fargateProfileNames,omitempty"`
	NextToken string            `json:"nextToken,omitempty"`
	Tags      map[string]string `json:"tags,omitempty"`
}

type operation func(request) (output, *refusal)

// routeEKS logs each call with the cluster as its scope and the profile as its name.
func (s *Server) routeEKS(mux *http.ServeMux) {
	const profiles = "/clusters/{cluster}/fargate-profiles"
	mux.HandleFunc("GET /clusters", s.listClusters)
	mux.HandleFunc("POST "+profiles, s.eks("CreateFargateProfile", create))
	mux.HandleFunc("GET "+profiles, s.eks("ListFargateProfiles", list))
	mux.HandleFunc("GET "+profiles+"/{name}", s.eks("DescribeFargateProfile", describe))
	mux.HandleFunc("DELETE "+profiles+"/{name}", s.eks("DeleteFargateProfile", remove))
	mux.HandleFunc("POST /tags/{arn}", s.eks("TagResource", tag))
	mux.HandleFunc("DELETE /tags/{arn}", s.eks("UntagResource", untag))
	mux.HandleFunc("GET /tags/{arn}", s.eks("ListTagsForResource", listTags))
}

func (s *Server) eks(op string, do operation) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body := readBody(r)
		req := request{Request: r, name: r.PathValue("name"), arn: r.PathValue("arn")}
		malformed := len(body) > 0 && json.Unmarshal(body, &req.body) != nil
		cluster := r.PathValue("cluster")
		if parts := strings.Split(req.arn, "/"); len(parts) == 4 {
			cluster, req.name = parts[1], parts[2]
		} else if req.name == "" {
			req.name = req.body.Name
		}

		s.Serve(w, r, sim.Call{Op: op, Scope: cluster, Name: req.name}, func(w http.ResponseWriter, r *http.Request) {
			s.mu.Lock()
			defer s.mu.Unlock()
			var (
				out     output
				refused *refusal
			)
			who, failure := s.authenticate(r, body, "eks")
			if failure == nil {
				req.cluster = s.clusters[clusterKey{who.account, who.region, cluster}]
			}
			switch {
			case failure != nil:
				refused = refuse(http.StatusForbidden, failure.eks, "%s", failure.message)
			case malformed:
				refused = invalid("The request body is not valid JSON.")
			case req.cluster == nil && req.arn != "":
				refused = untaggable()
			case req.cluster == nil:
				refused = refuse(http.StatusNotFound, "ResourceNotFoundException", "No cluster found for name: %s.", cluster)
			default:
				req.cluster.settle()
				out, refused = do(req)
			}
			if refused != nil {
				Error(refused.status, refused.code, refused.message)(w, r)
				return
			}
			writeJSON(w, http.StatusOK, out)
		})
	}
}

// listClusters gives one name a page, which EKS may do whatever maxResults says.
func (s *Server) listClusters(w http.ResponseWriter, r *http.Request) {
	body := readBody(r)
	after := r.URL.Query().Get("nextToken")
	s.Serve(w, r, sim.Call{Op: "ListClusters", Name: after}, func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		who, failure := s.authenticate(r, body, "eks")
		if failure != nil {
			Error(http.StatusForbidden, failure.eks, failure.message)(w, r)
			return
		}
		page := struct {
			Clusters  []string `json:"clusters"`
			NextToken string   `json:"nextToken,omitempty"`
		}{Clusters: []string{}}
		for key := range s.clusters {
			if key.account == who.account && key.region == who.region && key.name > after {
				page.Clusters = append(page.Clusters, key.name)
			}
		}
		slices.Sort(page.Clusters)
		if len(page.Clusters) > 1 {
			page.Clusters = page.Clusters[:1]
			page.NextToken = page.Clusters[0]
		}
		writeJSON(w, http.StatusOK, page)
	})
}

func create(r request) (output, *refusal) {
	c := r.cluster
	if refused := validateProfile(r.body, c); refused != nil {
		return output{}, refused
	}
	if _, taken := c.profiles[r.name]; taken {
		return output{}, inUse("A Fargate Profile already exists with this name in this cluster.")
	}
	if refused := c.busy("create", r.name); refused != nil {
		return output{}, refused
	}
	quota := cmp.Or(c.conditions.Quota, defaultQuota)
	if quota > 0 && len(c.profiles) >= quota {
		return output{}, refuse(http.StatusBadRequest, "ResourceLimitExceededException", "Cluster %s has reached its limit of Fargate profiles.", c.key.name)
	}
	p := (&Profile{Name: r.name, Role: r.body.Role, Subnets: r.body.Subnets, Selectors: r.body.Selectors, Tags: r.body.Tags}).clone()
	c.add(p, Creating)
	return output{Profile: c.described(p)}, nil
}

func describe(r request) (output, *refusal) {
	p, ok := r.cluster.profiles[r.name]
	if !ok {
		return output{}, noProfile(r.name)
	}
	return output{Profile: r.cluster.described(p)}, nil
}

func remove(r request) (output, *refusal) {
	c := r.cluster
	p, ok := c.profiles[r.name]
	if !ok {
		return output{}, noProfile(r.name)
	}
	if p.Status == Creating || p.Status == Deleting {
		return output{}, refuse(http.StatusBadRequest, "InvalidRequestException", "Fargate Profile is currently not in Active State.")
	}
	if refused := c.busy("Delete", r.name); refused != nil {
		return output{}, refused
	}
	c.enter(p, Deleting, time.Now())
	return output{Profile: c.described(p)}, nil
}

func list(r request) (output, *refusal) {
	size := maxPage
	if given := r.URL.Query().Get("maxResults"); given != "" {
		size, _ = strconv.Atoi(given)
		if size < 1 || size > maxPage {
			return output{}, invalid("maxResults must be between 1 and 100.")
		}
	}
	var out output
	for _, name := range slices.Sorted(maps.Keys(r.cluster.profiles)) {
		p := r.cluster.profiles[name]
		created := time.UnixMilli(int64(p.CreatedAt * 1000))
		hidden := time.Since(created) < r.cluster.conditions.ListLag || time.Now().Before(p.hiddenUntil)
		if name <= r.URL.Query().Get("nextToken") || hidden {
			continue
		}
		if len(out.Names) == size {
			out.NextToken = out.Names[size-1]
			break
		}
		out.Names = append(out.Names, name)
	}
	return out, nil
}

func tag(r request) (output, *refusal) {
	p, refused := r.tagged()
	if refused != nil {
		return output{}, refused
	}
	merged := maps.Clone(p.Tags)
	maps.Copy(merged, r.body.Tags)
	if problem := tagProblem(r.body.Tags, merged); problem != "" {
		return output{}, badRequest(problem)
	}
	p.Tags = merged
	return output{}, nil
}

func untag(r request) (output, *refusal) {
	p, refused := r.tagged()
	if refused != nil {
		return output{}, refused
	}
	keys := r.URL.Query()["tagKeys"]
	if len(keys) < 1 || len(keys) > maxTags {
		return output{}, badRequest("tagKeys must hold 1 to 50 keys.")
	}
	if slices.ContainsFunc(keys, reserved) {
		return output{}, badRequest("System tags cannot be removed.")
	}
	maps.DeleteFunc(p.Tags, func(key, _ string) bool { return slices.Contains(keys, key) })
	return output{}, nil
}

func listTags(r request) (output, *refusal) {
	p, refused := r.tagged()
	if refused != nil {
		return output{}, refused
	}
	return output{Tags: p.Tags}, nil
}

func (r request) tagged() (*Profile, *refusal) {
	if p, ok := r.cluster.profiles[r.name]; ok && p.ARN == r.arn {
		return p, nil
	}
	return nil, untaggable()
}

// busy refuses a change while the cluster is making another.
func (c *Cluster) busy(verb, name string) *refusal {
	const prefix = "Cannot %s Fargate Profile %s because cluster %s currently has "
	if c.conditions.Updating {
		return inUse(prefix+"an update in progress", verb, name, c.key.name)
	}
	for _, p := range c.profiles {
		if p.Status == Creating || p.Status == Deleting {
			return inUse(prefix+"Fargate profile %s in status %s", verb, name, c.key.name, p.Name, p.Status)
		}
	}
	return nil
}

// described returns a profile as Describe gives it, with its lists in no fixed order.
func (c *Cluster) described(p *Profile) *Profile {
	out := p.clone()
	shuffle(out.Subnets)
	shuffle(out.Selectors)
	if p.Status == Deleting && time.Since(p.since) < c.conditions.DeleteLag {
		out.Status = Active
	}
	return out
}

func shuffle[T any](items []T) {
	rand.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
}

func noProfile(name string) *refusal {
	return refuse(http.StatusNotFound, "ResourceNotFoundException", "No Fargate Profile found with name: %s.", name)
}

func untaggable() *refusal {
	return refuse(http.StatusNotFound, "NotFoundException", "The resource was not found.")
}

func inUse(format string, args ...any) *refusal {
	return refuse(http.StatusConflict, "ResourceInUseException", format, args...)
}

func badRequest(message string) *refusal {
	return refuse(http.StatusBadRequest, "BadRequestException", "%s", message)
}
