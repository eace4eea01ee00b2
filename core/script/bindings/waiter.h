/* Lets a script wait for the answers to its probes, where it would otherwise be abandoned. */
#ifndef NEAP_SCRIPT_BINDINGS_WAITER_H
#define NEAP_SCRIPT_BINDINGS_WAITER_H

#include <neap/script.h>

typedef struct neap_waiter {
    /** True once the open questions have their answers; false to have the script abandoned. */
    bool (*wait)(void *arg);
    void *arg;
    /** Another script needs the sandbox: makes `wait` return false, and returns when the script has ended. */
    void (*give_way)(void);
} neap_waiter;

void neap_script_set_waiter(neap_script *script, neap_waiter waiter);

#endif
