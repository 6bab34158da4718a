package bounded

import (
	"math"
	"reflect"
	"regexp"
	"regexp/syntax"
	"strconv"
	"strings"
	"time"
)

const (
	// maxFormatWidth is the widest that package fmt pads.
	maxFormatWidth = 1e6
	// maxPattern bounds parsing, which can take a millisecond for each byte.
	maxPattern = 512
)

var (
	formatVerb  = regexp.MustCompile(`%[-+# 0]*(?:\[\d+\])?(\*|\d*)\.?(?:\[\d+\])?(\*|\d*)`)
	pointerVerb = regexp.MustCompile(`%[^a-zA-Z]*p`)
)

// growth returns an upper bound on a call's memory or work, for the functions in which that can
// be far more than the size of the arguments.
func growth(name string, args []reflect.Value, size float64) float64 {
	number := func(i int) float64 { return float64(args[i].Int()) }
	length := func(i int) float64 { return float64(args[i].Len()) + 1 }
	count := func(i int, part string) float64 { return float64(strings.Count(args[i].String(), part)) + 1 }
	switch name {
	case "repeat":
		return number(0) * length(1)
	case "indent", "nindent":
		return number(0) * count(1, "\n")
	case "replace":
		return count(2, args[0].String()) * length(1)
	case "wrapWith":
		return length(1) * length(2)
	case "trimAll":
		return length(0) * length(1)
	case "join":
		return length(0) * (size/itemSize + 1)
	case "split", "splitList":
		return count(1, args[0].String()) * 4 * itemSize
	case "splitn":
		return count(2, args[0].String()) * 4 * itemSize
	case "fromJson":
		return size * itemSize / 2
	case "uniq", "without", "pluck":
		// They can visit each pair of items.
		return size * size / itemSize
	case "toPrettyJson":
		return size * min(size/itemSize, maxNesting/8)
	case "until":
		return span(0, number(0), 1)
	case "untilStep":
		return span(number(0), number(1), number(2))
	case "seq":
		return sequence(args[0])
	case "regexMatch", "regexFind":
		return length(1) * Instructions(args[0].String())
	case "regexFindAll", "regexSplit":
		return length(1) * (Instructions(args[0].String()) + length(1)/itemSize + itemSize)
	case "regexReplaceAll", "regexReplaceAllLiteral":
		return length(1) * (Instructions(args[0].String()) + length(1)/itemSize + length(2))
	case "printf":
		return printfSize(args[0].String(), size)
	default:
		return 0
	}
}

// span returns the size of a range of integers. It is infinite for bounds at which Sprig's
// counter could overflow and never end.
func span(from, to, step float64) float64 {
	if max(math.Abs(from), math.Abs(to), math.Abs(step)) > math.MaxInt32 {
		return math.Inf(1)
	}
	return (math.Abs(to-from)/max(math.Abs(step), 1) + 1) * itemSize
}

func sequence(args reflect.Value) float64 {
	number := func(i int) float64 { return float64(args.Index(i).Int()) }
	switch args.Len() {
	case 1:
		return span(0, number(0), 1)
	case 2:
		return span(number(0), number(1), 1)
	case 3:
		return span(number(0), number(2), number(1))
	default:
		return 0
	}
}

// Instructions returns an upper bound on the work that a pattern does for each byte.
func Instructions(pattern string) float64 {
	var size func(*syntax.Regexp) float64
	size = func(re *syntax.Regexp) float64 {
		total := 1.0
		if re.Op == syntax.OpLiteral {
			total = float64(len(re.Rune))
		}
		for _, sub := range re.Sub {
			total += size(sub)
		}
		return total * float64(max(re.Min, re.Max, 1))
	}
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return 0
	}
	return size(parsed)
}

// printfSize assumes that each verb prints all the arguments, with each item padded.
func printfSize(format string, size float64) float64 {
	total := 0.0
	for _, m := range formatVerb.FindAllStringSubmatch(format, -1) {
		total += size
		for _, width := range m[1:] {
			padding, _ := strconv.ParseFloat(width, 64)
			if width == "*" {
				padding = maxFormatWidth
			}
			total += padding * (size/itemSize + 1)
		}
	}
	return total
}

// checkCall returns an error for a call that is never allowed.
func checkCall(name string, args []reflect.Value) error {
	switch {
	case takesPattern(name) && args[0].Len() > maxPattern:
		return limitError("has a regular expression longer than the limit of 512 bytes")
	case name == "printf" && printsPointer(args[0].String()):
		return safeError("the verb %p gives another result on each render, so the Secret would never settle")
	default:
		return checkDateArgument(name, args)
	}
}

func takesPattern(name string) bool {
	return strings.HasPrefix(name, "regex") && name != "regexQuoteMeta"
}

func printsPointer(format string) bool {
	return pointerVerb.MatchString(strings.ReplaceAll(format, "%%", ""))
}

// dateArgument is the position of the date among a function's arguments.
var dateArgument = map[string]int{"date": 1, "dateInZone": 1, "date_in_zone": 1, "htmlDate": 0, "htmlDateInZone": 0, "durationRound": 0}

// checkDateArgument refuses the arguments for which the date functions read the clock.
func checkDateArgument(name string, args []reflect.Value) error {
	at, dated := dateArgument[name]
	if !dated {
		return nil
	}
	switch args[at].Interface().(type) {
	case time.Time:
		if name != "durationRound" {
			return nil
		}
	case int, int32, int64:
		return nil
	default:
		if name == "durationRound" {
			return nil
		}
	}
	return safeError("the function " + name + " would read the clock for this value, so the Secret would never settle; convert the value with toDate or int64")
}
