#include "target.h"

int cli_target_get(cJSON **out, const preview_cluster *cluster, const neap_kind *kind, const char *name,
                   neap_arena *arena, neap_error *err)
{
    neap_buf path = NEAP_BUF_INIT;
    neap_kind_path(&path, kind, kind->namespaced ? cluster->ns : NULL, name);
    const char *what =
        kind->namespaced ? neap_arena_printf(arena, "%s/%s in namespace %s", kind->plural, name, cluster->ns)
                         : neap_arena_printf(arena, "%s/%s", kind->plural, name);
    neap_request request = {"GET", neap_buf_finish(&path, arena)};
    return neap_transport_fetch(out, cluster->transport, &request, "get", what, arena, err);
}
