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

	"github.com/Masterminds/sprig/v3"
)

// The Sprig functions that sap-btp-service-operator allows. Each one's must twin is allowed too.
var (
	// numeric functions need a Number as a plain float.
	numeric = strings.Fields(`int int64 float64 toDecimal add add1 sub mul div mod addf add1f subf mulf divf max min maxf minf biggest ceil floor round`)
	// passing functions return an argument or a part of one, and build nothing.
	passing = strings.Fields(`default coalesce ternary get dig first last unset`)
	// changing functions change their first argument.
	changing = strings.Fields(`set merge mergeOverwrite`)
	others   = strings.Fields(`hello abbrev abbrevboth trunc trim trimAll trimPrefix trimSuffix upper lower title untitle substr repeat nospace
		initials swapcase snakecase camelcase kebabcase wrap wrapWith contains hasPrefix hasSuffix quote squote cat indent nindent replace plural
		toString toStrings split splitList splitn join sortAlpha atoi seq until untilStep empty all any fail deepEqual deepCopy compact fromJson
		toJson toPrettyJson toRawJson b64enc b64dec b32enc b32dec sha1sum sha256sum adler32sum tuple list dict hasKey pluck keys values pick omit
		concat append push prepend rest initial reverse uniq without has slice chunk base dir clean ext isAbs semver semverCompare urlParse urlJoin
		regexMatch regexFind regexFindAll regexReplaceAll regexReplaceAllLiteral regexSplit regexQuoteMeta date dateInZone date_in_zone dateModify
		date_modify duration durationRound htmlDate htmlDateInZone toDate unixEpoch print printf println html js urlquery`)

	// varying are those that the operator allows and we do not.
	varying = strings.Fields(`now ago uuidv4 shuffle randInt randAlpha randAlphaNum randAscii randNumeric`)

	word = regexp.MustCompile(`\w+`)

	library = func() template.FuncMap {
		all := sprig.TxtFuncMap()
		maps.Copy(all, template.FuncMap{
			// Sprig's two follow a map's random order.
			"keys": sortedKeys, "values": sortedValues,
			// Go's own, here so that they are charged.
			"print": fmt.Sprint, "printf": fmt.Sprintf, "println": fmt.Sprintln,
			"html": template.HTMLEscaper, "js": template.JSEscaper, "urlquery": template.URLQueryEscaper,
		})
		return all
	}()
)

// A Number is a float that prints all its digits, where a plain one prints 1.2345678e+07.
type Number float64

func (n Number) String() string { return strconv.FormatFloat(float64(n), 'f', -1, 64) }

func sortedKeys(dicts ...map[string]any) []string {
	keys := []string{}
	for _, dict := range dicts {
		keys = append(keys, slices.Sorted(maps.Keys(dict))...)
	}
	return keys
}

func sortedValues(dict map[string]any) []any {
	values := []any{}
	for _, key := range sortedKeys(dict) {
		values = append(values, dict[key])
	}
	return values
}

// functions returns those that source may call and mentions, each charged to b.
func functions(b *budget, source string) template.FuncMap {
	used := template.FuncMap{}
	for _, name := range word.FindAllString(source, -1) {
		base := name
		if twin := strings.TrimLeft(strings.TrimPrefix(name, "must"), "_"); strings.HasPrefix(name, "must") && twin != "" {
			base = strings.ToLower(twin[:1]) + twin[1:]
		}
		if f, exists := library[name]; exists && used[name] == nil && slices.Contains(slices.Concat(numeric, passing, changing, others), base) {
			used[name] = charged(b, base, reflect.ValueOf(f))
		}
	}
	if used["fail"] != nil {
		used["fail"] = func(message string) (string, error) {
			if !strings.Contains(source, message) {
				message = "fail was called with a message that is withheld, since it may quote a credential"
			}
			return "", shownError(message)
		}
	}
	return used
}

// charged wraps f. It refuses by panicking, which text/template turns into an error.
// No two containers share a map, so a value has no cycle, and is as large as it was charged.
func charged(b *budget, name string, f reflect.Value) any {
	must := func(err error) {
		if err != nil {
			panic(err)
		}
	}
	return reflect.MakeFunc(f.Type(), func(args []reflect.Value) []reflect.Value {
		_, err := b.step()
		must(err)
		before := b.work
		for i, arg := range args {
			must(b.chargeValue(arg, 0))
			switch {
			case slices.Contains(numeric, name):
				args[i] = copyValue(arg, true)
			case slices.Contains(changing, name) && i > 0:
				args[i] = copyValue(arg, false)
			}
		}
		must(refusal(name, args))
		must(b.charge(growth(name, args, b.work-before)))

		call := f.Call
		if f.Type().IsVariadic() {
			call = f.CallSlice
		}
		results := call(args)
		if !slices.Contains(passing, name) && !slices.Contains(changing, name) {
			must(b.chargeValue(results[0], 0))
			results[0] = copyValue(results[0], false)
		}
		return results
	}).Interface()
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
