package bounded

import (
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"text/template"
	"time"

	"github.com/Masterminds/sprig/v3"
	"github.com/pkg/errors"
)

var (
	sprigLibrary = func() template.FuncMap {
		all := sprig.TxtFuncMap()
		// Sprig's keys and values return a map's random order.
		all["keys"] = sortedKeys
		all["values"] = func(dict map[string]any) []any { return sortedValues(dict) }
		return all
	}()

	// These take a dict or a list first in Sprig, and first or last in SAP's operator.
	dictFirst = strings.Fields(`get set unset hasKey pick omit`)
	listFirst = strings.Fields(`append push prepend without slice`)

	// integral functions read their numbers as integers.
	integral    = strings.Fields(`int int64 add add1 sub mul div mod max min biggest slice`)
	wholeNumber = regexp.MustCompile(`^([^.]*)\.0+\.*$`)

	errArguments = errors.New("the arguments are of the wrong number or type")
)

// sprigFunction returns nil if Sprig has no function of that name.
func sprigFunction(b *budget, name string, eitherOrder bool) any {
	f, exists := sprigLibrary[name]
	if !exists {
		return nil
	}
	plain := plainName(name)
	limited := charged(b, plain, reflect.ValueOf(f), invokeSprig(plain))
	switch {
	case eitherOrder && slices.Contains(dictFirst, plain):
		return takingLast(limited, isDict)
	case eitherOrder && slices.Contains(listFirst, plain):
		return takingLast(limited, isList)
	default:
		return limited.Interface()
	}
}

// invokeSprig copies what a function puts into a container. So no two containers share a map,
// a value has no cycle, and a value cannot grow after it was charged.
func invokeSprig(name string) invoker {
	isNumeric := slices.Contains(numeric, name)
	return func(f reflect.Value, args []reflect.Value) []reflect.Value {
		for i, arg := range args {
			switch {
			case name == "toDecimal":
				args[i] = copyValue(arg, true)
			case isNumeric:
				args[i] = pinNumbers(name, copyValue(arg, true))
			case name == "slice" && i > 0:
				args[i] = pinNumbers(name, copyValue(arg, false))
			case slices.Contains(mutating, name) && i > 0:
				args[i] = copyValue(arg, false)
			}
		}
		results := invoke(f, args)
		if builds(name) {
			results[0] = copyValue(results[0], false)
		}
		return results
	}
}

// pinNumbers applies pinNumber to an argument, or to each item of a variadic one.
func pinNumbers(name string, arg reflect.Value) reflect.Value {
	if arg.Kind() == reflect.Slice {
		for i := range arg.Len() {
			pinNumbers(name, arg.Index(i))
		}
	}
	if arg.Kind() == reflect.Interface && !arg.IsNil() {
		arg.Set(reflect.ValueOf(pinNumber(name, arg.Interface())))
	}
	return arg
}

// pinNumber keeps the conversions of spf13/cast 1.7, which Sprig 3.3 was released with and
// existing Secrets depend on. sprout needs cast 1.10, where int "1.5" is 1 instead of 0.
func pinNumber(name string, value any) any {
	switch v := value.(type) {
	case time.Duration, Number:
		return 0
	case json.Number:
		return pinNumber(name, v.String())
	case string:
		if !slices.Contains(integral, name) || !strings.Contains(v, ".") {
			return v
		}
		if m := wholeNumber.FindStringSubmatch(v); m != nil {
			return m[1]
		}
		return 0
	default:
		return value
	}
}

// takingLast lets f also take its container last. Sprig refuses every such call, so no existing result changes.
func takingLast(f reflect.Value, isContainer func(any) bool) func(...any) (any, error) {
	return func(given ...any) (any, error) {
		last := len(given) - 1
		piped := last > 0 && given[0] != nil && !isContainer(given[0]) && isContainer(given[last])
		if piped {
			given = slices.Concat(given[last:], given[:last])
		}
		args, fits := toArgs(f.Type(), given)
		if !fits || hasNilText(f.Type(), given) {
			return nil, errArguments
		}
		return splitResults(invoke(f, args))
	}
}

// hasNilText reports whether nil is given for a string, which text/template refuses.
func hasNilText(f reflect.Type, given []any) bool {
	for i, arg := range given {
		parameter := f.In(min(i, f.NumIn()-1))
		takesText := parameter == reflect.TypeFor[string]() || parameter == reflect.TypeFor[[]string]()
		if arg == nil && takesText {
			return true
		}
	}
	return false
}

// failWith returns the function fail, which shows a message only if it is literal text in source.
func failWith(source string) func(string) (string, error) {
	return func(message string) (string, error) {
		if !strings.Contains(source, message) {
			message = "fail was called with a message that is withheld, since it may quote a credential"
		}
		return "", safeError(message)
	}
}
