package main

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// selector times the passes of a policy that lists some Secrets: among more and more others, and as more match.
func selector(command []string) {
	policy := variant("selector", `owns = {`, `reads = { "v1/Secret" }, owns = {`,
		`local labels,`, `assert(ctx:list("v1/Secret", { selector = "group=wanted" })[1]) local labels,`)
	install(command[0], policy)
	f, made := newFleet(newNamespace(), "Bench", "benches", 50), 0
	add := func(count int, group string) {
		inParallel(count, func(i int) {
			meta := metav1.ObjectMeta{Name: name(made + i), Labels: map[string]string{"group": group}}
			must(client.CoreV1().Secrets(f.namespace).Create(ctx, &corev1.Secret{ObjectMeta: meta}, metav1.CreateOptions{}))
		})
		made += count
	}
	add(100, "wanted")
	add(*parents/5, "other")
	f.create()
	controller, metrics := startWatched(serve(command[0], f.namespace, policy))
	costs := func() (means []float64) {
		controller.rest()
		s := f.stopwatch()
		defer s.children.Stop()
		s.count = made // so that every edit changes something
		for range rounds {
			before := metrics.planning()
			for range f.size {
				s.next()
			}
			means = append(means, metrics.planning().meanSince(before))
		}
		return means
	}
	few := costs()
	add(20**parents-*parents/5, "other")
	crowded := costs()
	add(900, "wanted")
	many := costs()
	heading("100 Secrets match", fmt.Sprint(*parents/5, " do not"), fmt.Sprint(20**parents, " do not"))
	spread("A pass, ms", few, crowded)
	heading(fmt.Sprint(20**parents, " do not"), "100 match", "1000 match")
	spread("A pass, ms", crowded, many)
	controller.stop()
}
