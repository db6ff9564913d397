// A method, a closure and an inlined call.
package main

import "os"

type till struct{ sum int }

func discount(price int) int { return price * 7 / 9 }

//go:noinline
func (t *till) ring(price int) { t.sum += discount(price) }

func main() {
	t := &till{}
	for i := range os.Args {
		t.ring(i)
	}
	println(t.sum)
}
