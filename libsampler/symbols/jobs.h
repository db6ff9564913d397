/* Asks workers about modules. */
#pragma once

#include "symbols/worker/answer.h"
#include "symbols/worker/pool.h"

/* One that asks nothing yet. It comes to own the arrays in its request. */
struct lookup_job job_for_module(const struct profile *profile, uint32_t module);
void job_clear(struct lookup_job *job);

void jobs_run(struct lookup_job *jobs, size_t count);

/* Why a job got no answer, to be freed. */
char *job_explain_failure(const struct lookup_job *job);
