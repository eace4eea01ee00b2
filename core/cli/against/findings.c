#include "findings.h"

#include "cli/output/print.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <utlist.h>

typedef struct cli_finding {
    cli_effect effect;
    char text[1024];
    struct cli_finding *next;
} cli_finding;

void cli_found(cli_findings *findings, cli_effect effect, const char *format, ...)
{
    cli_finding *finding = NEAP_NEW(findings->arena, cli_finding, 1);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(finding->text, sizeof finding->text, format, arguments);
    va_end(arguments);
    finding->text[strcspn(finding->text, "\n")] = '\0';
    finding->effect = effect;
    LL_APPEND(findings->first, finding);
    findings->breaking += effect != CLI_NOTE;
}

void cli_findings_print(const cli_findings *findings)
{
    static const char *const names[] = {
        [CLI_REFUSES] = "refuses",   [CLI_DROPS] = "drops",     [CLI_ABANDONS] = "abandons",
        [CLI_RESTARTS] = "restarts", [CLI_DELETES] = "deletes", [CLI_NOTE] = "note",
    };
    for (size_t effect = 0; effect < NEAP_COUNT(names); effect++) {
        for (const cli_finding *finding = findings->first; finding; finding = finding->next) {
            if (finding->effect != effect)
                continue;
            cli_print(effect == CLI_NOTE ? CLI_DIM : CLI_RED, "  %-10s", names[effect]);
            cli_line(CLI_PLAIN, "%s", finding->text);
        }
    }
}
