#include <sys/sysmacros.h>

#include "daemon/audit/event.h"
#include "support/rows.h"

#define DISK (8 << 20 | 1)
#define DENIED_BY(rule) DECISION(RANK_DEFAULT, VERDICT_DENY, rule)
#define TEXT(text) .bytes = (text), .length = sizeof(text) - 1
#define ON_FILE .kind = TARGET_FILE, .class = CLASS_READ
#define CLOSED(op) .class = CLASS_SYSTEM, .operation = (op), .reason = REASON_CLOSED

static struct mount mounted[] = {
	{ .root = "/", .point = "/", .type = "ext4" },
	{ .root = "/data", .point = "/work", .type = "ext4" },
	{ .root = "/data", .point = "/vault", .type = "ext4" },
};

static char *vault[] = { "/vault" };

static struct rule rules[] = {
	{ CLASS_READ, EFFECT_DENY, ORIGIN_USER, "/vault", "p\xff.yaml:3", "keys",
	  .match = { vault, 1, 1 } },
	{ CLASS_READ, EFFECT_DENY, ORIGIN_BUILTIN, "/var/log/cordon", .source = "built-in" },
	{ CLASS_READ, EFFECT_QUIET, ORIGIN_SHIPPED, "/noise", .source = "base.yaml:9" },
};

static const struct event_case {
	const char *name;
	struct refusal refusal;
	const char *members; /* as they stand in the log */
	const char *bytes;
	size_t length;
	bool truncated;
	__u32 device;
} events[] = {
	{ "the default",
	  { ON_FILE },
	  .members =
		  "{\"pid\":42,\"exe\":\"/bin/cat\",\"class\":\"read\",\"op\":\"open\",\"target\":\"/etc/x\","
		  "\"verdict\":\"deny\",\"reason\":\"default\",\"layer\":\"own\",\"rule\":\"default\","
		  "\"source\":\"default\"}\n",
	  TEXT("x/etc/") },
	{ "a rule picks the name that it covers",
	  { ON_FILE, .decision = DENIED_BY(1) },
	  .members =
		  "\"target\":\"/vault/x\",\"verdict\":\"deny\",\"reason\":\"rule\",\"layer\":\"own\","
		  "\"rule\":\"/vault\",\"source\":\"p\\\\xff.yaml:3\",\"why\":\"keys\"}",
	  TEXT("x/data/") },
	{ "or else the workspace does",
	  { ON_FILE },
	  .members = "\"target\":\"/work/x\"",
	  TEXT("x/data/") },
	{ "a built-in rule",
	  { ON_FILE, .decision = DENIED_BY(2) },
	  .members = "\"reason\":\"closed\",\"layer\":\"built-in\"" },
	{ "a quiet rule",
	  { ON_FILE, .decision = DENIED_BY(3) | DECISION_QUIET },
	  .members = "\"reason\":\"quiet\"" },
	{ "a quiet decision",
	  { ON_FILE, .decision = DECISION_QUIET },
	  .members = "\"quiet\":true" },
	{ "a rule that the policy lacks",
	  { ON_FILE, .decision = DENIED_BY(4) },
	  .members = "\"rule\":\"default\"" },
	{ "an ask",
	  { ON_FILE, .decision = DECISION(RANK_DEFAULT, VERDICT_ASK, 0) },
	  .members = "\"reason\":\"no-approver\"" },
	{ "what cannot be judged",
	  { ON_FILE, .reason = REASON_TOO_DEEP },
	  .members = "\"layer\":\"built-in\",\"rule\":\"too-deep\",\"source\":\"built-in\"" },
	{ "the root",
	  { ON_FILE, .flags = REFUSAL_DIRECTORY },
	  .members = "\"target\":\"/\",\"directory\":true" },
	{ "a path cut short",
	  { ON_FILE },
	  .members = "\"target\":\".../b/a\"",
	  TEXT("a/b/"),
	  true },
	{ "an unknown device",
	  { ON_FILE },
	  .members = "\"target\":\"(device 0:7)/a\"",
	  TEXT("a/"),
	  .device = 7 },
	{ "a memfd",
	  { ON_FILE },
	  .members = "\"target\":\"memfd:a\"",
	  TEXT("memfd:a/"),
	  .device = 7 },
	{ "control characters",
	  { ON_FILE },
	  .members = "\"target\":\"/\\u001B[2J\\n\\\"\\\\x7f\"",
	  TEXT("\033[2J\n\"\x7f/") },
	{ "invalid UTF-8",
	  { ON_FILE },
	  .members = "\"target\":\"/\\u00E9\\\\xff\\\\\\\\\"",
	  TEXT("\xc3\xa9\xff\\/") },
	{ "a unix socket",
	  { .kind = TARGET_FILE, .class = CLASS_CONNECT },
	  .members = "\"target\":\"unix:/run/s\"",
	  TEXT("s/run/") },
	{ "an abstract socket",
	  { .kind = TARGET_ABSTRACT },
	  .members = "\"target\":\"unix:@a@\\\\x80\"",
	  TEXT("\0a\0\x80") },
	{ "IPv4",
	  { .kind = TARGET_DESTINATION,
	    .destination = { { [10] = 255, 255, 192, 0, 2, 1 }, .port = 80 } },
	  .members = "\"target\":\"192.0.2.1:80\"" },
	{ "IPv6 and UDP",
	  { .kind = TARGET_DESTINATION, .destination = { { [15] = 1 }, 443, .udp = true } },
	  .members = "\"target\":\"[::1]:443/udp\"" },
	{ "a text",
	  { CLOSED(OP_MOUNT), .kind = TARGET_TEXT },
	  .members = "\"target\":\"fuse\"",
	  TEXT("fuse") },
	{ "a process",
	  { CLOSED(OP_SIGNAL), .kind = TARGET_PROCESS, .numbers = { 7 } },
	  .members = "\"class\":\"system\",\"op\":\"signal\",\"target\":\"pid 7\"" },
	{ "a kind of socket",
	  { CLOSED(OP_SOCKET), .kind = TARGET_NUMBERS, .numbers = { 2, 1, 132 } },
	  .members = "\"target\":\"socket family 2 type 1 protocol 132\"" },
	{ "an ioctl",
	  { CLOSED(OP_TERMINAL), .kind = TARGET_NUMBERS, .numbers = { 0x5412 } },
	  .members = "\"target\":\"ioctl 0x5412\"" },
	{ "no target", { CLOSED(OP_BPF) }, .members = "\"target\":\"bpf\"" },
	{ "an unknown operation", { .operation = OP_COUNT }, .members = NULL },
	{ "an unknown reason", { .reason = REASON_COUNT }, .members = NULL },
};

