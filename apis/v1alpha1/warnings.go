package v1alpha1

// Warnings are messages in a status. It holds them by pointer, so that it can be compared with ==.
// +listType=atomic
type Warnings []string

// NewWarnings returns nil if there are none.
func NewWarnings(lines []string) *Warnings {
	if len(lines) == 0 {
		return nil
	}
	return new(Warnings(lines))
}

// Lines returns the messages. The receiver may be nil.
func (w *Warnings) Lines() []string {
	if w == nil {
		return nil
	}
	return *w
}
