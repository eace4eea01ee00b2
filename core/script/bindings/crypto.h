#ifndef NEAP_SCRIPT_BINDINGS_CRYPTO_H
#define NEAP_SCRIPT_BINDINGS_CRYPTO_H

#include "script/sandbox/sandbox.h"

/** Adds the table `crypto` to the module "neap", which is on top of the stack, and preloads "neap.pki.x509".
 */
void neap_open_crypto(lua_State *L);

#endif
