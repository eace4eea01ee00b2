#include "scheduler.h"

#include "pod.h"
#include "taints.h"
#include "volumes.h"

#include <neap/text.h>

#define REQUIRED "requiredDuringSchedulingIgnoredDuringExecution"
#define PREFERRED "preferredDuringSchedulingIgnoredDuringExecution"
#define CLAIM "v1/PersistentVolumeClaim"

enum {
    SPREAD_WEIGHT = 100
};

/* Why a node does not take a Pod. */
typedef enum {
    FITS,
    UNSUITED,
    REPELLED,
    CORDONED,
    TAINTED,
    VOLUME_ELSEWHERE,
    VERDICTS
} verdict;

static const char *const verdict_texts[] = {
    [UNSUITED] = "didn't match Pod's node affinity/selector",
    [REPELLED] = "didn't match pod anti-affinity rules",
    [CORDONED] = "were unschedulable",
    [TAINTED] = "had untolerated taint",
    [VOLUME_ELSEWHERE] = "had volume node affinity conflict",
};

typedef struct placement {
    sim_server *server;
    const sim_entry *pod;
    const cJSON *spec;
    bool patient;       /* it looks past Pods that are terminating */
    sim_entry **claims; /* those of the Pod's that exist, ended by NULL */
} placement;

static bool matches(sim_server *server, const cJSON *wanted, const cJSON *labels)
{
    const neap_selector *selector = NULL;
    return !wanted || (neap_selector_from_json(&selector, wanted, &server->scratch, NULL) == NEAP_OK &&
                       neap_selector_matches(selector, labels));
}

static bool matches_terms(sim_server *server, const cJSON *terms, const sim_entry *node)
{
    NEAP_JSON_EACH (term, terms) {
        if (!neap_json_get(term, "matchExpressions") || matches(server, term, node->labels))
            return true;
    }
    return !terms;
}

bool sim_node_suits(sim_server *server, const sim_entry *node, const cJSON *pod_spec)
{
    return matches(server, neap_json_get(pod_spec, "nodeSelector"), node->labels) &&
           matches_terms(
               server, neap_json_at(pod_spec, "/affinity/nodeAffinity/" REQUIRED "/nodeSelectorTerms"), node);
}

/* The Pods that a term selects in the node's topology domain. */
static int64_t neighbours(const placement *place, const cJSON *term, const sim_entry *node)
{
    const char *key = neap_json_str(term, "/topologyKey");
    const cJSON *domain = key ? neap_json_get(node->labels, key) : NULL;
    const cJSON *wanted = neap_json_get(term, "labelSelector");
    const neap_selector *selector = NULL;
    int64_t count = 0;
    if (!domain || !wanted || neap_selector_from_json(&selector, wanted, &place->server->scratch, NULL) < 0)
        return 0;
    SIM_EACH (other, sim_list(place->server, place->pod->kind, place->pod->ns)) {
        const sim_entry *host = other->pod.ended || (place->patient && other->deleting)
                                    ? NULL
                                    : sim_pod_node(place->server, other);
        count += host && neap_json_equal(domain, neap_json_get(host->labels, key)) &&
                 neap_selector_matches(selector, other->labels);
    }
    return count;
}

static verdict judge_affinity(const placement *place, const sim_entry *node)
{
    if (!sim_node_suits(place->server, node, place->spec))
        return UNSUITED;
    NEAP_JSON_EACH (term, neap_json_at(place->spec, "/affinity/podAntiAffinity/" REQUIRED)) {
        if (neighbours(place, term, node))
            return REPELLED;
    }
    return FITS;
}

static verdict judge_service(const placement *place, const sim_entry *node)
{
    const char *taint = sim_taint_against(node, place->spec, false);
    if (taint)
        return neap_same(taint, SIM_TAINT_CORDONED) ? CORDONED : TAINTED;
    SIM_EACH (claim, place->claims) {
        const char *home = sim_claim_node(place->server, claim);
        if ((home && !neap_same(home, node->name)) ||
            !matches_terms(place->server, sim_claim_terms(place->server, claim), node))
            return VOLUME_ELSEWHERE;
    }
    return FITS;
}

