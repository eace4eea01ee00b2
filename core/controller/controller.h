/* What the catalog and the daemon need of a controller, beyond <neap/controller.h>. */
#ifndef NEAP_CONTROLLER_CONTROLLER_H
#define NEAP_CONTROLLER_CONTROLLER_H

#include "served.h"

struct neap_controller {
    neap_controller_options options;
    neap_cache *cache;
    neap_scheduler scheduler;
    neap_executor executor;
    neap_served *served;
    neap_served *withdrawn; /* policies whose parents are still being told */
    neap_timer withdrawal;
};

/** NULL if no policy of that name is served. */
neap_served *neap_controller_find(const neap_controller *controller, const char *name);

/** Whether that policy's parents get passes, even if some kind that it declares cannot be listed. */
bool neap_controller_serves(const neap_controller *controller, const char *name);

/** As neap_controller_retire, after the leader has put `message` into each parent's conditions. */
void neap_controller_withdraw(neap_controller *controller, const char *name, const char *message);

#endif
