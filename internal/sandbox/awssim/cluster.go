package awssim

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/uuid"
)

// The statuses of a profile. Gone appears only in a cluster's history, when a profile is removed.
const (
	Creating     = "CREATING"
	Active       = "ACTIVE"
	Deleting     = "DELETING"
	CreateFailed = "CREATE_FAILED"
	DeleteFailed = "DELETE_FAILED"
	Gone         = "GONE"
)

const defaultQuota = 10

// A Profile is a Fargate profile in EKS's wire format.
type Profile struct {
	Name      string            `json:"fargateProfileName"`
	ARN       string            `json:"fargateProfileArn"`
	Cluster   string            `json:"clusterName"`
	CreatedAt float64           `json:"createdAt"`
	Role      string            `json:"podExecutionRoleArn"`
	Subnets   []string          `json:"subnets"`
	Selectors []Selector        `json:"selectors"`
	Status    string            `json:"status"`
	Tags      map[string]string `json:"tags"`
	Health    *Health           `json:"health,omitempty"`

	since time.Time
	// hiddenUntil is when lists show it again.
	hiddenUntil time.Time
}

// A Selector matches pods.
type Selector struct {
	Namespace string            `json:"namespace"`
	Labels    map[string]string `json:"labels,omitempty"`
}

// Health holds a profile's issues.
type Health struct {
	Issues []Issue `json:"issues"`
}

// An Issue is a problem with a profile.
type Issue struct {
	Code        string   `json:"code"`
	Message     string   `json:"message"`
	ResourceIDs []string `json:"resourceIds"`
}

// A Change records when a profile entered a status.
type Change struct {
	Profile string
	Status  string
	At      time.Time
}

// Conditions are how a cluster behaves. They may be changed at any time.
type Conditions struct {
	PrivateSubnets []string
	PublicSubnets  []string
	// Quota is the most profiles; 0 stands for EKS's default.
	Quota int
	// OperationTime is how long a profile stays CREATING or DELETING.
	OperationTime time.Duration
	// Frozen keeps operations from ending.
	Frozen bool
	// Updating makes the cluster refuse to create or delete profiles.
	Updating bool
	// Failure makes the operations that end now fail with this issue.
	Failure *Issue
	// DeleteLag is how long a DELETING profile is still described as ACTIVE.
	DeleteLag time.Duration
	// ListLag is how long a new profile is missing from lists.
	ListLag time.Duration
}

type clusterKey struct{ account, region, name string }

// A Cluster is an EKS cluster. Its methods act as someone with the console would.
type Cluster struct {
	server     *Server
	key        clusterKey
	conditions Conditions
	profiles   map[string]*Profile
	history    []Change
}

// AddCluster creates an ACTIVE cluster.
func (s *Server) AddCluster(account, region, name string, conditions Conditions) *Cluster {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := &Cluster{server: s, key: clusterKey{account, region, name}, conditions: conditions, profiles: map[string]*Profile{}}
	s.clusters[c.key] = c
	return c
}

// Name returns the cluster's name.
func (c *Cluster) Name() string { return c.key.name }

func (c *Cluster) lock() (unlock func()) {
	c.server.mu.Lock()
	c.settle()
	return c.server.mu.Unlock
}

// Set changes the cluster's conditions.
func (c *Cluster) Set(change func(*Conditions)) {
	defer c.lock()()
	change(&c.conditions)
}

// Destroy deletes the cluster with all its profiles.
func (c *Cluster) Destroy() {
	defer c.lock()()
	clear(c.profiles)
	delete(c.server.clusters, c.key)
}

// Seed adds a profile without validation, as ACTIVE unless it says otherwise.
func (c *Cluster) Seed(p Profile) {
	defer c.lock()()
	c.add(p.clone(), cmp.Or(p.Status, Active))
}

// Edit changes a profile in place, and reports whether it exists.
func (c *Cluster) Edit(name string, edit func(*Profile)) bool {
	defer c.lock()()
	p, ok := c.profiles[name]
	if ok {
		edit(p)
	}
	return ok
}

// Hide leaves a profile out of lists for d. It can still be described.
func (c *Cluster) Hide(name string, d time.Duration) {
	c.Edit(name, func(p *Profile) { p.hiddenUntil = time.Now().Add(d) })
}

// Remove makes a profile vanish.
func (c *Cluster) Remove(name string) {
	defer c.lock()()
	if p, ok := c.profiles[name]; ok {
		c.enter(p, Gone, time.Now())
	}
}

// Profiles returns copies of the profiles, in the order of their names.
func (c *Cluster) Profiles() []Profile {
	defer c.lock()()
	var all []Profile
	for _, name := range slices.Sorted(maps.Keys(c.profiles)) {
		all = append(all, *c.profiles[name].clone())
	}
	return all
}

// History returns every change of status so far.
func (c *Cluster) History() []Change {
	defer c.lock()()
	return slices.Clone(c.history)
}

func (p *Profile) clone() *Profile {
	c := *p
	c.Subnets, c.Selectors, c.Tags = slices.Clone(p.Subnets), slices.Clone(p.Selectors), map[string]string{}
	maps.Copy(c.Tags, p.Tags)
	return &c
}

func (c *Cluster) add(p *Profile, status string) {
	now := time.Now()
	p.Cluster, p.CreatedAt = c.key.name, float64(now.UnixMilli())/1000
	p.ARN = fmt.Sprintf("arn:%s:eks:%s:%s:fargateprofile/%s/%s/%s", partition(c.key.region), c.key.region, c.key.account, c.key.name, p.Name, uuid.NewUUID())
	if len(p.Subnets) == 0 {
		p.Subnets = slices.Clone(c.conditions.PrivateSubnets)
	}
	c.profiles[p.Name] = p
	c.enter(p, status, now)
}

func partition(region string) string {
	switch {
	case strings.HasPrefix(region, "cn-"):
		return "aws-cn"
	case strings.HasPrefix(region, "us-gov-"):
		return "aws-us-gov"
	default:
		return "aws"
	}
}

func (c *Cluster) enter(p *Profile, status string, at time.Time) {
	p.Status, p.since = status, at
	c.history = append(c.history, Change{Profile: p.Name, Status: status, At: at})
	if status == Gone {
		delete(c.profiles, p.Name)
	}
}

// settle ends the operations that are due.
func (c *Cluster) settle() {
	if c.conditions.Frozen {
		return
	}
	for _, p := range c.profiles {
		due := p.since.Add(c.conditions.OperationTime)
		inProgress := p.Status == Creating || p.Status == Deleting
		if !inProgress || time.Now().Before(due) {
			continue
		}
		next := map[string]string{Creating: Active, Deleting: Gone}
		if failure := c.conditions.Failure; failure != nil {
			next = map[string]string{Creating: CreateFailed, Deleting: DeleteFailed}
			p.Health = &Health{Issues: []Issue{*failure}}
		}
		c.enter(p, next[p.Status], due)
	}
}
