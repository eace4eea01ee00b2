#include "files.h"

#include <neap/text.h>
#include <neap/yaml.h>

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

typedef struct reader {
    cli_entry **tail;
    const char *file;
    neap_arena *arena;
} reader;

int cli_line_of(const cJSON *object, const char *pointer)
{
    const cJSON *node = neap_json_at(object, pointer);
    return node && node->valueint ? node->valueint : object->valueint;
}

static int require_text(const reader *r, const cJSON *object, const char *key, neap_error *err)
{
    const cJSON *value = neap_json_get(object, key);
    if (cJSON_IsString(value) && *value->valuestring)
        return NEAP_OK;
    if (value)
        return neap_fail(err, NEAP_EINVALID, "%s:%d: %s must be a string that is not empty", r->file,
                         value->valueint, key);
    NEAP_JSON_EACH (field, object)
        if (strcasecmp(field->string, key) == 0)
            return neap_fail(err, NEAP_EINVALID, "%s:%d: unknown field \"%s\"; did you mean \"%s\"?", r->file,
                             field->valueint, field->string, key);
    return neap_fail(err, NEAP_EINVALID, "%s:%d: the object has no %s", r->file, object->valueint, key);
}

static bool is_list(const cJSON *object)
{
    const char *kind = neap_json_str(object, "/kind");
    size_t length = strlen(kind);
    const cJSON *items = neap_json_get(object, "items");
    return neap_same(kind, "List") || (length > 4 && neap_same(kind + length - 4, "List") &&
                                       (cJSON_IsArray(items) || cJSON_IsNull(items)));
}

/* The API server leaves apiVersion and kind out of the items of a PodList and its like. */
static void inherit_kind(cJSON *item, const cJSON *list, neap_arena *arena)
{
    const char *kind = neap_json_str(list, "/kind");
    if (!cJSON_IsObject(item) || neap_json_get(item, "kind") || neap_same(kind, "List"))
        return;
    neap_json_set_str(arena, item, "apiVersion", neap_json_str(list, "/apiVersion"));
    neap_json_set_str(arena, item, "kind", neap_arena_strndup(arena, kind, strlen(kind) - 4));
}

static int add_document(reader *r, cJSON *object, neap_error *err);

static int add_items(reader *r, const cJSON *list, neap_error *err)
{
    cJSON *items = neap_json_get(list, "items");
    if (items && !cJSON_IsArray(items) && !cJSON_IsNull(items) && !(cJSON_IsObject(items) && !items->child))
        return neap_fail(err, NEAP_EINVALID, "%s:%d: items must be a list", r->file, items->valueint);
    int rc = NEAP_OK;
    while (rc == NEAP_OK && neap_json_first(items)) {
        cJSON *item = neap_json_detach(items, neap_json_first(items));
        inherit_kind(item, list, r->arena);
        rc = add_document(r, item, err);
    }
    return rc;
}

static int add_document(reader *r, cJSON *object, neap_error *err)
{
    if (!cJSON_IsObject(object))
        return neap_fail(err, NEAP_EINVALID, "%s:%d: expected a Kubernetes object, found a %s", r->file,
                         object->valueint, neap_json_type_name(object));
    if (require_text(r, object, "apiVersion", err) < 0 || require_text(r, object, "kind", err) < 0)
        return err->code;
    if (is_list(object))
        return add_items(r, object, err);
    cli_entry *entry = NEAP_NEW(r->arena, cli_entry, 1);
    *entry = (cli_entry){object, r->file};
    *r->tail = entry;
    r->tail = &entry->next;
    return NEAP_OK;
}

static int read_file(reader *r, const char *path, neap_error *err)
{
    cJSON *documents = NULL;
    int rc = neap_yaml_read_file(&documents, path, r->arena, err);
    r->file = neap_same(path, "-") ? "<stdin>" : path;
    while (rc == NEAP_OK && neap_json_first(documents))
        rc = add_document(r, neap_json_detach(documents, neap_json_first(documents)), err);
    return rc;
}

static int is_manifest(const struct dirent *entry)
{
    const char *dot = strrchr(entry->d_name, '.');
    return entry->d_name[0] != '.' && dot &&
           (strcasecmp(dot, ".yaml") == 0 || strcasecmp(dot, ".yml") == 0 || strcasecmp(dot, ".json") == 0);
}

static bool is_folder(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

static int read_folder(reader *r, const char *folder, neap_error *err)
{
    struct dirent **names = NULL;
    int count = scandir(folder, &names, is_manifest, alphasort), rc = NEAP_OK;
    if (count < 0)
        return neap_fail(err, NEAP_EINVALID, "%s: %s", folder, strerror(errno));
    if (count == 0)
        rc = neap_fail(err, NEAP_EINVALID, "%s: the folder has no .yaml, .yml or .json file", folder);
    const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
    for (int i = 0; i < count; i++) {
        const char *path = neap_arena_printf(r->arena, "%s%s%s", folder, slash, names[i]->d_name);
        if (rc == NEAP_OK && !is_folder(path))
            rc = read_file(r, path, err);
        free(names[i]);
    }
    free((void *)names);
    return rc;
}

int cli_files_read(cli_entry **out, cli_strings paths, neap_arena *arena, neap_error *err)
{
    reader r = {.tail = out, .arena = arena};
    int rc = NEAP_OK;
    *out = NULL;
    for (size_t i = 0; rc == NEAP_OK && i < paths.count; i++) {
        const char *path = paths.items[i];
        rc = !neap_same(path, "-") && is_folder(path) ? read_folder(&r, path, err) : read_file(&r, path, err);
    }
    return rc;
}
