package bounded

import "reflect"

// A mergeFunction is sprout's merge or mergeOverwrite.
type mergeFunction = func(into map[string]any, sources ...map[string]any) (any, error)

// checkedMerge checks each source before it is merged. If dicts are shared, a merge can depend on
// a map's random order, or make a cycle and follow it forever.
func checkedMerge(b *budget, merge mergeFunction) mergeFunction {
	return func(into map[string]any, sources ...map[string]any) (any, error) {
		for _, source := range sources {
			visits := mergeVisits{written: map[uintptr]bool{}, read: map[uintptr]bool{}}
			if visits.overlap(reflect.ValueOf(into), reflect.ValueOf(source)) {
				return nil, safeError("the merge would change a dict that it also uses in another place, so its result would be left to chance; pass its arguments through deepCopy")
			}
			merged, err := merge(into, source)
			if err != nil {
				return nil, err
			}
			into, _ = merged.(map[string]any)
			// This finds a cycle before the next source can follow it.
			if _, err := b.value(into); err != nil {
				return nil, err
			}
		}
		return into, nil
	}
}

// mergeVisits are the maps that a merge descends into, by their addresses.
type mergeVisits struct{ written, read map[uintptr]bool }

// overlap reports whether a map would be written twice, or both written and read.
func (v mergeVisits) overlap(into, source reflect.Value) bool {
	if !hasMap(into) || !hasMap(source) {
		return false
	}
	to := into.Pointer()
	from := source.Pointer()
	if v.written[to] || v.read[to] || v.written[from] {
		return true
	}
	v.written[to] = true
	v.read[from] = true
	for key, value := range source.Seq2() {
		if v.overlap(unwrap(into.MapIndex(key)), unwrap(value)) {
			return true
		}
	}
	return false
}

func hasMap(v reflect.Value) bool { return v.Kind() == reflect.Map && !v.IsNil() }

func unwrap(v reflect.Value) reflect.Value {
	if v.Kind() == reflect.Interface {
		return v.Elem()
	}
	return v
}
