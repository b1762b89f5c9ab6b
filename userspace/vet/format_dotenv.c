/* A file of variables, which some shells run as a script. */
#include "vet/format.h"

#include <regex.h>

#define NAME "[A-Za-z_][A-Za-z0-9_.]*"
/* Nothing in these ends a word or starts a command. In a URL, &NAME= is one more assignment. */
#define BARE "[^[:space:]\"'`$\\;|&<>()]"
#define QUOTED "'[^']*'|\"([^\"`$\\]|\\\\.|" VARIABLE ")*\""
#define VARIABLE "\\$[A-Za-z0-9_]|\\$\\{" NAME "(:?-[A-Za-z0-9_./:-]*)?\\}"
#define VALUE "(" BARE "|" QUOTED "|" VARIABLE "|&[A-Za-z_][A-Za-z0-9_]*=)*"
/* With blanks around the sign, a shell looks for a program of that name. None is in capitals. */
#define ASSIGNMENT "(export +)?[A-Za-z_][A-Za-z0-9_]*=" VALUE "|[A-Z_][A-Z0-9_]* += *" VALUE
#define COMMENT "#[^\r]*"

bool format_is_dotenv_line(const char *line)
{
	static regex_t plain;

	if (!plain.re_nsub &&
	    regcomp(&plain, "^(" COMMENT "|(" ASSIGNMENT ")([ \t]+(" COMMENT ")?)?)?\r?$",
		    REG_EXTENDED))
		abort();
	return regexec(&plain, line, 0, NULL, 0) == 0;
}
