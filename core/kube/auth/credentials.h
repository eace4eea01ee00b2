/* The tokens and certificates of the moment. Files rotate, and what a plugin gives expires. */
#ifndef NEAP_KUBE_AUTH_CREDENTIALS_H
#define NEAP_KUBE_AUTH_CREDENTIALS_H

#include "plugin.h"

typedef enum {
    NEAP_CREDENTIALS_READY,
    NEAP_CREDENTIALS_PENDING, /* `settled` will be called */
    NEAP_CREDENTIALS_FAILED,  /* see `error` */
} neap_credentials_state;

/** Set the first four members and zero the rest. */
typedef struct neap_credentials {
    neap_loop *loop;
    const neap_config *config;
    void (*settled)(void *arg);
    void *arg;

    char *ca, *cert, *key, *token; /* each may be NULL */
    unsigned generation;           /* grows whenever they may have changed */
    neap_error error;
    int64_t good_until;
    neap_plugin *plugin;
} neap_credentials;

/** Reads the files. Later, one that cannot be read leaves what it last held in use. */
int neap_credentials_open(neap_credentials *credentials, neap_error *err);
void neap_credentials_close(neap_credentials *credentials);

/** Renews them if it is time. */
neap_credentials_state neap_credentials_check(neap_credentials *credentials);
/** The server refused those of `generation`. */
void neap_credentials_reject(neap_credentials *credentials, unsigned generation);

#endif
