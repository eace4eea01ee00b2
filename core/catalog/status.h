/*
 * A Policy's status. Each installation has one item in `installations`, and the other fields sum them up. An
 * installation writes only when its own item is out of date, so several cannot fight.
 */
#ifndef NEAP_CATALOG_STATUS_H
#define NEAP_CATALOG_STATUS_H

#include "catalog.h"

void neap_entry_report(entry *e);

#endif
