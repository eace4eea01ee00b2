/* The API server's rules for names. Each returns NULL for a valid one, else the rule in words. */
#ifndef NEAP_KUBE_SCHEMA_KIND_NAMES_H
#define NEAP_KUBE_SCHEMA_KIND_NAMES_H

const char *neap_fault_in_dns_label(const char *name);
const char *neap_fault_in_dns_subdomain(const char *name);
const char *neap_fault_in_path_segment(const char *name);
const char *neap_fault_in_label_key(const char *key);
const char *neap_fault_in_annotation_key(const char *key);
const char *neap_fault_in_label_value(const char *value);

#endif
