#include "x509.h"

#include <neap/text.h>

#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/param_build.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    SERIAL_BITS = 127,
    POINT_SIZE = 65
};

/* Adds OpenSSL's reason, and empties its queue, which libcurl reads too. */
static int fail(neap_error *err, const char *what)
{
    const char *reason = ERR_reason_error_string(ERR_peek_error());
    ERR_clear_error();
    return reason ? neap_fail(err, NEAP_EINVALID, "%s (%s)", what, reason)
                  : neap_fail(err, NEAP_EINVALID, "%s", what);
}

/* Without it, OpenSSL would ask at the terminal. */
static int no_password(char *buffer, int size, int writing,
                       void *arg) /* NOLINT(readability-non-const-parameter) */
{
    (void)buffer, (void)size, (void)writing, (void)arg;
    return -1;
}

static EVP_PKEY *parse_key(const char *text)
{
    BIO *in = BIO_new_mem_buf(text, -1);
    EVP_PKEY *key = PEM_read_bio_PrivateKey(in, NULL, no_password, NULL);
    BIO_free(in);
    return key;
}

/* NULL unless the text has a certificate, and every one is whole. */
static STACK_OF(X509) * parse_certificates(const char *text)
{
    BIO *in = BIO_new_mem_buf(text, -1);
    STACK_OF(X509) *all = sk_X509_new_null();
    for (X509 *one; (one = PEM_read_bio_X509(in, NULL, no_password, NULL));)
        sk_X509_push(all, one);
    BIO_free(in);
    if (sk_X509_num(all) > 0 && ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE) {
        ERR_clear_error();
        return all;
    }
    sk_X509_pop_free(all, X509_free);
    return NULL;
}

/* Frees `out`. */
static const char *take_text(BIO *out, bool written, neap_arena *arena)
{
    char *bytes = NULL;
    long length = BIO_get_mem_data(out, &bytes);
    const char *text = written ? neap_arena_strndup(arena, bytes, (size_t)length) : NULL;
    BIO_free(out);
    return text;
}

static const char *print_key(const EVP_PKEY *key, neap_arena *arena)
{
    BIO *out = BIO_new(BIO_s_mem());
    return take_text(out, key && PEM_write_bio_PrivateKey(out, key, NULL, NULL, 0, NULL, NULL) == 1, arena);
}

/* Keys */

static EVP_PKEY *key_of(const EC_GROUP *group, const BIGNUM *secret)
{
    unsigned char public[POINT_SIZE];
    EC_POINT *point = EC_POINT_new(group);
    OSSL_PARAM_BLD *builder = OSSL_PARAM_BLD_new();
    bool built =
        EC_POINT_mul(group, point, secret, NULL, NULL, NULL) &&
        EC_POINT_point2oct(group, point, POINT_CONVERSION_UNCOMPRESSED, public, sizeof public, NULL) &&
        OSSL_PARAM_BLD_push_utf8_string(builder, OSSL_PKEY_PARAM_GROUP_NAME, SN_X9_62_prime256v1, 0) &&
        OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_PRIV_KEY, secret) &&
        OSSL_PARAM_BLD_push_octet_string(builder, OSSL_PKEY_PARAM_PUB_KEY, public, sizeof public);
    OSSL_PARAM *params = built ? OSSL_PARAM_BLD_to_param(builder) : NULL;
    EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_from_name(NULL, "EC", NULL);
    EVP_PKEY *key = NULL;
    if (params && EVP_PKEY_fromdata_init(context) == 1)
        EVP_PKEY_fromdata(context, &key, EVP_PKEY_KEYPAIR, params);
    EVP_PKEY_CTX_free(context);
    OSSL_PARAM_free(params);
    OSSL_PARAM_BLD_free(builder);
    EC_POINT_free(point);
    return key;
}

/* Twice the bits of the group's order leave no bias worth the name (FIPS 186-5, A.2.1). */
const char *neap_x509_key(const char *seed, neap_arena *arena)
{
    unsigned char bits[SHA512_DIGEST_LENGTH];
    EC_GROUP *group = EC_GROUP_new_by_curve_name(NID_X9_62_prime256v1);
    BN_CTX *context = BN_CTX_new();
    BIGNUM *secret = BN_new(), *range = BN_dup(EC_GROUP_get0_order(group));
    bool derived = SHA512((const unsigned char *)seed, strlen(seed), bits) &&
                   BN_bin2bn(bits, sizeof bits, secret) && BN_sub_word(range, 1) &&
                   BN_mod(secret, secret, range, context) && BN_add_word(secret, 1);
    EVP_PKEY *key = derived ? key_of(group, secret) : NULL;
    const char *text = print_key(key, arena);
    EVP_PKEY_free(key);
    BN_free(range);
    BN_clear_free(secret);
    BN_CTX_free(context);
    EC_GROUP_free(group);
    return text;
}

