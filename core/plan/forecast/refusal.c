#include "refusal.h"

#include "kube/schema/operation.h"

#include <string.h>

bool neap_forecast_holds_operation(const cJSON *forecast, const cJSON *operation)
{
    const char *message = neap_json_str(operation, "/status/message");
    if (!message || !neap_json_get(forecast, "waiting") || neap_operation_finished(operation))
        return false;
    return strstr(message, NEAP_REFUSAL_APPROVAL) || strstr(message, NEAP_REFUSAL_WINDOW) ||
           strstr(message, NEAP_REFUSAL_INVALID);
}
