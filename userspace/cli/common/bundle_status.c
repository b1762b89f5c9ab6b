#include "cli/common/bundle_status.h"

#include "base/timestamp.h"
#include "bundle/edition.h"
#include "cli/common/print.h"
#include "explain/text.h"

#define LABEL_WIDTH 14

/* Returns the name and serial of the bundle that the daemon applies, or NULL. */
static json_t *find_in_force(const struct status *daemon)
{
	vec_foreach(file, &daemon->managed)
		if (file->bundle.name && streq(file->file, MANAGED_BUNDLE))
			return json_pack("{ss sI}", "name", file->bundle.name, "serial",
					 (json_int_t)file->bundle.serial);
	return NULL;
}

static bool is_applied(const json_t *installed, const json_t *in_force)
{
	return json_equal(json_object_get(installed, "name"), json_object_get(in_force, "name")) &&
	       edition_serial(installed) == edition_serial(in_force);
}

json_t *bundle_status_report(const struct bundle_store *store, const struct keyring *keyring,
			     const struct status *daemon)
{
	const char *key = json_member_text(store->installed, "key");
	json_auto_t *in_force = daemon ? find_in_force(daemon) : NULL;
	json_t *report = json_pack("{sb}", "present", store->installed != NULL);

	if (store->installed) {
		json_object_update(report, store->installed);
		json_object_update_new(
			report,
			json_pack("{sb sb so* so*}", "expired",
				  edition_expired(store->installed, timestamp_now()), "intact",
				  store->intact, "key_trusted",
				  key ? json_boolean(keyring_has(keyring, key)) : NULL, "applied",
				  daemon ? json_boolean(is_applied(report, in_force)) : NULL));
	}
	json_object_update_new(report, json_pack("{sO* sO* sO*}", "in_force", in_force, "checked",
						 store->checked, "attempt", store->attempt));
	return report;
}

static void print_text(const char *label, const json_t *object, const char *key, const char *note)
{
	_cleanup_free_ char *text = json_to_bytes(json_object_get(object, key));

	if (text)
		print_field(LABEL_WIDTH, label, "%s%s", text, note);
}

static void print_moment(const char *label, const json_t *object, const char *key, const char *note)
{
	_cleanup_free_ char *text = NULL;
	uint64_t time;

	if (codec_decode(&codec_time, json_object_get(object, key), &time) < 0)
		return;
	text = time_text(time);
	print_field(LABEL_WIDTH, label, "%s%s", text, note);
}

static void print_applied(const json_t *report)
{
	const json_t *applied = json_object_get(report, "applied");
	const json_t *in_force = json_object_get(report, "in_force");

	if (json_is_true(applied))
		print_field(LABEL_WIDTH, "Applied", "yes");
	else if (in_force)
		print_field(LABEL_WIDTH, "Applied", "no: cordond applies %s, serial %lld",
			    json_member_text(in_force, "name") ?: "", edition_serial(in_force));
	else if (applied)
		print_field(LABEL_WIDTH, "Applied", "no: cordond applies no bundle");
	else if (json_is_true(json_object_get(report, "present")))
		print_field(LABEL_WIDTH, "Applied", "unknown: cordond is not running");
}

static void print_installed(const json_t *report)
{
	bool expired = json_is_true(json_object_get(report, "expired"));
	bool retired = json_is_false(json_object_get(report, "key_trusted"));

	print_text("Name", report, "name", "");
	print_field(LABEL_WIDTH, "Serial", "%lld", edition_serial(report));
	print_moment("Expires", report, "expires", expired ? " (expired; it stays in force)" : "");
	print_text("Key", report, "key", retired ? " (no longer in " KEYRING_DIRECTORY ")" : "");
	print_text("Comment", report, "comment", "");
	print_text("Source", report, "source", "");
	print_moment("Installed", report, "installed", "");
	if (json_is_false(json_object_get(report, "intact")))
		print_field(LABEL_WIDTH, "Damaged",
			    MANAGED_STATE_DIRECTORY
			    "/bundle.yaml was changed or removed; install it again");
}

void bundle_status_print(const json_t *report)
{
	const json_t *attempt = json_object_get(report, "attempt");
	_cleanup_free_ char *result = xasprintf(" (%s)", json_member_text(attempt, "result") ?: "");

	if (json_is_true(json_object_get(report, "present")))
		print_installed(report);
	else
		puts("No bundle is installed.");
	print_applied(report);
	print_moment("Last attempt", attempt, "time", result);
	if (!json_object_get(attempt, "error"))
		return;
	print_text("Tried", attempt, "source", "");
	print_text("Error", attempt, "error", "");
	print_text("Fix", attempt, "fix", "");
	print_moment("Last success", report, "checked", "");
}