/* Issuing */

static bool add_extension(X509 *certificate, X509 *issuer, int nid, const char *value)
{
    X509V3_CTX context = {0};
    X509V3_set_ctx(&context, issuer, certificate, NULL, NULL, 0);
    X509_EXTENSION *extension = X509V3_EXT_nconf_nid(NULL, &context, nid, value);
    bool added = extension && X509_add_ext(certificate, extension, -1);
    X509_EXTENSION_free(extension);
    return added;
}

static bool add_usage(X509 *certificate, X509 *issuer)
{
    bool is_ca = certificate == issuer;
    return add_extension(certificate, issuer, NID_basic_constraints,
                         is_ca ? "critical,CA:TRUE,pathlen:0" : "critical,CA:FALSE") &&
           add_extension(certificate, issuer, NID_key_usage,
                         is_ca ? "critical,keyCertSign,cRLSign" : "critical,digitalSignature") &&
           add_extension(certificate, issuer, NID_subject_key_identifier, "hash") &&
           (is_ca || (add_extension(certificate, issuer, NID_authority_key_identifier, "keyid") &&
                      add_extension(certificate, issuer, NID_ext_key_usage, "serverAuth,clientAuth")));
}

/* One by one, since OpenSSL's syntax for a list would read a comma in a name. */
static bool add_names(X509 *certificate, const cJSON *names)
{
    GENERAL_NAMES *all = GENERAL_NAMES_new();
    bool added = true;
    NEAP_JSON_EACH (name, names) {
        ASN1_OCTET_STRING *address = a2i_IPADDRESS(name->valuestring);
        GENERAL_NAME *one =
            a2i_GENERAL_NAME(NULL, NULL, NULL, address ? GEN_IPADD : GEN_DNS, name->valuestring, 0);
        ASN1_OCTET_STRING_free(address);
        added = one && sk_GENERAL_NAME_push(all, one) > 0 && added;
    }
    if (added && sk_GENERAL_NAME_num(all) > 0)
        added = X509_add1_ext_i2d(certificate, NID_subject_alt_name, all, 0, X509V3_ADD_DEFAULT) == 1;
    GENERAL_NAMES_free(all);
    return added;
}

static bool set_serial(X509 *certificate)
{
    BIGNUM *serial = BN_new();
    bool set = BN_rand(serial, SERIAL_BITS, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) &&
               BN_to_ASN1_INTEGER(serial, X509_get_serialNumber(certificate));
    BN_free(serial);
    return set;
}

static bool describe(X509 *certificate, X509 *issuer, EVP_PKEY *key, const neap_x509_request *request)
{
    return X509_set_version(certificate, X509_VERSION_3) && set_serial(certificate) &&
           X509_NAME_add_entry_by_NID(X509_get_subject_name(certificate), NID_commonName, MBSTRING_UTF8,
                                      (const unsigned char *)request->common_name, -1, -1, 0) &&
           X509_set_issuer_name(certificate, X509_get_subject_name(issuer)) &&
           ASN1_TIME_set(X509_getm_notBefore(certificate), (time_t)request->not_before) &&
           ASN1_TIME_set(X509_getm_notAfter(certificate), (time_t)request->not_after) &&
           X509_set_pubkey(certificate, key) && add_usage(certificate, issuer) &&
           add_names(certificate, request->names);
}

int neap_x509_issue(const char **out, const neap_x509_request *request, neap_arena *arena, neap_error *err)
{
    X509 *certificate = X509_new();
    STACK_OF(X509) *issuers = request->issuer ? parse_certificates(request->issuer) : NULL;
    X509 *issuer = request->issuer ? sk_X509_value(issuers, 0) : certificate;
    EVP_PKEY *key = parse_key(request->key);
    EVP_PKEY *signer = parse_key(request->issuer_key ? request->issuer_key : request->key);
    BIO *text = BIO_new(BIO_s_mem());
    *out = take_text(text,
                     issuer && key && signer && describe(certificate, issuer, key, request) &&
                         X509_sign(certificate, signer, EVP_sha256()) > 0 &&
                         PEM_write_bio_X509(text, certificate),
                     arena);
    EVP_PKEY_free(signer);
    EVP_PKEY_free(key);
    sk_X509_pop_free(issuers, X509_free);
    X509_free(certificate);
    return *out ? NEAP_OK : fail(err, "cannot make the certificate");
}

