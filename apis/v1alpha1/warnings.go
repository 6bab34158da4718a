package v1alpha1

// +listType=atomic

// Warnings are messages in a status. A status holds them by pointer, so that it stays comparable.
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
