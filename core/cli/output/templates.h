/* The files that `neap new` writes. */
#ifndef NEAP_CLI_OUTPUT_TEMPLATES_H
#define NEAP_CLI_OUTPUT_TEMPLATES_H

#include <stdbool.h>

/** In `text`, @name@ stands for the policy's name and @Kind@ for its parent's kind. */
typedef struct cli_template {
    const char *path;
    const char *text;
    bool private; /* only its owner may read it */
} cli_template;

/* Each list is ended by a zeroed one. */
extern const cli_template cli_templates[];        /* a policy over a Deployment */
extern const cli_template cli_member_templates[]; /* a member set with a model */
extern const cli_template cli_tool_templates[];   /* the settings that go with any policy */

#endif
