/* Reading a folder of Lua files, and of what they read, from disk. */
#ifndef NEAP_SCRIPT_POLICY_FOLDER_H
#define NEAP_SCRIPT_POLICY_FOLDER_H

#include <neap/json.h>

bool neap_is_lua_path(const char *path);
/** Whether the path, in a policy's folder, is part of the application's model. */
bool neap_is_model_path(const char *path);
/** Whether it is part of the specs. */
bool neap_is_spec_path(const char *path);

/** A file's text as a string, if it is UTF-8. */
int neap_read_lua_file(cJSON **out, const char *path, neap_arena *arena, neap_error *err);

/**
 * The text of each wanted file below `folder`, by its path there. Hidden files and folders are passed over.
 * Links are followed, as a mounted ConfigMap needs, but never out of the folder.
 */
int neap_read_lua_folder(cJSON **out, const char *folder, bool (*wanted)(const char *path), neap_arena *arena,
                         neap_error *err);

/** Likewise, but only the paths, as the keys of `out`. Links to files are listed wherever they lead. */
int neap_list_folder(cJSON **out, const char *folder, bool (*wanted)(const char *path), neap_arena *arena,
                     neap_error *err);

/** NEAP_ENOTFOUND if `folder` has no file at `path`, and NEAP_EINVALID if a link leads out of it. */
int neap_check_inside(const char *folder, const char *path, neap_arena *arena, neap_error *err);

#endif
