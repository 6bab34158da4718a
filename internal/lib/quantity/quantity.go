// Package quantity guards Kubernetes' quantity parser, which takes hours on an amount such as
// 1e-999999999.
package quantity

import (
	"regexp"

	"k8s.io/apimachinery/pkg/api/resource"
)

var huge = regexp.MustCompile(`^\s*[-+]?([0-9.]{41}|[0-9.]*[eE][-+]?[0-9]{3,}\s*$)`)

// Huge reports whether s has too many digits, or too large an exponent, to be parsed.
func Huge(s string) bool { return huge.MatchString(s) }

// Compare orders two quantities by value. It reports false if either is invalid.
func Compare(a, b string) (order int, ok bool) {
	if Huge(a) || Huge(b) {
		return 0, false
	}
	x, errX := resource.ParseQuantity(a)
	y, errY := resource.ParseQuantity(b)
	return x.Cmp(y), errX == nil && errY == nil
}
