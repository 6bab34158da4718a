package install

import "slices"

// Repairs returns the part of a Decision that only restores what was there. It is for a mesh whose
// spec is refused, and whose Decision is for the last spec that was not.
func (d Decision) Repairs() Decision {
	repairs := Decision{Exists: d.Exists}
	if d.Action != Update {
		return repairs
	}
	repairs.Drift = d.Drift
	repairs.Writes = slices.DeleteFunc(slices.Clone(d.Writes), func(w *Write) bool { return !w.Repair })
	// The inventory records the whole step, so it is true only if none of that is left out.
	if len(repairs.Writes) == len(d.Writes) && len(d.AdoptedReleases) == 0 {
		repairs.Inventory = d.Inventory
	}
	if !repairs.Empty() {
		repairs.Action = Update
	}
	return repairs
}
