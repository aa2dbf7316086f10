package heap_test

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/mcpipe/mcpipe/internal/heap"
)

func percent() uint64 {
	sample := []metrics.Sample{{Name: "/gc/gogc:percent"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

func TestOnlyTheNextCollectionIsPostponed(t *testing.T) {
	t.Setenv("GOGC", "")
	runtime.GC()
	if heap.Postpone(); percent() <= 100 {
		t.Fatalf("GOGC is %d", percent())
	}
	runtime.GC()
	for deadline := time.Now().Add(time.Minute); percent() != 100; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("after a collection GOGC is still %d", percent())
		}
	}
}

func TestALargeHeapIsCollectedAsUsual(t *testing.T) {
	t.Setenv("GOGC", "")
	large := make([]byte, 64<<20)
	runtime.GC()
	if heap.Postpone(); percent() != 100 {
		t.Errorf("GOGC is %d", percent())
	}
	runtime.KeepAlive(large)
}
