/* Looks users and groups up with the C library, which may ask a directory server. */
#pragma once

#include "proto/account.h"

/* Adds what it finds, which may be nothing. Memberships are those of the process's own user. */
void account_job_run(const struct account_order *order, struct account_list *ret);
