package memo

import (
	"runtime"
	"testing"
)

func TestWeakKeepsAValueOnlyWhileItIsUsed(t *testing.T) {
	var w Weak[string, []int]
	first := w.Share("key", &[]int{1})
	runtime.GC()
	if w.Share("key", &[]int{1}) != first || w.Get("key") != first {
		t.Error("a value that is in use was not shared")
	}
	runtime.GC()
	if w.Get("key") != nil {
		t.Error("a value that nobody uses was kept")
	}
}
