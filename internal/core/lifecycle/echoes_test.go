package lifecycle

import "testing"

func TestEchoes(t *testing.T) {
	var e echoes
	e.begin()
	early := e.foreign("1")
	e.wrote("1")
	e.wrote("2")
	if early || e.end() || e.foreign("2") {
		t.Error("our own writes, heard before or after their replies, count as edits")
	}
	if !e.foreign("3") {
		t.Error("an edit between passes is missed")
	}
	e.begin()
	e.foreign("4")
	e.wrote("5")
	if !e.end() {
		t.Error("an edit during a pass is missed")
	}
}
