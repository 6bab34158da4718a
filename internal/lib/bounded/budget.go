package bounded

import (
	"reflect"
	"time"
)

const (
	maxSteps = 100_000
	// maxWork limits the total size of all arguments and results of functions, in bytes.
	maxWork = 32 << 20
	// maxTime limits the work that is not charged, such as comparing long strings. It is CPU
	// time, so that a busy or throttled machine does not cause a refusal.
	maxTime = 2 * time.Second
	// itemSize is the charge for each item of a list or a map.
	itemSize = 32
)

// A limitError completes the sentence "the template ...".
type limitError string

func (e limitError) Error() string { return string(e) }

// A safeError quotes none of the template's data, so users may see it.
type safeError string

func (e safeError) Error() string { return string(e) }

type budget struct {
	steps, depth int
	work         float64

	// clock is slow to read, so it is not read before nextCheck, the earliest possible deadline.
	clock     func() time.Duration
	deadline  time.Duration
	nextCheck time.Time
}

func (b *budget) reset() {
	*b = budget{clock: b.clock, deadline: b.clock() + maxTime, nextCheck: time.Now().Add(maxTime)}
}

func (b *budget) step() (string, error) {
	b.steps++
	if b.steps > maxSteps {
		return "", limitError("takes more than the limit of 100,000 steps")
	}
	return "", b.checkTime()
}

func (b *budget) enter() (string, error) {
	b.depth++
	if b.depth > maxNesting {
		return "", limitError("calls itself deeper than the limit of 100")
	}
	return b.step()
}

func (b *budget) leave() string {
	b.depth--
	return ""
}

// value charges for a result, and returns it.
func (b *budget) value(v any) (any, error) {
	if err := b.checkTime(); err != nil {
		return v, err
	}
	return v, b.chargeValue(reflect.ValueOf(v), 0)
}

// call charges for a call and its arguments, and returns the arguments' size.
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
	return b.work - before, checkCall(name, args)
}

// result charges for a value that a function has built.
func (b *budget) result(name string, v reflect.Value) error {
	if !builds(name) {
		return nil
	}
	return b.chargeValue(v, 0)
}

func (b *budget) checkTime() error {
	if time.Until(b.nextCheck) > 0 {
		return nil
	}
	left := b.deadline - b.clock()
	if left <= 0 {
		return limitError("takes more than the limit of 2 seconds of CPU time")
	}
	b.nextCheck = time.Now().Add(left)
	return nil
}

// charge takes a float, so that a product of sizes cannot overflow.
func (b *budget) charge(work float64) error {
	b.work += max(work, 0)
	if b.work > maxWork {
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
