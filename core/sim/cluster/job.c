#include "workload.h"

#include <sys/param.h>

void sim_run_job(const sim_workload *workload)
{
    sim_server *server = workload->server;
    if (neap_json_first(neap_json_at(workload->entry->json, "/status/conditions"))) {
        int64_t ttl = neap_json_int(workload->spec, "/ttlSecondsAfterFinished", -1);
        sim_target target = sim_target_of(workload->entry, SIM_CONTROLLER_MANAGER);
        if (ttl >= 0 && ttl <= INT32_MAX &&
            sim_cluster_reached(workload->cluster, workload->entry->changed_at + ttl * 1000))
            sim_delete(server, &target, sim_json(server, "{'propagationPolicy':'Foreground'}"));
        return;
    }
    int succeeded = 0, failed = 0;
    SIM_EACH (pod, workload->pods) {
        succeeded += pod->pod.ended && !pod->pod.exit_code;
        failed += pod->pod.ended && pod->pod.exit_code;
    }
    int left = (int)neap_json_int(workload->spec, "/completions", 1) - succeeded;
    const char *outcome = "";
    if (left <= 0)
        outcome = "{'type':'Complete','status':'True'}";
    else if (failed > neap_json_int(workload->spec, "/backoffLimit", 6))
        outcome = "{'type':'Failed','status':'True','reason':'BackoffLimitExceeded','message':'Job has "
                  "reached the specified backoff limit'}";
    else if (!neap_json_true(workload->spec, "/suspend"))
        sim_workload_create_pods(workload, MIN(left, (int)neap_json_int(workload->spec, "/parallelism", 1)) -
                                               workload->live);
    sim_set_status(server, workload->entry,
                   sim_json(server, "{'active':%d,'succeeded':%d,'failed':%d,'conditions':[%s]}",
                            workload->live, succeeded, failed, outcome));
}
