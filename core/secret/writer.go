package secret

import (
	"bytes"
	"io"
	"sync"
)

// Writer masks what is written to out. It holds each line back until its end,
// so that a secret split over two writes is found. Close writes what is left.
func (m *Masker) Writer(out io.Writer) io.WriteCloser {
	return &lineWriter{masker: m, out: out}
}

// A server that never ends its line must not fill the memory.
const longestHeldLine = 1 << 20

type lineWriter struct {
	masker *Masker
	out    io.Writer
	mu     sync.Mutex
	held   []byte
}

func (w *lineWriter) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.held = append(w.held, data...)
	if end := bytes.LastIndexByte(data, '\n'); end >= 0 {
		return len(data), w.release(len(w.held) - len(data) + end + 1)
	}
	if len(w.held) > longestHeldLine {
		return len(data), w.release(len(w.held))
	}
	return len(data), nil
}

func (w *lineWriter) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.release(len(w.held))
}

func (w *lineWriter) release(n int) error {
	if n == 0 {
		return nil
	}
	text := w.masker.Hide(string(w.held[:n]))
	w.held = append(w.held[:0], w.held[n:]...)
	_, err := io.WriteString(w.out, text)
	return err
}
