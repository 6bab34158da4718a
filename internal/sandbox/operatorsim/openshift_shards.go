package operatorsim

import (
	"time"
)

const (
	// rebuildTime is how long the replicas of a removed node take to be made again.
	rebuildTime = 100 * time.Millisecond
	// flapTime is how long InvalidRedundancy keeps one value while a removal is refused.
	flapTime = 50 * time.Millisecond
)

// shards is the state of the data in a cluster of OpenShift's.
type shards struct {
	// replicas is what each index has, and missing how many of a shard's copies may be gone.
	replicas, missing int32
	removedAt         time.Time
	lost              bool
}

func (s openShiftSpec) replicas() int32 {
	return map[string]int32{"SingleRedundancy": 1, "MultipleRedundancy": (s.count("data") - 1) / 2, "FullRedundancy": s.count("data") - 1}[s.RedundancyPolicy]
}

// remove takes data nodes away, without draining them.
func (s *shards) remove(nodes int32) {
	if nodes > 0 {
		s.missing += nodes
		s.lost = s.lost || s.missing > s.replicas
		s.removedAt = time.Now()
	}
}

// shardHealth returns the health of a cluster whose nodes run.
func (rec *reconciliation) shardHealth() string {
	wait := rebuildTime - time.Since(rec.shards.removedAt)
	switch {
	case rec.shards.lost:
		return "red"
	case rec.shards.missing > 0 && rec.stalled():
		return "yellow"
	case wait > 0:
		rec.operators.queue.AddAfter(rec.key, wait)
		return "yellow"
	default:
		rec.shards.missing = 0
		return "green"
	}
}

// flaps is true and false in turn. The operator clears InvalidRedundancy and sets it again in every pass.
func (rec *reconciliation) flaps() bool {
	rec.operators.queue.AddAfter(rec.key, flapTime)
	return time.Now().UnixNano()/int64(flapTime)%2 == 0
}
