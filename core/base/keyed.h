/* Digests by name, and those with a key, from OpenSSL. An algorithm is a name such as "sha256". */
#ifndef NEAP_BASE_KEYED_H
#define NEAP_BASE_KEYED_H

#include <stdbool.h>
#include <stddef.h>

typedef struct neap_bytes {
    const char *data;
    size_t length;
} neap_bytes;

typedef struct neap_sum {
    unsigned char data[64];
    size_t length; /* that of the algorithm's digests */
} neap_sum;

/* Each is false if OpenSSL cannot do it. */
bool neap_sum_digest(neap_sum *out, const char *algorithm, neap_bytes data);
bool neap_sum_hmac(neap_sum *out, const char *algorithm, neap_bytes key, neap_bytes data);
bool neap_sum_pbkdf2(neap_sum *out, const char *algorithm, neap_bytes password, neap_bytes salt,
                     int iterations);

#endif
