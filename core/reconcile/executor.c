#include "executor.h"

bool neap_executor_may_write(const neap_executor *executor)
{
    const neap_controller_options *options = executor->options;
    return !options->dry_run && (!options->may_write || options->may_write(options->arg));
}
