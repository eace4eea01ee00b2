package main

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
)

const rounds = 5

// stopwatch times the edits of a fleet.
type stopwatch struct {
	fleet
	children watch.Interface
	count    int
}

func (f fleet) stopwatch() *stopwatch {
	configs := client.CoreV1().ConfigMaps(f.namespace)
	version := must(configs.List(ctx, metav1.ListOptions{Limit: 1})).ResourceVersion
	return &stopwatch{fleet: f, children: must(configs.Watch(ctx, metav1.ListOptions{ResourceVersion: version}))}
}

// next edits the next parent, and gives the milliseconds from sending that to seeing the child changed.
func (s *stopwatch) next() float64 {
	s.count++
	wanted, sent := value(s.count, "edit"), time.Now()
	s.edit(name(s.count%s.size), wanted)
	for event := range s.children.ResultChan() {
		if event.Object.(*corev1.ConfigMap).Data["key-0"] == wanted {
			defer time.Sleep(25 * time.Millisecond) // so that the status write of one edit does not delay the next
			return time.Since(sent).Seconds() * 1000
		}
	}
	panic("the watch has ended")
}

// inTurns prints the percentiles of several rounds. In each, `turn` is called until both sides have their edits.
func inTurns(title string, turn func() (without, with []float64)) {
	var p50, p99, all [2][]float64
	for range rounds {
		var times [2][]float64
		for len(times[0]) < *edits {
			without, with := turn()
			times[0], times[1] = append(times[0], without...), append(times[1], with...)
		}
		for side := range times {
			p50[side] = append(p50[side], percentile(times[side], 50))
			p99[side] = append(p99[side], percentile(times[side], 99))
			all[side] = append(all[side], times[side]...)
		}
	}
	spread(title+", p50, ms", p50[0], p50[1])
	spread(title+", p99, ms", p99[0], p99[1])
	row(fmt.Sprintf("p99 of all %d edits, ms", len(all[0])), percentile(all[0], 99), percentile(all[1], 99))
}

// latency runs neap and its peer at the same time, each in a namespace. COMMAND is the two programs.
func latency(command []string) {
	install(command[0], *policies)
	ours, theirs := newFleet(newNamespace(), "Bench", "benches", *parents), newFleet(newNamespace(), "Bench", "benches", *parents)
	both(ours.create, theirs.create)
	neap, _ := ours.converge(serve(command[0], ours.namespace, *policies))
	peer, _ := theirs.converge([]string{command[1], theirs.namespace})
	both(neap.rest, peer.rest)

	heading(fmt.Sprint(*parents, " parents"), "controller-runtime", "neap")
	one, other := theirs.stopwatch(), ours.stopwatch()
	inTurns("Edit to child changed", func() ([]float64, []float64) {
		return []float64{one.next()}, []float64{other.next()}
	})
	both(neap.stop, peer.stop)
}
