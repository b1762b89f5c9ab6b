/*
 * Usage: verifier-counts PIN...
 *
 * Prints "COUNT NAME" for each pinned link: how many instructions the verifier went through to
 * accept its program.
 */
#include <bpf/bpf.h>

#include "base/cleanup.h"

static int print_count(const char *pin)
{
	_cleanup_close_ int link = bpf_obj_get(pin), program = -1;
	struct bpf_link_info link_info = { 0 };
	struct bpf_prog_info info = { 0 };

	if (link < 0 || bpf_obj_get_info_by_fd(link, &link_info, &(__u32){ sizeof(link_info) }) < 0)
		return -1;
	program = bpf_prog_get_fd_by_id(link_info.prog_id);
	if (program < 0 || bpf_obj_get_info_by_fd(program, &info, &(__u32){ sizeof(info) }) < 0)
		return -1;
	return printf("%u %s\n", info.verified_insns, basename(pin));
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		if (print_count(argv[i]) < 0) {
			perror(argv[i]);
			return 1;
		}
	}
	return 0;
}
