package main

import (
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
)

// As the policy has them.
const postgresInterval, loopWait = 10 * time.Second, 10 * time.Second

// databases is a controller with its own namespace of PostgreSQL clusters, whose Patroni is played.
type databases struct {
	*pods
	controller subject
	parents    dynamic.ResourceInterface
	size       int
	activity   atomic.Int32
}

const (
	still = iota // nothing at all changes
	idle         // as a real Patroni without clients: it renews its lock, and its answers have the time in them
	busy         // clients write, so each answer has a new position, which Patroni also writes on its Pod
)

// clock is the time in seconds from that activity on, and otherwise 0.
func (d *databases) clock(from int32) int64 {
	if d.activity.Load() < from {
		return 0
	}
	return time.Now().Unix()
}

func (d *databases) patroni(reply http.ResponseWriter, set, member int) {
	const common = `"state":"running","postmaster_start_time":"2025-01-01 00:00:00.000000+00:00","server_version":150008,
		"timeline":1,"dcs_last_seen":%[1]d,"database_system_identifier":"7400000000000000000",
		"patroni":{"version":"4.0.4","scope":%[2]q}`
	const sender = `{"usename":"replicator","application_name":"%s-%d","client_addr":"192.0.2.1","state":"streaming",
		"sync_state":"async","sync_priority":0}`
	shared, position := fmt.Sprintf(common, d.clock(idle), name(set)), 1<<30+d.clock(busy)*1024
	if member == 0 {
		fmt.Fprintf(reply, `{%s,"role":"primary","xlog":{"location":%d},"replication":[%s,%s]}`,
			shared, position, fmt.Sprintf(sender, name(set), 1), fmt.Sprintf(sender, name(set), 2))
	} else {
		reply.WriteHeader(http.StatusServiceUnavailable)
		fmt.Fprintf(reply, `{%s,"role":"replica","xlog":{"received_location":%[2]d,"replayed_location":%[2]d}}`,
			shared, position)
	}
}

func (d *databases) annotate(configMap, annotations string) {
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%s}}}`, annotations)
	must(client.CoreV1().ConfigMaps(d.namespace).Patch(ctx, configMap, types.MergePatchType, patch, metav1.PatchOptions{}))
}

func (d *databases) renew(set int) {
	d.annotate(name(set)+"-leader", fmt.Sprintf(`"leader":"%s-0","ttl":"30","renewTime":%q,"optime":"%d"`,
		name(set), time.Now().Format(time.RFC3339Nano), d.clock(busy)))
}

// round is what one Patroni writes in each of its rounds.
func (d *databases) round(set, member int) {
	if member == 0 {
		d.renew(set)
	}
	if d.activity.Load() == busy {
		d.report(set, member)
	}
}

func (d *databases) report(set, member int) {
	status := fmt.Sprintf(`{"state":"running","xlog_location":%d}`, time.Now().Unix())
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{"status":%q}}}`, status)
	pod := fmt.Sprint(name(set), "-", member)
	must(client.CoreV1().Pods(d.namespace).Patch(ctx, pod, types.MergePatchType, patch, metav1.PatchOptions{}))
}

func (d *databases) keepWriting() {
	for turn, tick := 0, time.Tick(loopWait/time.Duration(members*d.size)); d.activity.Load() != still; turn++ {
		<-tick
		go d.round(turn%d.size, turn/d.size%members)
	}
}

func (d *databases) awaitReady() {
	for deadline, ready := time.Now().Add(time.Hour), 0; ready < d.size; time.Sleep(time.Duration(d.size) * 10 * time.Millisecond) {
		if time.Now().After(deadline) {
			check(fmt.Errorf("%d of %d clusters are ready: see %s.log", ready, d.size, *subjectConfig))
		}
		ready = 0
		for _, parent := range must(d.parents.List(ctx, metav1.ListOptions{ResourceVersion: "0"})).Items {
			if healthy, _, _ := unstructured.NestedInt64(parent.Object, "status", "healthyInstances"); healthy == members {
				ready++
			}
		}
	}
}

