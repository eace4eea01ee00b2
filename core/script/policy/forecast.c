#include "forecast.h"

#include "script/bindings/pass.h"
#include "script/sandbox/hashed.h"

void neap_script_set_forecast_host(neap_script *script, const neap_forecast_host *host, void *arg)
{
    script->forecast = host;
    script->forecast_arg = arg;
    script->sandbox->hashed = NEAP_NEW(script->arena, neap_hashed, 1);
    script->sandbox->hashed->arena = script->arena;
}

neap_masker *neap_script_masker(neap_script *script)
{
    return &script->masker;
}

const char *neap_script_hashed(const neap_script *script, const char *hash)
{
    return neap_hashed_find(script->sandbox->hashed, hash);
}
