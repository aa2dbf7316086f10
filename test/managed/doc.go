// Package managed tests the managed scope through the real program. test/clients runs the clients on its files.
package managed
