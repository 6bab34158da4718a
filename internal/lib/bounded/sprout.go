package bounded

import (
	"log/slog"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/go-sprout/sprout"
	"github.com/go-sprout/sprout/registry/backward"
	"github.com/go-sprout/sprout/registry/checksum"
	"github.com/go-sprout/sprout/registry/conversion"
	"github.com/go-sprout/sprout/registry/encoding"
	"github.com/go-sprout/sprout/registry/filesystem"
	sproutmaps "github.com/go-sprout/sprout/registry/maps"
	sproutnumeric "github.com/go-sprout/sprout/registry/numeric"
	sproutreflect "github.com/go-sprout/sprout/registry/reflect"
	sproutregexp "github.com/go-sprout/sprout/registry/regexp"
	"github.com/go-sprout/sprout/registry/semver"
	sproutslices "github.com/go-sprout/sprout/registry/slices"
	"github.com/go-sprout/sprout/registry/std"
	sproutstrings "github.com/go-sprout/sprout/registry/strings"
	sprouttime "github.com/go-sprout/sprout/registry/time"
	"github.com/pkg/errors"
)

// sproutNames maps the name of an allowed function to sprout's name, where they differ.
var sproutNames = map[string]string{
	"abbrev": "ellipsis", "abbrevboth": "ellipsisBoth", "lower": "toLower", "upper": "toUpper", "swapcase": "swapCase",
	"title": "toTitleCase", "camelcase": "toPascalCase", "kebabcase": "toKebabCase", "snakecase": "toSnakeCase",
	"atoi": "toInt", "int": "toInt", "int64": "toInt64", "float64": "toFloat64", "toDecimal": "toOctal", "biggest": "max",
	"b32dec": "base32Decode", "b32enc": "base32Encode", "b64dec": "base64Decode", "b64enc": "base64Encode",
	"base": "pathBase", "clean": "pathClean", "dir": "pathDir", "ext": "pathExt", "isAbs": "pathIsAbs",
	"push": "append", "toStrings": "strSlice", "tuple": "list", "date_in_zone": "dateInZone", "date_modify": "dateModify",
}

// sproutLibrary has the functions behind sprout's package sprigin, which SAP's operator
// calls. sprigin itself hides their types, and logs a line to slog's default for most calls.
// Their results differ between releases, so go.mod must name the operator's, v1.0.3.
var sproutLibrary = sync.OnceValue(func() sprout.FunctionMap {
	dicts := sproutmaps.NewRegistry()
	handler := sprout.New(sprout.WithLogger(slog.New(slog.DiscardHandler)), sprout.WithRegistries(
		backward.NewRegistry(), checksum.NewRegistry(), conversion.NewRegistry(), dicts, encoding.NewRegistry(),
		filesystem.NewRegistry(), semver.NewRegistry(), sproutnumeric.NewRegistry(), sproutreflect.NewRegistry(),
		sproutregexp.NewRegistry(), sproutslices.NewRegistry(), sproutstrings.NewRegistry(), sprouttime.NewRegistry(), std.NewRegistry(),
	))
	sprout.AssignAliases(handler)
	all := handler.RawFunctions()
	for name, theirs := range sproutNames {
		all[name] = all[theirs]
	}
	all["dig"] = dicts.SprigDig
	// sprout's keys and values return a map's random order.
	all["keys"] = sortedKeys
	all["values"] = sortedValues
	return all
})

// sproutFunction returns nil if SAP's operator has no function of that name. As in the operator,
// only a must variant reports an error, and other functions return whatever result they have.
// Our own limits and refusals are always errors.
func sproutFunction(b *budget, name string) any {
	function, exists := sproutLibrary()[name]
	if !exists {
		return nil
	}
	if merge, merges := function.(mergeFunction); merges {
		function = checkedMerge(b, merge)
	}
	f := reflect.ValueOf(function)
	plain := plainName(name)
	reported := func(err error) error {
		ours := errors.As(err, new(limitError)) || errors.As(err, new(safeError))
		if name == plain && !ours {
			return nil
		}
		return err
	}
	return func(given ...any) (any, error) {
		if overflowsStack(plain, given) {
			return nil, safeError("the function " + name + " cannot tell its list or dict from its other arguments; for lists, use concat")
		}
		args, fits := toArgs(f.Type(), given)
		if !fits {
			return nil, reported(errArguments)
		}
		size, err := b.call(plain, args)
		if err != nil {
			return nil, err
		}
		if err := b.charge(sproutGrowth(plain, args, size)); err != nil {
			return nil, err
		}
		result, failure := invokeRecovering(f, args)
		if err := b.result(plain, reflect.ValueOf(result)); err != nil {
			return nil, err
		}
		return result, reported(failure)
	}
}

// invokeRecovering turns a panic, such as an index out of range, into an error.
func invokeRecovering(f reflect.Value, args []reflect.Value) (result any, err error) {
	defer func() {
		if recover() != nil {
			result, err = nil, errArguments
		}
	}()
	return splitResults(invoke(f, args))
}

// overflowsStack reports whether sprout would recurse forever, which ends the process. sprout
// moves the first argument to the end and calls itself, for as long as that is a container.
func overflowsStack(name string, given []any) bool {
	isOther := func(arg any) bool { return arg != nil && !isList(arg) }
	switch {
	case name == "pick", name == "omit":
		isOther = func(arg any) bool { return !isDict(arg) }
	case !slices.Contains(listFirst, name):
		return false
	}
	return len(given) > 1 && !slices.ContainsFunc(given, isOther)
}

// sproutGrowth adjusts growth for the functions that sprout implements differently from Sprig.
func sproutGrowth(name string, args []reflect.Value, size float64) float64 {
	switch name {
	case "uniq", "without":
		return size
	case "dig":
		return countDots(args[0]) * itemSize
	case "indent", "nindent":
		return growth(name, args, size) + float64(strings.Count(args[1].String(), "\n"))*itemSize
	case "initials", "wrap", "wrapWith":
		// They keep a list of the words.
		return growth(name, args, size) + size*itemSize/2
	default:
		return growth(name, args, size)
	}
}

// countDots counts the dots in the strings of a list.
func countDots(list reflect.Value) float64 {
	count := 0
	for _, item := range list.Seq2() {
		key, _ := item.Interface().(string)
		count += strings.Count(key, ".")
	}
	return float64(count)
}