func (d *databases) grow(size int) {
	from := d.size
	inParallel(size-from, func(i int) {
		must(d.parents.Create(ctx, &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "apps.neap.dev/v1", "kind": "PostgresCluster",
			"metadata": map[string]any{"name": name(from + i)},
			"spec":     map[string]any{"instances": members, "image": image, "storage": map[string]any{"size": "1Gi"}},
		}}, metav1.CreateOptions{}))
	})
	d.size = size
	d.awaitReady()
	inParallel(size-from, func(i int) {
		d.annotate(name(from+i)+"-config", `"initialize":"7400000000000000000"`)
		d.renew(from + i)
	})
	time.Sleep(3 * postgresInterval)
}

func newDatabases(neap string) *databases {
	namespace := newNamespace()
	resource := schema.GroupVersionResource{Group: "apps.neap.dev", Version: "v1", Resource: "postgresclusters"}
	p, kubeconfig := newPods(namespace)
	d := &databases{pods: p, parents: must(dynamic.NewForConfig(admin)).Resource(resource).Namespace(namespace)}
	p.reply = d.patroni
	d.controller = start(serve(neap, namespace, "--kubeconfig", kubeconfig, "postgres"))
	return d
}

// resting is the CPU time of each of three intervals in ms/s, and how often a member is asked, in a minute.
type resting struct {
	loads []float64
	asked float64
}

func (d *databases) rest(activity int32) (r resting) {
	d.activity.Store(activity)
	defer time.Sleep(time.Second) // for keepWriting to end
	defer d.activity.Store(still)
	go d.keepWriting()
	time.Sleep(2 * postgresInterval)
	d.behave(0, 0)
	for range 3 {
		r.loads = append(r.loads, d.controller.load(func() { time.Sleep(postgresInterval) }))
	}
	d.locked(func() {
		for _, times := range d.asked {
			r.asked += float64(len(times)) * 60 / (3 * postgresInterval.Seconds()) / float64(members*d.size)
		}
	})
	return r
}

func (d *databases) replacements() (times []float64) {
	for i := range 9 {
		times = append(times, d.replace(name(i*(d.size-1)/8)+"-2"))
	}
	return times
}

func both(one, other func()) {
	var group sync.WaitGroup
	group.Go(one)
	group.Go(other)
	group.Wait()
}

// postgres runs the shipped policy beside the release's, at the same time. COMMAND is the two programs.
func postgres(command []string) {
	install(command[0], "postgres")
	now, release := newDatabases(command[0]), newDatabases(command[1])
	both(func() { now.grow(*parents / 5) }, func() { release.grow(*parents / 5) })
	for activity, title := range []string{still: "still", idle: "idle", busy: "busy"} {
		var ours, theirs resting
		both(func() { ours = now.rest(int32(activity)) }, func() { theirs = release.rest(int32(activity)) })
		heading(fmt.Sprintf("%d PostgreSQL clusters, %s", now.size, title), "The release", "This build")
		spread("CPU, ms/s", theirs.loads, ours.loads)
		row("Probes of a member in a minute", theirs.asked, ours.asked)
	}
	row("Peak RSS, MiB", release.controller.peak(), now.controller.peak())
	both(now.controller.stop, release.controller.stop)
}

// manyPostgres runs the shipped policy on a fleet, and on ten times as many.
func manyPostgres(command []string) {
	install(command[0], "postgres")
	d := newDatabases(command[0])
	d.grow(*parents / 5)
	few, peak, replaced := d.rest(idle), d.controller.peak(), d.replacements()
	heading("PostgreSQL clusters, idle", fmt.Sprint(d.size), fmt.Sprint(10*d.size))
	d.grow(10 * d.size)
	many := d.rest(idle)
	spread("CPU, ms/s", few.loads, many.loads)
	row("Probes of a member in a minute", few.asked, many.asked)
	spread("A lost Pod is replaced, ms", replaced, d.replacements())
	row("Peak RSS, MiB", peak, d.controller.peak())
	d.controller.stop()
}
