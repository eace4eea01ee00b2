/* Fault schedules: what goes wrong, and at which of the controller's writes. */
#ifndef NEAP_SIM_FAULTS_SCHEDULE_H
#define NEAP_SIM_FAULTS_SCHEDULE_H

#include <neap/json.h>

typedef enum {
    SIM_CRASH,    /* before the write arrives or, with a choice of 1, after it */
    SIM_DROP,     /* the write never arrives */
    SIM_LOSE,     /* its reply never arrives */
    SIM_STALE,    /* the chosen watches stall for the delay */
    SIM_FREEZE,   /* another leader takes over, and the write arrives `choice` writes later; 0: once all rests
                   */
    SIM_KILL,     /* after the delay, the chosen Pod vanishes */
    SIM_FAIL,     /* likewise, it ends in phase Failed */
    SIM_FAILOVER, /* likewise, it becomes the primary */
} sim_fault_kind;

typedef struct sim_fault {
    sim_fault_kind kind;
    int at; /* counts the controller's writes and actions from 1 */
    int delay_ms, choice;
} sim_fault;

enum {
    SIM_MAX_FAULTS = 8
};

typedef struct sim_schedule {
    sim_fault faults[SIM_MAX_FAULTS];
    size_t count;
} sim_schedule;

/** The writes of an undisturbed run. */
typedef struct sim_points {
    int count;
    const cJSON *critical; /* the numbers of those that delete, evict or act */
} sim_points;

/** "kind@at[+delay][:choice]", joined by commas. */
const char *sim_schedule_text(const sim_schedule *schedule, neap_arena *arena);
int sim_schedule_parse(sim_schedule *out, const char *text, neap_error *err);
/** The next schedule of a sequence that follows from `*random`. */
sim_schedule sim_schedule_draw(uint64_t *random, const sim_points *points);
/** Whether it touches the application, and not only the controller. */
bool sim_schedule_disturbs(const sim_schedule *schedule);

#endif
