package main

import "fmt"

// compare measures any controller of the Bench workload, and prints a line "NAME VALUE" for each figure.
func compare(command []string) {
	fmt.Println("idle_rss", start(command).finish().rss)

	f := newFleet(newNamespace(), "Bench", "benches", *parents)
	f.create()
	before := writes()
	controller, took := f.converge(command)
	controller.rest()
	fmt.Println("converge", took.Seconds())
	fmt.Println("cpu", controller.cpu())
	fmt.Println("rss", controller.peak())
	fmt.Println("writes", (writes()-before)/float64(f.size))
	f.verify()
	controller.finish()

	before = writes()
	restart := start(command).finish()
	fmt.Println("restart_cpu", restart.cpu)
	fmt.Println("restart_rss", restart.rss)
	fmt.Println("restart_writes", writes()-before)
}
