/* Keys and X.509 certificates, as PEM text, on OpenSSL's own calls. Times are seconds since 1970. */
#ifndef NEAP_BASE_X509_H
#define NEAP_BASE_X509_H

#include <neap/json.h>

/** The P-256 key that follows from `seed`, in PKCS#8. The seed is as secret as the key. */
const char *neap_x509_key(const char *seed, neap_arena *arena);

typedef struct neap_x509_request {
    const char *key, *common_name;
    const cJSON *names; /* DNS names and IP addresses; may be NULL */
    int64_t not_before, not_after;
    const char *issuer, *issuer_key; /* both NULL for a CA, which signs itself */
} neap_x509_request;

/** A certificate for both servers and clients, or for a CA. Its serial number is random. */
int neap_x509_issue(const char **out, const neap_x509_request *request, neap_arena *arena, neap_error *err);

typedef struct neap_x509_facts {
    int64_t not_before, not_after;
    bool is_ca;
    char common_name[65]; /* empty if it has none */
    const char *key;      /* in PKCS#8, if one was given */
} neap_x509_facts;

/**
 * Reads the first certificate of `chain`. It fails unless `key` is its key and the chain leads to one of
 * `roots`; either may be NULL. An expired certificate is no failure.
 */
int neap_x509_read(neap_x509_facts *out, const char *chain, const char *key, const char *roots,
                   neap_arena *arena, neap_error *err);

#endif
