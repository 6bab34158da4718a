package importer

import "testing"

// A search from the first number each time would make an import of many like names quadratic.
func TestFreeNameDoesNotTryEveryTakenName(t *testing.T) {
	r := &run{taken: map[string]*output{}, suffixes: map[string]int{}}
	addMesh := func() { r.add(&output{name: r.freeName(output{name: "mesh"})}) }
	const taken = 1000
	for range taken {
		addMesh()
	}
	if last := r.outputs[taken-1].name; last != "mesh-1000" {
		t.Errorf("want the name mesh-1000, got %s", last)
	}
	// Each name that is tried takes an allocation.
	if allocations := testing.AllocsPerRun(1, addMesh); allocations > taken/10 {
		t.Errorf("one more name takes %.0f allocations", allocations)
	}
}
