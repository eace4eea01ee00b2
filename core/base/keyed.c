#include "keyed.h"

#include <openssl/evp.h>

bool neap_sum_digest(neap_sum *out, const char *algorithm, neap_bytes data)
{
    return EVP_Q_digest(NULL, algorithm, NULL, data.data, data.length, out->data, &out->length) == 1;
}

bool neap_sum_hmac(neap_sum *out, const char *algorithm, neap_bytes key, neap_bytes data)
{
    return EVP_Q_mac(NULL, "HMAC", NULL, algorithm, NULL, key.data, key.length,
                     (const unsigned char *)data.data, data.length, out->data, sizeof out->data,
                     &out->length);
}

bool neap_sum_pbkdf2(neap_sum *out, const char *algorithm, neap_bytes password, neap_bytes salt,
                     int iterations)
{
    const EVP_MD *digest = EVP_get_digestbyname(algorithm);
    out->length = digest ? (size_t)EVP_MD_get_size(digest) : 0;
    return digest &&
           PKCS5_PBKDF2_HMAC(password.data, (int)password.length, (const unsigned char *)salt.data,
                             (int)salt.length, iterations, digest, (int)out->length, out->data) == 1;
}
