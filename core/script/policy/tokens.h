/* Lua text as words, strings and single characters. A token is a pointer into the text; the last is "". */
#ifndef NEAP_SCRIPT_POLICY_TOKENS_H
#define NEAP_SCRIPT_POLICY_TOKENS_H

#include <neap/arena.h>

#include <stdbool.h>

/** The first token at or after `at`, past blanks and comments. */
const char *neap_token_first(const char *at);
const char *neap_token_next(const char *at);
bool neap_token_is(const char *at, const char *text);
const char *neap_token_text(const char *at, neap_arena *arena);
/** What is between a string's quotes, less the backslashes; or NULL if the token is no string. */
const char *neap_token_string(const char *at, neap_arena *arena);

#endif
