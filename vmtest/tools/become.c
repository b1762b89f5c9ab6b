/*
 * become USER [NAME=VALUE]... COMMAND...: does what setpriv and "env -i" would, in one static
 * program. The cases call it thousands of times, and each exec is slow under emulation.
 */
#include <err.h>
#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	FILE *accounts = fopen("/etc/passwd", "re");
	const struct passwd *user = NULL;

	while (argc > 2 && accounts && (user = fgetpwent(accounts)) &&
	       strcmp(user->pw_name, argv[1]) != 0)
		;
	if (!user)
		errx(125, "expected a user of /etc/passwd and a command");
	fclose(accounts);
	if (setgroups(0, NULL) < 0 || setgid(user->pw_gid) < 0 || setuid(user->pw_uid) < 0)
		err(125, "cannot become %s", argv[1]);
	clearenv();
	for (argv += 2; argv[1] && strchr(*argv, '='); argv++)
		putenv(*argv);
	execvp(*argv, argv);
	err(errno == ENOENT ? 127 : 126, "%s", *argv);
}
