/* The commands of cordon. Each takes its own name as argv[0] and returns the exit status. */
#pragma once

#include <stddef.h>

#define EXIT_USAGE 2

struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
};

int command_apply(int argc, char **argv);
int command_approve(int argc, char **argv);
int command_bundle(int argc, char **argv);
int command_check(int argc, char **argv);
int command_deny(int argc, char **argv);
int command_doctor(int argc, char **argv);
int command_grant(int argc, char **argv);
int command_grants(int argc, char **argv);
int command_hook(int argc, char **argv);
int command_import(int argc, char **argv);
int command_init(int argc, char **argv);
int command_kill(int argc, char **argv);
int command_learn(int argc, char **argv);
int command_log(int argc, char **argv);
int command_mode(int argc, char **argv);
int command_profile(int argc, char **argv);
int command_ps(int argc, char **argv);
int command_requests(int argc, char **argv);
int command_revoke(int argc, char **argv);
int command_run(int argc, char **argv);
int command_show(int argc, char **argv);
int command_stats(int argc, char **argv);
int command_trust(int argc, char **argv);
int command_watch(int argc, char **argv);
int command_why(int argc, char **argv);

/* Serves the shells' completion of these commands. It is not one of them. */
int command_complete(const struct command *commands, size_t count, int argc, char **argv);
