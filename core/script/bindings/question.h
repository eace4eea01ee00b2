/* What the key of a question tells those who have only its answer. */
#ifndef NEAP_SCRIPT_BINDINGS_QUESTION_H
#define NEAP_SCRIPT_BINDINGS_QUESTION_H

/** The first character, if the script can do without the right to ask. */
#define NEAP_OPTIONAL_QUESTION '?'

#endif