static int64_t crowding(const placement *place, const sim_entry *node)
{
    int64_t sum = 0;
    NEAP_JSON_EACH (wish, neap_json_at(place->spec, "/affinity/podAntiAffinity/" PREFERRED))
        sum += neap_json_int(wish, "/weight", 1) % 1000 *
               neighbours(place, neap_json_get(wish, "podAffinityTerm"), node);
    NEAP_JSON_EACH (constraint, neap_json_get(place->spec, "topologySpreadConstraints"))
        sum += SPREAD_WEIGHT * neighbours(place, constraint, node);
    return sum;
}

static bool suits_any(const placement *place, sim_entry **nodes)
{
    placement later = *place;
    later.patient = true;
    SIM_EACH (node, nodes) {
        if (judge_affinity(&later, node) == FITS)
            return true;
    }
    return false;
}

/* Stand-ins make room for a Pod that none of them would suit, since the real cluster may have other nodes. */
static sim_entry *choose(const placement *place, bool stand_ins, int counts[VERDICTS])
{
    sim_entry **nodes = sim_list(place->server, sim_kind(place->server, "v1/Node"), NULL), *best = NULL;
    bool lenient = stand_ins && !suits_any(place, nodes);
    int64_t least = 0;
    SIM_EACH (node, nodes) {
        verdict found = judge_service(place, node);
        if (found == FITS && !lenient)
            found = judge_affinity(place, node);
        counts[found]++;
        int64_t crowd = found == FITS ? crowding(place, node) : 0;
        if (found == FITS && (!best || crowd < least || (crowd == least && node->counter < best->counter))) {
            best = node;
            least = crowd;
        }
    }
    return best;
}

static const char *explain(sim_server *server, const int counts[VERDICTS])
{
    neap_buf causes = NEAP_BUF_INIT;
    int total = 0;
    for (int i = FITS + 1; i < VERDICTS; i++) {
        if (counts[i])
            neap_buf_printf(&causes, "%s %d node(s) %s", total ? "," : ":", counts[i], verdict_texts[i]);
        total += counts[i];
    }
    return neap_arena_printf(&server->scratch, "0/%d nodes are available%s.", total,
                             neap_buf_finish(&causes, &server->scratch));
}

/* Returns why the Pod must wait for a claim, or NULL. */
static const char *find_claims(placement *place)
{
    sim_server *server = place->server;
    const cJSON *names = sim_pod_uses(server, place->pod, CLAIM);
    sim_entry **next = place->claims = NEAP_NEW(&server->scratch, sim_entry *, neap_json_count(names) + 1);
    NEAP_JSON_EACH (name, names) {
        sim_entry *claim = *next++ = sim_get(server, sim_kind(server, CLAIM), place->pod->ns, name->string);
        if (!claim || claim->deleting)
            return neap_arena_printf(&server->scratch, "persistentvolumeclaim \"%s\" %s", name->string,
                                     claim ? "is being deleted" : "not found");
        if (!sim_claim_can_bind(server, claim))
            return "pod has unbound immediate PersistentVolumeClaims";
    }
    return NULL;
}

const char *sim_schedule_pod(sim_cluster *cluster, sim_entry *pod)
{
    sim_server *server = &cluster->server;
    placement place = {server, pod, neap_json_get(pod->json, "spec")};
    int counts[VERDICTS] = {0};
    const char *wait = find_claims(&place);
    if (wait)
        return wait;
    sim_entry *node = choose(&place, cluster->stand_in_nodes, counts);
    if (!node)
        return explain(server, counts);
    node->counter++;
    SIM_EACH (claim, place.claims)
        sim_claim_place(server, claim, node);
    cJSON *object = sim_edit(server, pod);
    neap_json_set_str(&server->scratch, neap_json_ensure(&server->scratch, object, "/spec"), "nodeName",
                      node->name);
    sim_store(server, pod->kind, pod, object);
    return NULL;
}
