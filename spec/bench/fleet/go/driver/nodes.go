package main

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

func nodeName(i int) string { return fmt.Sprint("node-", i) }

// addNode gives it the long list of images that a real one has.
func addNode(i int) {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: nodeName(i), Labels: map[string]string{"pool": "edge"}}}
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	for n := range 20 {
		names := []string{fmt.Sprintf("example.com/app@sha256:%064d", n), fmt.Sprint("example.com/app:", n)}
		node.Status.Images = append(node.Status.Images, corev1.ContainerImage{Names: names, SizeBytes: 1 << 27})
	}
	must(client.CoreV1().Nodes().Create(ctx, node, metav1.CreateOptions{}))
}

func beat(i int) {
	patch := fmt.Appendf(nil, `{"status":{"conditions":[{"type":"Ready","lastHeartbeatTime":%q}]}}`, time.Now().Format(time.RFC3339))
	must(client.CoreV1().Nodes().PatchStatus(ctx, nodeName(i), patch))
}

// deploy plays Kubernetes, once the Deployment asks for a Pod on each node: it makes those from `from` on.
func deploy(namespace string, from, size int) {
	deployments := client.AppsV1().Deployments(namespace)
	await(fmt.Sprint(size, " replicas"), func() bool {
		deployment, err := deployments.Get(ctx, name(0), metav1.GetOptions{})
		return err == nil && int(*deployment.Spec.Replicas) == size
	})
	deployment := must(deployments.Get(ctx, name(0), metav1.GetOptions{}))
	deployment.Spec.Template.Labels["pod-template-hash"] = "played"
	inParallel(size-from, func(i int) {
		pod := &corev1.Pod{ObjectMeta: deployment.Spec.Template.ObjectMeta, Spec: deployment.Spec.Template.Spec}
		pod.Name, pod.Spec.NodeName = name(from+i), nodeName(from+i)
		must(client.CoreV1().Pods(namespace).Create(ctx, pod, metav1.CreateOptions{}))
	})
	status := fmt.Appendf(nil, `{"status":{"observedGeneration":%d,"replicas":%[2]d,"updatedReplicas":%[2]d,
		"readyReplicas":%[2]d,"availableReplicas":%[2]d}}`, deployment.Generation, size)
	must(deployments.Patch(ctx, name(0), types.MergePatchType, status, metav1.PatchOptions{}, "status"))
}

// manyNodes runs the shipped policy per-node, while every node sends a heartbeat and then one joins.
func manyNodes(command []string) {
	install(command[0], "per-node")
	size, namespace := 5**parents, newNamespace()
	awaitServiceAccount(namespace)
	inParallel(size, addNode)
	controller, metrics := startWatched(serve(command[0], namespace, "per-node"))
	service := newParent(namespace, "NodeService", fmt.Sprintf(`{"nodeSelector":{"pool":"edge"},
		"template":{"spec":{"containers":[{"name":"app","image":%q}]}}}`, image))
	deploy(namespace, 0, size)
	service.awaitReady()
	controller.rest()

	before := metrics.planning()
	inParallel(size, beat)
	controller.rest()
	beaten := metrics.planning()
	joined := timed(func() {
		addNode(size)
		deploy(namespace, size, size+1)
	})
	controller.rest()
	service.awaitReady()
	fmt.Printf("\nA heartbeat from each of %d nodes caused %.0f passes.\n", size, beaten.passes-before.passes)
	fmt.Printf("One more node had its Pod in %.1f s, with passes of %.0f ms. Peak RSS: %.0f MiB.\n",
		joined, metrics.planning().meanSince(beaten), controller.peak())
	controller.stop()
}
