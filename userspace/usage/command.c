#include "usage/command.h"

void command_list_options(const struct command_spec *command, struct command_options *ret)
{
	const struct command_option *lists[] = { command->shared_options, command->options };

	*ret = (struct command_options){ 0 };
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		for (const struct command_option *option = lists[i]; option && option->name;
		     option++)
			vec_push(ret, *option);
	if (command->json)
		vec_push(ret, (struct command_option){ "json", .help = command->json });
	vec_push(ret, (struct command_option){ "help", 'h', .help = "Print this help" });
}

void command_options_clear(struct command_options *options)
{
	vec_clear(options);
}
