// Package heap spares short-lived processes their first garbage collections.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
)

const (
	defaultPercent = 100
	// The runtime's smallest heap is 4 MiB at the default, and grows with the percentage: this makes it 48 MiB.
	patientPercent = 1200
	// A larger heap, such as one that an earlier run of --watch left, would grow thirteenfold.
	smallHeap = 8 << 20
)

// Postpone lets a small heap grow to about 48 MiB before its next collection, which most runs never
// reach. Later ones come as usual, so a large input takes no more memory. A GOGC of the user's wins.
func Postpone() {
	if os.Getenv("GOGC") != "" {
		return
	}
	var stats runtime.MemStats
	if runtime.ReadMemStats(&stats); stats.HeapAlloc > smallHeap {
		debug.SetGCPercent(defaultPercent)
		return
	}
	debug.SetGCPercent(patientPercent)
	runtime.AddCleanup(new(*byte), func(percent int) { debug.SetGCPercent(percent) }, defaultPercent)
}
