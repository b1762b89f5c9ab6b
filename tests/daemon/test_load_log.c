#include "daemon/kernel/load_log.h"
#include "support/rows.h"

#define BEGIN "libbpf: prog 'cordon_x': -- BEGIN PROG LOAD LOG --\n"
#define FAILED "libbpf: prog 'cordon_x': BPF program load failed: Argument list too long\n"
#define END "-- END PROG LOAD LOG --\nlibbpf: failed to load object 'cordon_bpf'\n"
#define TEN "0123456789"
#define HUNDRED TEN TEN TEN TEN TEN TEN TEN TEN TEN TEN

static const struct row {
	const char *name, *log, *gist;
} logs[] = {
	{ "too large",
	  FAILED BEGIN "0: (b7) r0 = 0\nBPF program is too large. Processed 1000001 insn\n"
		       "processed 1000001 insns (limit 1000000)\n" END,
	  "program cordon_x: BPF program is too large. Processed 1000001 insn" },
	{ "an empty line before the statistics", BEGIN "R1 is bad\n\nprocessed 1 insns\n" END,
	  "program cordon_x: R1 is bad" },
	{ "a long line", BEGIN HUNDRED HUNDRED TEN "\n" END, "program cordon_x: " HUNDRED HUNDRED },
	{ "only statistics", FAILED BEGIN "processed 0 insns\n" END,
	  "programs: prog 'cordon_x': BPF program load failed: Argument list too long" },
	{ "a map", "libbpf: map 'hosts': failed to create: no memory\nlibbpf: failed\n",
	  "programs: map 'hosts': failed to create: no memory" },
	{ "nothing", "", "programs: Operation not permitted" },
};

static void test_gist(void **state)
{
	const struct row *row = *state;
	_cleanup_free_ char *gist = load_log_gist(row->log, -EPERM);
	_cleanup_free_ char *expected = xasprintf("the kernel refused the BPF %s", row->gist);

	assert_string_equal(gist, expected);
}

int main(void)
{
	return rows_run(logs, test_gist);
}
