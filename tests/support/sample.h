/* Seeded random policies and paths, from so few names that they often meet. */
#pragma once

#include "compile/compile.h"
#include "rules/policy.h"

extern const char *const sample_names[6];

void sample_seed(unsigned long seed);
/* From 0 to limit - 1. */
unsigned int sample_below(unsigned int limit);
/* One to depth names below root, which is "" or a path. The caller frees it. */
char *sample_path(const char *root, unsigned int depth);
/* Adds a rule about paths below root, often near those of an earlier rule. */
void sample_rule(struct policy *policy, const char *root, enum access_class class,
		 enum effect effect, enum origin origin);
/* A policy of the first class_count classes. Unless every_origin is set, a person wrote it all. */
void sample_policy(struct policy *ret, const char *root, unsigned int class_count,
		   bool every_origin);
/* Prints a policy as a policy file. A comment gives any origin that a file cannot. */
void sample_print(const struct policy *policy, FILE *stream);

/* As policy_compile(), but with forks even if the table could do without. */
int sample_compile_forked(const struct policy *policy, struct table *ret, struct diag *diag);
