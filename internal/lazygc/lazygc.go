// Package lazygc makes garbage collection rarer, so that a plugin, a bridge or an ordinary check needs none.
// It is a package because main would be too late: the libraries' initialisers alone would start a collection.
package lazygc

import "runtime/debug"

// Go initialises packages in the order of their paths, which puts this one before the costly ones.
var _ = debug.SetGCPercent(200)
