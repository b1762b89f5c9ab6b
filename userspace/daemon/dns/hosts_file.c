#include "daemon/dns/hosts_file.h"

#include "base/strv.h"
#include "rules/admissible.h"
#include "rules/name.h"

#define BLANKS " \t\r"

void hosts_file_parse(char *text, struct hosts_file *ret)
{
	for (char *line; (line = strsep(&text, "\n"));) {
		struct hosts_entry entry;
		char *rest, *word;

		line[strcspn(line, "#")] = '\0';
		word = strtok_r(line, BLANKS, &rest);
		if (!word || streq(word, "0.0.0.0") || !address_from_text(word, entry.address))
			continue;
		while ((word = strtok_r(NULL, BLANKS, &rest))) {
			if (!name_canonicalise(word))
				continue;
			entry.name = xstrdup(word);
			vec_push(ret, entry);
		}
	}
}

void hosts_file_clear(struct hosts_file *file)
{
	vec_foreach(entry, file)
		free(entry->name);
	vec_clear(file);
}
