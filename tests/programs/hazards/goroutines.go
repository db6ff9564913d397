// Goroutines on tiny stacks, sleeping and working, under Go's own SIGPROF profiler.
package main

// int one(void) { return 1; }
import "C"

import (
	"os"
	"runtime/pprof"
	"sync"
	"time"
)

//go:noinline
func crunch(state uint64) uint64 {
	for i := 0; i < 2000000; i++ {
		state = state*6364136223846793005 + state>>33
	}
	return state
}

func main() {
	file, _ := os.Create("go.pprof")
	pprof.StartCPUProfile(file)
	var group sync.WaitGroup
	results := make([]uint64, 100)
	for i := range results {
		group.Add(1)
		go func(i int) {
			defer group.Done()
			for round := 0; round < 4; round++ {
				results[i] += crunch(uint64(i) + uint64(C.one()))
				time.Sleep(time.Millisecond)
			}
		}(i)
	}
	group.Wait()
	pprof.StopCPUProfile()
	file.Close()
}
