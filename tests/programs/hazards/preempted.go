// Goroutines that make no calls, so that the runtime must preempt them by a signal.
package main

import (
	_ "runtime/cgo"
	"sync"
)

//go:noinline
func crunch(state uint64) uint64 {
	for i := 0; i < 100000000; i++ {
		state = state*6364136223846793005 + state>>33
	}
	return state
}

func main() {
	var group sync.WaitGroup
	results := make([]uint64, 4)
	for i := range results {
		group.Add(1)
		go func(i int) {
			defer group.Done()
			results[i] = crunch(uint64(i))
		}(i)
	}
	group.Wait()
}
