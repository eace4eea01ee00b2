/* Reading Lua files from disk. */
#ifndef NEAP_SCRIPT_POLICY_FOLDER_H
#define NEAP_SCRIPT_POLICY_FOLDER_H

#include <neap/json.h>

/** A file's text as a string, if it is UTF-8. */
int neap_read_lua_file(cJSON **out, const char *path, neap_arena *arena, neap_error *err);

/**
 * The text of each wanted file below `folder`, by its path there. Hidden files and folders are passed over.
 * Links are followed, as a mounted ConfigMap needs, but never out of the folder.
 */
int neap_read_lua_folder(cJSON **out, const char *folder, bool (*wanted)(const char *path), neap_arena *arena,
                         neap_error *err);

#endif
