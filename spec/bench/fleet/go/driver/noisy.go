package main

import (
	"fmt"
	"time"
)

// amidNoise times a round's edits while the parent `source` is edited 50 times a second. That begins some time
// before, since a burst is served at once.
func (s *stopwatch) amidNoise(source string) (times []float64) {
	stop := make(chan bool)
	go func() {
		for i, tick := 0, time.Tick(20*time.Millisecond); ; i++ {
			select {
			case <-stop:
				return
			case <-tick:
				s.edit(source, value(i, "noise"))
			}
		}
	}()
	defer func() { stop <- true }()
	time.Sleep(5 * time.Second)
	for range *edits {
		times = append(times, s.next())
	}
	return times
}

// noisy compares a noisy parent with one that loads the API server with the same edits, but that neap does not see.
func noisy(command []string) {
	install(command[0], *policies)
	f := newFleet(newNamespace(), "Bench", "benches", *parents)
	f.create()
	controller, _ := f.converge(serve(command[0], f.namespace, "--selector", "!unseen", *policies))
	f.add("unseen", map[string]any{"unseen": "true"}, "")
	f.add("seen", nil, "")
	controller.rest()

	heading(fmt.Sprintf("%d parents, and one edited 50 times a second", f.size), "Not served", "Served")
	s := f.stopwatch()
	inTurns("Another's edit to child changed", func() ([]float64, []float64) {
		return s.amidNoise("unseen"), s.amidNoise("seen")
	})
	controller.stop()
}
