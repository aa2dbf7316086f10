// Package heap spares short-lived processes most of their garbage collections.
package heap

import "runtime"

// Floor lets the heap grow by this many bytes more before each collection, until release is called.
// A higher GOGC would do the same for small inputs, but multiply the memory that large ones take.
func Floor(bytes int) (release func()) {
	ballast := make([]byte, bytes) // never written, so it takes no real memory
	return func() { runtime.KeepAlive(ballast) }
}
