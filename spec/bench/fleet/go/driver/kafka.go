package main

import (
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// largeKafka asks for the restart of a broker that one partition among many cannot do without, until it can.
func largeKafka(command []string) {
	install(command[0], "kafka")
	size, namespace := *parents/5, newNamespace()
	awaitServiceAccount(namespace)
	p, kubeconfig := newPods(namespace)
	b := newBrokers(size)
	p.exec = b.exec()
	controller := start(serve(command[0], namespace, "--kubeconfig", kubeconfig, "kafka"))
	kafka := newParent(namespace, "KafkaCluster", fmt.Sprintf(`{"image":%q,"listeners":[{"name":"plain","port":9092}],
		"pools":[{"name":"c","roles":["controller"],"replicas":%d},{"name":"b","roles":["broker"],"replicas":%d}]}`,
		image, controllers, size))
	fmt.Printf("\n%d brokers were ready in %.0f s.\n", size, timed(kafka.awaitReady))

	short, pod := size-1, fmt.Sprint(name(0), "-b-", controllers+size-1)
	b.load(size, short)
	pods := client.CoreV1().Pods(namespace)
	restart := []byte(`{"metadata":{"annotations":{"neap.dev/restart":"true"}}}`)
	first := must(pods.Patch(ctx, pod, types.MergePatchType, restart, metav1.PatchOptions{})).UID
	replaced := func() bool {
		now, err := pods.Get(ctx, pod, metav1.GetOptions{})
		return err != nil || now.UID != first
	}
	refused := timed(func() {
		await("the gate to refuse", func() bool {
			return strings.Contains(fmt.Sprint(kafka.condition("Ready")["message"]), fmt.Sprint("in sync for t0-", short))
		})
	})
	load := controller.load(func() { time.Sleep(30 * time.Second) })
	if replaced() {
		check(fmt.Errorf("%s was restarted past its gate", pod))
	}
	b.load(size, -1)
	allowed := timed(func() { await("the restart", replaced) })
	kafka.awaitReady()
	fmt.Printf("With %d partitions, the gate refused a restart in %.0f s, and neap took %.0f ms/s of CPU while it waited.\n",
		size*partitionsPerTopic, refused, load)
	fmt.Printf("The broker was stopped %.0f s after the partition had recovered. Peak RSS: %.0f MiB.\n", allowed, controller.peak())
	controller.stop()
}
