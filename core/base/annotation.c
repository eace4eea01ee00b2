#include "annotation.h"

#include <neap/format.h>

#include <string.h>
#include <strings.h>

#define SPACE " \t\r\n"

bool neap_means_no(const char *value)
{
    static const char *const words[] = {"false", "no", "off", "0"};
    value += strspn(value, SPACE);
    for (size_t i = 0; i < NEAP_COUNT(words); i++) {
        size_t length = strlen(words[i]);
        if (strncasecmp(value, words[i], length) == 0 && !value[length + strspn(value + length, SPACE)])
            return true;
    }
    return false;
}

const char *neap_asked(const cJSON *object, const char *key)
{
    const char *value = neap_json_str(neap_json_get(neap_json_at(object, "/metadata/annotations"), key), "");
    return value && !neap_means_no(value) ? value : NULL;
}

cJSON *neap_defaults_among(const cJSON *annotations, neap_arena *arena)
{
    static const char *const keys[] = {NEAP_ANNOTATION_WINDOW, NEAP_ANNOTATION_APPROVAL,
                                       NEAP_ANNOTATION_APPROVED};
    cJSON *defaults = neap_json_object(arena);
    for (size_t i = 0; i < NEAP_COUNT(keys); i++)
        neap_json_set_str(arena, defaults, keys[i], neap_json_str(neap_json_get(annotations, keys[i]), ""));
    return defaults->child ? defaults : NULL;
}
