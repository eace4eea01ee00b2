#include "workers.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_WORKERS = 64,
    LOOK_US = 20 * 1000
};

typedef struct board {
    atomic_size_t next, done;
    atomic_size_t first; /* that does not pass, so far */
} board;

void *sim_shared_new(size_t size, neap_error *err)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory != MAP_FAILED)
        return memory;
    neap_fail(err, NEAP_ERROR, "cannot share memory with workers: %s", strerror(errno));
    return NULL;
}

void sim_shared_free(void *memory, size_t size)
{
    if (memory)
        munmap(memory, size);
}

/* A task that dies does not pass. */
static bool passes_alone(const sim_tasks *tasks, size_t index)
{
    int status = 1;
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        _exit(!tasks->passes(tasks->arg, index));
    }
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

static _Noreturn void work(board *shared, const sim_tasks *tasks)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (size_t index; (index = shared->next++) < shared->first; shared->done++) {
        size_t lowest = passes_alone(tasks, index) ? 0 : shared->first;
        while (index < lowest && !atomic_compare_exchange_weak(&shared->first, &lowest, index))
            continue;
    }
    _exit(0);
}

static size_t count_cores(void)
{
    cpu_set_t cores;
    size_t count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
    return count < MOST_WORKERS ? count : MOST_WORKERS;
}

/* Returns its status. */
static int await(pid_t worker, const board *shared, const sim_tasks *tasks)
{
    int status = 0;
    for (size_t shown = 0; waitpid(worker, &status, WNOHANG) == 0; usleep(LOOK_US)) {
        if (tasks->progress && shown != shared->done)
            tasks->progress(shown = shared->done, tasks->count);
    }
    return status;
}

int sim_workers_run(size_t *first, const sim_tasks *tasks, neap_error *err)
{
    board *shared = sim_shared_new(sizeof *shared, err);
    if (!shared)
        return err->code;
    shared->first = tasks->count;
    pid_t workers[MOST_WORKERS];
    size_t started = 0;
    for (size_t cores = count_cores(); started < cores && (workers[started] = fork()) >= 0; started++) {
        if (workers[started] == 0)
            work(shared, tasks);
    }
    int rc = started ? NEAP_OK : neap_fail(err, NEAP_ERROR, "cannot start a worker: %s", strerror(errno));
    for (size_t i = 0; i < started; i++) {
        int status = await(workers[i], shared, tasks);
        if (status)
            rc = neap_fail(err, NEAP_ERROR, "a worker died after about %zu stories: %s", (size_t)shared->done,
                           WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it exited");
    }
    *first = shared->first;
    sim_shared_free(shared, sizeof *shared);
    return rc;
}