static void test_event(void **state)
{
	static const char *const common[] = { "v", "event", "session", "uid", "count" };
	static const char program[] = "cat/bin/";
	const struct event_case *row = *state;
	const struct layer layer = { .policy.rules = { rules, .count = ARRAY_SIZE(rules) } };
	const struct mounts mounts = { mounted, .count = ARRAY_SIZE(mounted) };
	size_t size = sizeof(struct event) + row->length + sizeof(program) - 1;
	_cleanup_free_ struct event *event = xcalloc(1, size);
	_cleanup_free_ char *line = NULL;
	_cleanup_(target_clear) struct target target = { 0 };
	_cleanup_(record_clear) struct record record = { .event = RECORD_ACCESS };
	const struct naming naming = { &mounts, .workspace = "/work" };
	json_auto_t *members = NULL;

	*event = (struct event){
		.refusal = row->refusal,
		.pid = 42,
		.target = { row->device ?: DISK, row->length, row->truncated },
		.program = { DISK, .length = sizeof(program) - 1 },
	};
	memcpy(mempcpy(event + 1, row->bytes ?: "", row->length), program, sizeof(program) - 1);

	assert_false(event_describe(event, size - 1, &layer, naming, &record.refusal, &target));
	assert_int_equal(event_describe(event, size, &layer, naming, &record.refusal, &target),
			 row->members != NULL);
	if (!row->members)
		return;
	members = record_to_json(&record);
	for (size_t i = 0; i < ARRAY_SIZE(common); i++)
		json_object_del(members, common[i]);
	line = json_line(members);
	assert_contains(line, row->members);
}

int main(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(mounted); i++)
		mounted[i].device = makedev(8, 1);
	return rows_run(events, test_event);
}
