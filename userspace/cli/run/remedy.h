/* A remedy as a command line: the launch again, with more flags. */
#pragma once

#include "cli/run/options.h"
#include "explain/refusal.h"

/* Returns NULL if the launch is too long to repeat. The caller frees the result. */
char *run_remedy_command(const struct run_options *options, const struct access_record *refusal,
			 const char *flags);
/* The same for a launch that completes a checkout, or NULL if no checkout was refused. */
char *run_remedy_checkout(const struct run_options *options, const char *workspace,
			  const struct access_record *refusal, const struct remedy *remedy);
