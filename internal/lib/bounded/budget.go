package bounded

import (
	"cmp"
	"reflect"
	"time"
)

const (
	maxSteps = 100_000
	// maxWork is the size of all values that functions take and give, in bytes.
	maxWork = 32 << 20
	// maxTime is a backstop for what is not charged, such as comparing long strings. It is
	// CPU time, so that a busy or throttled machine refuses nothing.
	maxTime = 2 * time.Second
	// itemSize is the charge for each item of a list or a map.
	itemSize = 32
)

// A limitError completes the sentence "the template ...".
type limitError string

func (e limitError) Error() string { return string(e) }

// A shownError holds no data, so users may see it.
type shownError string

func (e shownError) Error() string { return string(e) }

type budget struct {
	steps, depth int
	work         float64

	// clock is dear to read, so that waits until it could have passed the deadline.
	clock    func() time.Duration
	deadline time.Duration
	soonest  time.Time
}

func (b *budget) reset() {
	*b = budget{clock: b.clock, deadline: b.clock() + maxTime, soonest: time.Now().Add(maxTime)}
}

func (b *budget) step() (string, error) {
	if b.steps++; b.steps > maxSteps {
		return "", limitError("takes more than the limit of 100,000 steps")
	}
	return "", b.onTime()
}

func (b *budget) enter() (string, error) {
	if b.depth++; b.depth > maxNesting {
		return "", limitError("calls itself deeper than the limit of 100")
	}
	return b.step()
}

func (b *budget) leave() string {
	b.depth--
	return ""
}

// value charges a result, and passes it on.
func (b *budget) value(v any) (any, error) {
	return v, cmp.Or(b.onTime(), b.chargeValue(reflect.ValueOf(v), 0))
}

// call charges a call and its arguments, and returns their size.
func (b *budget) call(name string, args []reflect.Value) (float64, error) {
	if _, err := b.step(); err != nil {
		return 0, err
	}
	before := b.work
	for _, arg := range args {
		if err := b.chargeValue(arg, 0); err != nil {
			return 0, err
		}
	}
	return b.work - before, refusal(name, args)
}

// result charges what a function has built.
func (b *budget) result(name string, v reflect.Value) error {
	if !builds(name) {
		return nil
	}
	return b.chargeValue(v, 0)
}

func (b *budget) onTime() error {
	if time.Until(b.soonest) > 0 {
		return nil
	}
	left := b.deadline - b.clock()
	if left <= 0 {
		return limitError("takes more than the limit of 2 seconds of CPU time")
	}
	b.soonest = time.Now().Add(left)
	return nil
}

// charge takes a float, so that a product of sizes cannot overflow.
func (b *budget) charge(work float64) error {
	if b.work += max(work, 0); b.work > maxWork {
		return limitError("works on more than the limit of 32 MiB of values")
	}
	return nil
}

func (b *budget) chargeValue(v reflect.Value, depth int) error {
	if depth > maxNesting {
		return limitError("builds a value nested deeper than the limit of 100")
	}
	var err error
	switch v.Kind() {
	case reflect.Interface:
		return b.chargeValue(v.Elem(), depth)
	case reflect.String:
		return b.charge(float64(v.Len()))
	case reflect.Slice:
		err = b.charge(float64(v.Len() * itemSize))
		for i := 0; err == nil && i < v.Len(); i++ {
			err = b.chargeValue(v.Index(i), depth+1)
		}
	case reflect.Map:
		for entries := v.MapRange(); err == nil && entries.Next(); {
			if err = b.charge(float64(entries.Key().Len() + itemSize)); err == nil {
				err = b.chargeValue(entries.Value(), depth+1)
			}
		}
	default:
	}
	return err
}
