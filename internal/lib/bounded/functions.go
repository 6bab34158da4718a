package bounded

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"
)

// These are the Sprig functions that sap-btp-service-operator allows. Their must variants, such
// as mustToJson, are allowed too.
var (
	// numeric functions need a Number as a plain float.
	numeric = strings.Fields(`int int64 float64 toDecimal add add1 sub mul div mod addf add1f subf mulf divf max min maxf minf biggest ceil floor round`)
	// passthrough functions return an argument or a part of one, and build nothing.
	passthrough = strings.Fields(`default coalesce ternary get dig first last unset`)
	// mutating functions change their first argument.
	mutating = strings.Fields(`set merge mergeOverwrite`)
	others   = strings.Fields(`hello abbrev abbrevboth trunc trim trimAll trimPrefix trimSuffix upper lower title untitle substr repeat nospace
		initials swapcase snakecase camelcase kebabcase wrap wrapWith contains hasPrefix hasSuffix quote squote cat indent nindent replace plural
		toString toStrings split splitList splitn join sortAlpha atoi seq until untilStep empty all any fail deepEqual deepCopy compact fromJson
		toJson toPrettyJson toRawJson b64enc b64dec b32enc b32dec sha1sum sha256sum adler32sum tuple list dict hasKey pluck keys values pick omit
		concat append push prepend rest initial reverse uniq without has slice chunk base dir clean ext isAbs semver semverCompare urlParse urlJoin
		regexMatch regexFind regexFindAll regexReplaceAll regexReplaceAllLiteral regexSplit regexQuoteMeta date dateInZone date_in_zone dateModify
		date_modify duration durationRound htmlDate htmlDateInZone toDate unixEpoch`)
	allowed = slices.Concat(numeric, passthrough, mutating, others)

	// nondeterministic functions are allowed by the operator, but not here.
	nondeterministic = strings.Fields(`now ago uuidv4 shuffle randInt randAlpha randAlphaNum randAscii randNumeric`)

	word = regexp.MustCompile(`\w+`)

	// builtins are text/template's own functions, which are replaced so that they are charged.
	builtins = template.FuncMap{
		"print": fmt.Sprint, "printf": fmt.Sprintf, "println": fmt.Sprintln,
		"html": template.HTMLEscaper, "js": template.JSEscaper, "urlquery": template.URLQueryEscaper,
	}
)

// A Number is a float that prints all its digits. A plain float would print as 1.2345678e+07.
type Number float64

func (n Number) String() string { return strconv.FormatFloat(float64(n), 'f', -1, 64) }

func sortedKeys(dicts ...map[string]any) []string {
	keys := []string{}
	for _, dict := range dicts {
		keys = append(keys, slices.Sorted(maps.Keys(dict))...)
	}
	return keys
}

func sortedValues(dicts ...map[string]any) []any {
	values := []any{}
	for _, dict := range dicts {
		for _, key := range sortedKeys(dict) {
			values = append(values, dict[key])
		}
	}
	return values
}

// functions returns the allowed functions that source mentions, each charged to b.
func functions(b *budget, source string, options []Option) template.FuncMap {
	used := template.FuncMap{}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(word.FindAllString(source, -1)))) {
		var f any
		switch {
		case builtins[name] != nil:
			f = charged(b, name, reflect.ValueOf(builtins[name]), invoke).Interface()
		case !slices.Contains(allowed, plainName(name)):
		case slices.Contains(options, SAPOperator):
			f = sproutFunction(b, name)
		case name == "fail":
			f = failWith(source)
		default:
			f = sprigFunction(b, name, slices.Contains(options, EitherOrder))
		}
		if f != nil {
			used[name] = f
		}
	}
	return used
}

// plainName returns toJson for its variant mustToJson, and any other name unchanged.
func plainName(name string) string {
	rest, isMust := strings.CutPrefix(name, "must")
	rest = strings.TrimLeft(rest, "_")
	if !isMust || rest == "" {
		return name
	}
	return strings.ToLower(rest[:1]) + rest[1:]
}

// builds reports whether a function gives a new value.
func builds(name string) bool {
	return !slices.Contains(passthrough, name) && !slices.Contains(mutating, name)
}

// An invoker calls f. For a variadic f, the last of args is the list of the rest.
type invoker func(f reflect.Value, args []reflect.Value) []reflect.Value

func invoke(f reflect.Value, args []reflect.Value) []reflect.Value {
	if f.Type().IsVariadic() {
		return f.CallSlice(args)
	}
	return f.Call(args)
}

// splitResults returns a function's value, and its error if it can return one.
func splitResults(results []reflect.Value) (any, error) {
	var err error
	if len(results) > 1 {
		err, _ = results[1].Interface().(error)
	}
	return results[0].Interface(), err
}

// charged wraps f so that each call is charged to b. A refusal panics, which text/template turns into an error.
func charged(b *budget, name string, f reflect.Value, call invoker) reflect.Value {
	must := func(err error) {
		if err != nil {
			panic(err)
		}
	}
	return reflect.MakeFunc(f.Type(), func(args []reflect.Value) []reflect.Value {
		size, err := b.call(name, args)
		must(err)
		must(b.charge(growth(name, args, size)))
		results := call(f, args)
		must(b.result(name, results[0]))
		return results
	})
}

// toArgs converts arguments to the form that invoke takes. nil becomes its parameter's zero value.
// It reports false if their number or a type is wrong.
func toArgs(f reflect.Type, given []any) ([]reflect.Value, bool) {
	fixed := f.NumIn()
	if f.IsVariadic() {
		fixed--
	}
	tooMany := len(given) > fixed && !f.IsVariadic()
	if len(given) < fixed || tooMany {
		return nil, false
	}

	var args []reflect.Value
	for i := range fixed {
		args = append(args, reflect.New(f.In(i)).Elem())
	}
	places := slices.Clone(args)
	if f.IsVariadic() {
		rest := reflect.MakeSlice(f.In(fixed), len(given)-fixed, len(given)-fixed)
		args = append(args, rest)
		for i := range rest.Len() {
			places = append(places, rest.Index(i))
		}
	}
	for i, arg := range given {
		if arg == nil {
			continue
		}
		if !reflect.TypeOf(arg).AssignableTo(places[i].Type()) {
			return nil, false
		}
		places[i].Set(reflect.ValueOf(arg))
	}
	return args, true
}

func isList(value any) bool { return reflect.ValueOf(value).Kind() == reflect.Slice }

func isDict(value any) bool {
	_, is := value.(map[string]any)
	return is
}

// copyValue copies maps and lists, and with plain also turns Numbers into floats.
func copyValue(v reflect.Value, plain bool) reflect.Value {
	out := reflect.New(v.Type()).Elem()
	switch {
	case v.Kind() == reflect.Interface && !v.IsNil():
		if n, ok := v.Interface().(Number); ok && plain {
			out.Set(reflect.ValueOf(float64(n)))
		} else {
			out.Set(copyValue(v.Elem(), plain))
		}
	case v.Kind() == reflect.Slice && !v.IsNil():
		out.Set(reflect.MakeSlice(v.Type(), v.Len(), v.Len()))
		for i := range v.Len() {
			out.Index(i).Set(copyValue(v.Index(i), plain))
		}
	case v.Kind() == reflect.Map && !v.IsNil():
		out.Set(reflect.MakeMap(v.Type()))
		for key, value := range v.Seq2() {
			out.SetMapIndex(key, copyValue(value, plain))
		}
	default:
		out.Set(v)
	}
	return out
}