/* Reading */

static int read_times(neap_x509_facts *out, const X509 *certificate, neap_error *err)
{
    struct tm from, until;
    if (!ASN1_TIME_to_tm(X509_get0_notBefore(certificate), &from) ||
        !ASN1_TIME_to_tm(X509_get0_notAfter(certificate), &until))
        return fail(err, "the certificate's dates cannot be read");
    out->not_before = timegm(&from);
    out->not_after = timegm(&until);
    return NEAP_OK;
}

static int read_key(neap_x509_facts *out, const X509 *certificate, const char *text, neap_arena *arena,
                    neap_error *err)
{
    EVP_PKEY *key = parse_key(text);
    bool parsed = key, fits = key && X509_check_private_key(certificate, key) == 1;
    out->key = fits ? print_key(key, arena) : NULL;
    EVP_PKEY_free(key);
    ERR_clear_error();
    if (!parsed)
        return fail(err, "the key is not PEM text, or has a password");
    return out->key ? NEAP_OK : fail(err, "the key is not that of the certificate");
}

static int verify(STACK_OF(X509) * chain, const char *text, neap_error *err)
{
    STACK_OF(X509) *roots = parse_certificates(text);
    if (!roots)
        return fail(err, "the CA's certificate is not PEM text");
    X509_STORE_CTX *context = X509_STORE_CTX_new();
    bool trusted = X509_STORE_CTX_init(context, NULL, sk_X509_value(chain, 0), chain) == 1;
    X509_STORE_CTX_set0_trusted_stack(context, roots);
    X509_STORE_CTX_set_flags(context, X509_V_FLAG_NO_CHECK_TIME);
    trusted = trusted && X509_verify_cert(context) == 1;
    const char *reason = X509_verify_cert_error_string(X509_STORE_CTX_get_error(context));
    X509_STORE_CTX_free(context);
    sk_X509_pop_free(roots, X509_free);
    ERR_clear_error();
    return trusted ? NEAP_OK
                   : neap_fail(err, NEAP_EINVALID, "the certificate is not from that CA (%s)", reason);
}

static int examine(neap_x509_facts *out, const char *chain, const char *key, const char *roots,
                   neap_arena *arena, neap_error *err)
{
    STACK_OF(X509) *certificates = parse_certificates(chain);
    if (!certificates)
        return fail(err, "the certificate is not PEM text");
    X509 *first = sk_X509_value(certificates, 0);
    *out = (neap_x509_facts){.is_ca = X509_check_ca(first) != 0};
    X509_NAME_get_text_by_NID(X509_get_subject_name(first), NID_commonName, out->common_name,
                              sizeof out->common_name);
    int rc = read_times(out, first, err);
    if (rc == NEAP_OK && key)
        rc = read_key(out, first, key, arena, err);
    if (rc == NEAP_OK && roots)
        rc = verify(certificates, roots, err);
    sk_X509_pop_free(certificates, X509_free);
    return rc;
}

/* Every pass reads every certificate, and OpenSSL takes longer over one than a whole pass takes otherwise. */
typedef struct remembered {
    uint8_t digest[32];
    neap_x509_facts facts; /* `key` is owned, and NULL if it was given in PKCS#8 */
} remembered;

static remembered *slot_for(uint8_t digest[32], const char *const texts[3])
{
    static remembered slots[1 << 14];
    uint8_t parts[3][32] = {{0}};
    for (size_t i = 0; i < NEAP_COUNT(parts); i++)
        if (texts[i])
            neap_sha256(parts[i], texts[i], strlen(texts[i]));
    neap_sha256(digest, parts, sizeof parts);
    return &slots[(size_t)(digest[0] << 8 | digest[1]) % NEAP_COUNT(slots)];
}

int neap_x509_read(neap_x509_facts *out, const char *chain, const char *key, const char *roots,
                   neap_arena *arena, neap_error *err)
{
    uint8_t digest[32];
    remembered *slot = slot_for(digest, (const char *const[]){chain, key, roots});
    if (memcmp(slot->digest, digest, sizeof digest) != 0) {
        if (examine(out, chain, key, roots, arena, err) < 0)
            return NEAP_EINVALID;
        free((void *)slot->facts.key);
        memcpy(slot->digest, digest, sizeof digest);
        slot->facts = *out;
        slot->facts.key = key && out->key && strcmp(key, out->key) != 0 ? neap_strdup(out->key) : NULL;
    }
    *out = slot->facts;
    out->key = out->key ? neap_arena_strdup(arena, out->key) : key;
    return NEAP_OK;
}
