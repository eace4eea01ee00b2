package main

import (
	"fmt"
	"net/http"
	"path/filepath"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// change edits the first parent, and gives the seconds until it is ready with that many Pods of that image.
func (f fleet) change(size int, image string) float64 {
	patch := fmt.Appendf(nil, `{"spec":{"size":%d,"image":%q}}`, size, image)
	must(f.parents.Patch(ctx, name(0), types.MergePatchType, patch, metav1.PatchOptions{}))
	took, right := timed(parent{f.parents}.awaitReady), 0
	pods := must(client.CoreV1().Pods(f.namespace).List(ctx, metav1.ListOptions{})).Items
	for _, pod := range pods {
		if pod.Spec.Containers[0].Image == image {
			right++
		}
	}
	if right != size || len(pods) != size {
		check(fmt.Errorf("%d of %d Pods have %s, and %d should", right, len(pods), image, size))
	}
	return took
}

// passCosts gives the milliseconds of CPU time from one round of probes to the next, five times.
func (p *pods) passCosts(controller subject) (costs []float64) {
	first := name(0) + "-0"
	for before := 0.0; len(costs) < 5; {
		p.behave(0, 0)
		await("a probe", func() (asked bool) {
			p.locked(func() { asked = len(p.asked[first]) > 0 })
			return asked
		})
		time.Sleep(interval / 2)
		now := controller.cpu()
		if before > 0 {
			costs = append(costs, (now-before)*1000)
		}
		before = now
	}
	return costs
}

// largeSet grows one set tenfold, and then rolls and shrinks it. No two answers are alike, so every pass is planned.
func largeSet(command []string) {
	policy := filepath.Join(*policies, "..", "probed.lua")
	install(command[0], policy)
	f := newFleet(newNamespace(), "Probed", "probeds", 1)
	awaitServiceAccount(f.namespace)
	p, kubeconfig := newPods(f.namespace)
	p.reply = func(reply http.ResponseWriter, _, _ int) { fmt.Fprint(reply, time.Now().UnixNano()) }
	controller := start(serve(command[0], f.namespace, "--kubeconfig", kubeconfig, policy))
	f.create()
	few, many := *parents/20, *parents/2
	f.change(few, image)
	costs, peak := p.passCosts(controller), controller.peak()
	grown := f.change(many, image)
	heading("Members of a set", fmt.Sprint(few), fmt.Sprint(many))
	spread("CPU of a pass, ms", costs, p.passCosts(controller))
	row("Peak RSS, MiB", peak, controller.peak())
	fmt.Printf("\nIt grew in %.0f s.\n", grown)
	fmt.Printf("It rolled in %.0f s,\n", f.change(many, image+".1"))
	fmt.Printf("and lost %d members in %.0f s.\n", few, f.change(many-few, image+".1"))
	controller.stop()
}
