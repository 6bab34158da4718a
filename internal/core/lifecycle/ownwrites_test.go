package lifecycle

import "testing"

func TestOwnWrites(t *testing.T) {
	var e ownWrites
	e.begin()
	early := e.isEdit("1")
	e.record("1")
	e.record("2")
	if early || e.end() || e.isEdit("2") {
		t.Error("our own writes, reported before or after their replies, count as edits")
	}
	if !e.isEdit("3") {
		t.Error("an edit between reconciles is missed")
	}
	e.begin()
	e.isEdit("4")
	e.record("5")
	if !e.end() {
		t.Error("an edit during a reconcile is missed")
	}
}
