/* What would happen to the parents that a policy has, if another took its place. */
#ifndef NEAP_CLI_AGAINST_FINDINGS_H
#define NEAP_CLI_AGAINST_FINDINGS_H

#include <neap/json.h>

typedef enum {
    CLI_REFUSES,  /* a parent that was valid is not */
    CLI_DROPS,    /* a stored value is lost */
    CLI_ABANDONS, /* a parent or its children are no longer served */
    CLI_RESTARTS,
    CLI_DELETES,
    CLI_NOTE, /* worth knowing, and no reason to fail */
} cli_effect;

/** Set `arena`, and zero the rest. */
typedef struct cli_findings {
    neap_arena *arena;
    struct cli_finding *first;
    size_t breaking; /* how many are no mere note */
} cli_findings;

void cli_found(cli_findings *findings, cli_effect effect, const char *format, ...) NEAP_PRINTF(3, 4);
/** In the order of their effects. */
void cli_findings_print(const cli_findings *findings);

#endif
