/* The limits on scripts. docs/limits.md states them for users. */
#ifndef NEAP_SCRIPT_SANDBOX_CAPS_H
#define NEAP_SCRIPT_SANDBOX_CAPS_H

enum {
    NEAP_MAX_SCRIPT_MS = 500,  /* of CPU, for loading or for one pass */
    NEAP_MAX_SCRIPT_MIB = 128, /* for the Lua heap; and again for the JSON that one call reads and makes */
    NEAP_MAX_VALUES = 1000000, /* in one table that leaves Lua or is merged */
    NEAP_MAX_OBJECTS = 10000,  /* children of one parent */
    NEAP_MAX_QUESTIONS = 1000, /* open in one round */
    NEAP_MAX_EFFECTS = 1000,   /* of each sort in one pass: waits, actions, conditions, events, log lines */
    NEAP_MAX_MESSAGE = 4096,   /* bytes of a text for people; the rest is cut */
    NEAP_MAX_STATE = 8 << 10,  /* bytes of an operation's state, and of its result */
    NEAP_MAX_MEMBERS_MEMORY = 256 << 10, /* bytes of ctx.memory.members, which member sets keep */
    NEAP_MAX_MEMORY = 16 << 10,          /* bytes of the rest of ctx.memory, as JSON */
    NEAP_MAX_RANDOM = 4096,              /* characters from one ctx:random */
    NEAP_MAX_DRAWS = 20000,              /* calls of ctx:random in one pass */
    NEAP_MAX_DOCUMENT = 4 << 20, /* bytes of JSON or YAML that a script encodes, hashes or decodes at once */
    NEAP_MAX_COMPONENTS = 256,
    NEAP_MAX_PROBE_SECONDS = 300,
    NEAP_MAX_FILES = 2000,   /* Lua files in a folder */
    NEAP_MAX_FILE = 4 << 20, /* bytes in each */
    NEAP_MAX_FOLDER_DEPTH = 8,
};

#endif
