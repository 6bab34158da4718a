package mesh

import (
	"testing"
	"time"
)

func TestWriteWithNoEffectBacksOff(t *testing.T) {
	t.Parallel()
	f := shared(t)
	f.start()
	cp := f.install("mesh", newer, "{profile: minimal}")
	undoer := f.NewUndoer("configmaps", configMap("istio"))
	undoer.On.Store(true)
	f.setSpec(cp, "{profile: minimal, meshConfig: {accessLogFile: /dev/stdout}}")
	f.AwaitBackoff(cp, func() int { return int(undoer.Undone.Load()) }, "ConfigMap")
	undoer.On.Store(false)
	f.Step(time.Minute, cp)
	f.AwaitSettled(cp)
}
