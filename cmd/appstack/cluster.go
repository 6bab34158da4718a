package main

import (
	"reflect"
	"strings"
	"time"

	"github.com/alecthomas/kong"
	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/providerappstack/provider-appstack/internal/cli/live"
)

const requestTimeout = time.Minute

// clusterFlags choose a cluster, a user and a namespace, as kubectl's do.
type clusterFlags struct {
	Kubeconfig string   `placeholder:"FILE" group:"Cluster" help:"The kubeconfig file. By default it is the one in KUBECONFIG, or ~/.kube/config."`
	Context    string   `placeholder:"NAME" group:"Cluster" help:"The kubeconfig context to use."`
	Namespace  string   `short:"n" placeholder:"NAME" group:"Cluster" help:"The namespace. By default it is the namespace of the context."`
	As         string   `placeholder:"USER" group:"Cluster" help:"Impersonate this user."`
	AsGroup    []string `sep:"none" placeholder:"GROUP" group:"Cluster" help:"Impersonate this group. You can repeat the flag."`
}

// connect returns a cluster that has the provider's kinds, and the namespace to work in.
func (f *clusterFlags) connect() (*live.Cluster, string, error) {
	config, namespace, err := f.load()
	if err != nil {
		return nil, "", err
	}
	cluster, err := live.Connect(config)
	if err != nil {
		return nil, "", err
	}
	return cluster, namespace, cluster.CheckInstalled()
}

func (f *clusterFlags) load() (*rest.Config, string, error) {
	if err := checkNamespace(f.Namespace); err != nil {
		return nil, "", err
	}
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = f.Kubeconfig
	kubeconfig := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{
		CurrentContext: f.Context,
		Context:        clientcmdapi.Context{Namespace: f.Namespace},
		AuthInfo:       clientcmdapi.AuthInfo{Impersonate: f.As, ImpersonateGroups: f.AsGroup},
	})
	config, err := kubeconfig.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, "", errors.New("there is no kubeconfig; give --kubeconfig, or set KUBECONFIG")
	}
	if err != nil {
		return nil, "", errors.Wrap(err, "cannot use the kubeconfig")
	}
	config.Timeout = requestTimeout
	config.WarningHandler = rest.NoWarnings{}
	// Each command bounds how many requests it has in flight, so it needs no rate limit.
	config.QPS = -1
	namespace, _, err := kubeconfig.Namespace()
	return config, namespace, errors.Wrap(err, "cannot use the kubeconfig")
}

// kubectlFlags point a printed command at the cluster that was read, because the current
// context may have resources of the same names. They begin with a space.
func (f *clusterFlags) kubectlFlags() string {
	var flags string
	if f.Kubeconfig != "" {
		flags += " --kubeconfig " + shellWord(f.Kubeconfig)
	}
	if f.Context != "" {
		flags += " --context " + shellWord(f.Context)
	}
	return flags
}

func shellWord(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

func checkNamespace(name string) error {
	if name != "" && len(validation.IsDNS1123Label(name)) > 0 {
		return errors.New("--namespace: a namespace's name has up to 63 small letters, digits and dashes")
	}
	return nil
}

// selectionFlags choose among a cluster's resources.
type selectionFlags struct {
	AllNamespaces bool   `short:"A" group:"Cluster" help:"Look in all namespaces."`
	Selector      string `short:"l" placeholder:"LABELS" group:"Cluster" help:"Select only the resources that match this label selector, such as team=shop."`
}

// selection returns the namespace to list, which is empty for all, and the selector.
func (f *selectionFlags) selection(namespace string) (string, labels.Selector, error) {
	if f.AllNamespaces {
		namespace = ""
	}
	selector, err := labels.Parse(f.Selector)
	return namespace, selector, errors.Wrap(err, "--selector takes labels such as team=shop,tier!=web")
}

// checkNoneEmpty refuses a flag with no value. A script's variable that is not set must not widen a selection, or move it.
func checkNoneEmpty(parsed *kong.Context) error {
	for _, given := range parsed.Path {
		if given.Flag == nil || given.Flag.Name == "reason" {
			continue
		}
		value := given.Flag.Target
		emptyText := value.Kind() == reflect.String && strings.TrimSpace(value.String()) == ""
		emptyList := value.Kind() == reflect.Slice && value.Len() == 0
		if emptyText || emptyList {
			return errors.Errorf("--%s is empty; give it a value, or leave it out", given.Flag.Name)
		}
	}
	return nil
}
