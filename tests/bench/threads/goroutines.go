// Goroutines that share a channel and a map, and make enough garbage for a collection.
package main

import (
	"fmt"
	"sync"
)

func main() {
	var all sync.WaitGroup
	var lock sync.Mutex
	jobs := make(chan int, 4)
	sizes := map[int]int{}
	for worker := 0; worker < 4; worker++ {
		all.Add(1)
		go func() {
			defer all.Done()
			for job := range jobs {
				block := make([]int, job*10)
				lock.Lock()
				sizes[job] = len(block)
				lock.Unlock()
			}
		}()
	}
	for job := 0; job < 400; job++ {
		jobs <- job
	}
	close(jobs)
	all.Wait()
	fmt.Println(len(sizes))
}
