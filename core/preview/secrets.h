/* Finding Secrets' values wherever a policy or an application has put them, and replacing them. */
#ifndef NEAP_PREVIEW_REDACT_H
#define NEAP_PREVIEW_REDACT_H

#include "preview.h"

typedef enum {
    CLI_REDACT_MASKS,     /* for people: "(secret 1)" */
    CLI_REDACT_STAND_INS, /* for policies: "redacted-0001", equal exactly where the values were */
} cli_redaction;

typedef struct cli_redactor cli_redactor;

/**
 * Knows the values of the Secrets that a preview's passes saw or wanted, and the credentials in their probes.
 * It finds each as it is, in base64, and escaped for JSON or a URL. Outside Secrets it leaves alone what
 * would match by chance, or is no secret: values under 6 bytes, and those in an object's name or a policy's
 * text.
 */
cli_redactor *cli_redactor_new(const neap_preview *preview, cli_redaction style, neap_arena *arena);

/** From now on replaces `from` too. False if that changes nothing. */
bool cli_redactor_map(cli_redactor *redactor, const char *from, const char *to);

const char *cli_redact_text(cli_redactor *redactor, const char *text);
/** Every string value in `node`, in place. */
void cli_redact(cli_redactor *redactor, cJSON *node);
/** Likewise, and if the object is a Secret all its values, however short. */
void cli_redact_object(cli_redactor *redactor, cJSON *object);

bool cli_is_secret(const cJSON *object);

#endif
