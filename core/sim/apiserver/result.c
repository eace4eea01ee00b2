/* The targets of requests, and the Status objects that refuse them. */
#include "api.h"

#include <stdarg.h>
#include <stdio.h>

sim_target sim_target_of(const sim_entry *entry, const char *manager)
{
    return (sim_target){.kind = entry->kind, .ns = entry->ns, .name = entry->name, .manager = manager};
}

sim_result sim_refuse(sim_server *server, int status, const char *reason, const char *format, ...)
{
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    cJSON *body =
        sim_json(server, "{'kind':'Status','apiVersion':'v1','status':'Failure','reason':'%s','code':%d}",
                 reason, status);
    neap_json_set(&server->scratch, body, "message",
                  neap_json_bytes(&server->scratch, message, strlen(message)));
    return (sim_result){status, body};
}

sim_result sim_not_found(sim_server *server, const sim_target *target)
{
    return sim_refuse(server, 404, "NotFound", "%s \"%s\" not found", target->kind->plural, target->name);
}
