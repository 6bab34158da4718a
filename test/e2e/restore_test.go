//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"

	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
)

const (
	// inTeamD runs kubectl in the namespace of the stacks that are restored.
	inTeamD = "kubectl -n team-d "
	// oldStack is the composite whose resources Crossplane named.
	oldStack = "old"
)

// appStack returns the example's manifest for team-d, under another name. It ends within the spec.
func (s *stack) appStack(name string) string {
	return s.sh(`sed -e "s|name: shop|name: ` + name + `|" -e "s|team-c|team-d|" -e "s|image: .*|image: $REGISTRY/standin:e2e|" ` + examples + "appstack.yaml")
}

// awaitStacks waits until Crossplane has composed the latest spec of each stack, and all is Ready.
func (s *stack) awaitStacks() {
	s.await(inTeamD + `get appstacks -o jsonpath='{range .items[*]}{.metadata.generation} {.status.conditions[?(@.type=="Synced")].observedGeneration}{"\n"}{end}' | awk '$1 != $2 {exit 1}'`)
	s.sh(inTeamD + "wait appstacks --all --for condition=Ready --timeout 4m")
	s.sh(inTeamD + "wait appstacks,managed --all --for condition=Synced --timeout 1m")
}

// composed returns one field of each resource that the stacks composed.
func (s *stack) composed(field string) []string {
	out := s.sh(inTeamD + `get managed,deployments -o jsonpath='{range .items[*]}{.kind} {` + field + `}{"\n"}{end}'`)
	return strings.Split(out, "\n")
}

func (s *stack) upgradeTheComposition() {
	s.sh(`sed "s|package: .*|package: $REGISTRY/function-patch-and-transform:v0.0.1|" ` + examples + `function.yaml | kubectl apply -f -
		kubectl apply -f ` + examples + `definition.yaml -f test/e2e/testdata/generated-names.yaml
		kubectl wait --for condition=Healthy function.pkg --all --timeout 3m
		kubectl wait --for condition=Established xrd --all --timeout 1m
		kubectl create namespace team-d`)
	s.await("kubectl get appstacks")
	s.apply(s.appStack(oldStack))
	s.awaitStacks()
	state := func() []string {
		return slices.Concat(s.composed(".metadata.name"), s.composed(".metadata.uid"), s.externalObjects())
	}
	before := state()

	const revision = inTeamD + "get appstacks " + oldStack + " -o jsonpath='{.spec.crossplane.compositionRevisionRef.name}'"
	oldRevision := s.sh(revision)
	s.sh("kubectl apply -f " + examples + "composition.yaml")
	s.await(`[ "$(` + revision + `)" != '` + oldRevision + "' ]")
	s.awaitStacks()
	if diff := cmp.Diff(before, state()); diff != "" {
		s.Errorf("the new Composition changed (-before +after):\n%s", diff)
	}

	s.apply(s.oldStackWithItsNames())
	s.awaitStacks()
	if diff := cmp.Diff(before, state()); diff != "" {
		s.Errorf("recording the names changed (-before +after):\n%s", diff)
	}
}

// oldStackWithItsNames returns the old stack's manifest, with what the manual's command prints.
func (s *stack) oldStackWithItsNames() string {
	manual, err := os.ReadFile("../../docs/guides/compositions.md")
	s.must(err)
	command := regexp.MustCompile("(?m)^kubectl -n team-c get appstacks shop (.*)$").FindSubmatch(manual)
	if command == nil {
		s.Fatal("the manual has no command that prints a stack's names")
	}
	return s.sh("cat <<EOF\n" + s.appStack(oldStack) + "\nEOF\n" + inTeamD + "get appstacks " + oldStack + " " + string(command[1]))
}

func (s *stack) restoreFromGit() {
	// The longest names that Crossplane allows, which differ only at their end.
	stem := strings.Repeat("n", 62)
	git := strings.Join([]string{s.oldStackWithItsNames(), s.appStack(stem + "a"), s.appStack(stem + "b")}, "\n---\n")
	s.apply(git)
	s.awaitStacks()
	names := s.composed(".metadata.name")
	if len(names) != 15 {
		s.Fatalf("three stacks should have five resources each, but have %q", names)
	}
	before := s.externalObjects()
	lasting := s.lastingObjects()

	s.eraseTheStacks()
	if diff := cmp.Diff(before, s.externalObjects()); diff != "" {
		s.Fatalf("erasing the stacks changed the simulators (-before +after):\n%s", diff)
	}

	s.apply(git)
	s.awaitStacks()
	if diff := cmp.Diff(lasting, s.lastingObjects()); diff != "" {
		s.Fatalf("the restore changed the simulators (-before +after):\n%s", diff)
	}
	if diff := cmp.Diff(names, s.composed(".metadata.name")); diff != "" {
		s.Errorf("the restore changed the names (-before +after):\n%s", diff)
	}

	// The restored resources own all that the erased ones made.
	others := slices.DeleteFunc(before, func(name string) bool { return strings.Contains(name, "team-d") })
	s.sh("kubectl delete namespace team-d --timeout 4m")
	if diff := cmp.Diff(others, s.externalObjects()); diff != "" {
		s.Errorf("left in the simulators (-want +got):\n%s", diff)
	}
}

// lastingObjects returns what a restore may not change. That leaves out search users,
// whose passwords are lost with their Secrets.
func (s *stack) lastingObjects() []string {
	users := s.operators.Server("platform", "logs").Users()
	objects := slices.DeleteFunc(s.externalObjects(), func(name string) bool { return slices.Contains(users, name) })
	profiles := fmt.Sprint("profiles created: ", s.aws.Count(sim.Call{Op: "CreateFargateProfile"}))
	services := fmt.Sprint("instances and bindings created: ", s.serviceManager.Count(sim.Call{Op: "Create"}))
	return append(objects, profiles, services)
}

// eraseTheStacks leaves team-d as the loss of the cluster would. While a resource is
// paused, the provider does not delete its external object.
func (s *stack) eraseTheStacks() {
	s.sh(inTeamD + "annotate managed --all crossplane.io/paused=true")
	s.sh(inTeamD + `wait managed --all --for jsonpath='{.status.conditions[?(@.type=="Synced")].reason}'=ReconcilePaused --timeout 1m`)
	s.sh(inTeamD + "delete appstacks --all --timeout 2m")
	s.sh(inTeamD + "wait managed --all --for jsonpath='{.metadata.deletionTimestamp}' --timeout 2m")

	const left = inTeamD + "get managed,providerconfigusages.appstack.crossplane.io,deployments,secrets -o name"
	s.await(left + " | xargs -r " + inTeamD + `patch --type merge -p '{"metadata":{"finalizers":null}}'
		remaining=$(` + left + `)
		[ -z "$remaining" ]`)
}
