package operator

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/lib/quantity"
	"github.com/providerappstack/provider-appstack/internal/lib/text"
)

// maxAmountWarnings bounds the warnings about amounts in one status.
const maxAmountWarnings = 5

var (
	// bytesField matches the paths of the quantities that count bytes.
	bytesField = regexp.MustCompile(`[rR]esources\.(limits|requests)\.(memory|storage|ephemeral-storage|hugepages-\w+)$|\.(storage\.size|diskSize|emptyDir\.sizeLimit)$`)
	// noByteUnit matches an amount in bytes, or in thousandths of a byte.
	noByteUnit = regexp.MustCompile(`^[0-9.]+m?$`)
)

// tinyAmounts returns, by path, the amounts of memory or storage whose unit must be a mistake.
// A large amount may end in m, since that is how Kubernetes writes 1.1Gi.
func tinyAmounts(object *unstructured.Unstructured) map[string]string {
	found := map[string]string{}
	var visit func(path string, value any)
	visit = func(path string, value any) {
		switch value := value.(type) {
		case tree:
			for key, child := range value {
				// The engines' own settings do write megabytes as m.
				if key != "config" && key != "additionalConfig" {
					visit(path+"."+key, child)
				}
			}
		case []any:
			for i, item := range value {
				id := identity(item)
				if id == "" {
					id = strconv.Itoa(i)
				}
				visit(path+"["+id+"]", item)
			}
		default:
			if bytesField.MatchString(path) && isTiny(asText(value)) {
				found[path] = asText(value)
			}
		}
	}
	if object != nil {
		visit("spec", object.Object["spec"])
	}
	return found
}

func isTiny(amount string) bool {
	sign, valid := quantity.Compare(amount, "0")
	order, _ := quantity.Compare(amount, "1Mi")
	return valid && sign > 0 && order < 0 && noByteUnit.MatchString(amount)
}

func describeTiny(path, amount string) string {
	path = text.Shorten(path, 2*maxShown)
	if number, milli := strings.CutSuffix(amount, "m"); milli {
		return fmt.Sprintf("%s is %s, where m means thousandths of a byte; write %sMi", path, amount, number)
	}
	return fmt.Sprintf("%s is %s bytes; add a unit, such as Mi or Gi", path, amount)
}

// checkAmounts rejects a tiny amount, unless the live object has it already. live may be nil.
func checkAmounts(object, live *unstructured.Unstructured) error {
	wanted, had := tinyAmounts(object), tinyAmounts(live)
	for _, path := range slices.Sorted(maps.Keys(wanted)) {
		if wanted[path] != had[path] {
			return fault.Invalidf("%s", describeTiny(path, wanted[path]))
		}
	}
	return nil
}

// AmountWarnings describes the first tiny amounts in an operator's object.
func AmountWarnings(object *unstructured.Unstructured) []string {
	var warnings []string
	found := tinyAmounts(object)
	for _, path := range slices.Sorted(maps.Keys(found)) {
		warnings = append(warnings, describeTiny(path, found[path]))
	}
	return warnings[:min(len(warnings), maxAmountWarnings)]
}
