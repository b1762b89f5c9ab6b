#include "cli/common/bundle_status.h"

#include "base/timestamp.h"
#include "cli/common/print.h"
#include "explain/text.h"

#define LABEL_WIDTH 14

const struct bundle_id *bundle_status_in_force(const struct status *daemon)
{
	if (!daemon)
		return NULL;
	vec_foreach(file, &daemon->managed)
		if (file->bundle.name && streq(file->file, MANAGED_BUNDLE))
			return &file->bundle;
	return NULL;
}

bool bundle_status_is_applied(const struct edition *installed, const struct status *daemon)
{
	const struct bundle_id *in_force = bundle_status_in_force(daemon);

	return installed->name && in_force && streq(installed->name, in_force->name) &&
	       installed->serial == in_force->serial;
}

void bundle_status_print_json(const struct bundle_store *store, const struct keyring *keyring,
			      const struct status *daemon)
{
	const struct edition *edition = &store->installed;
	const struct bundle_id *in_force = bundle_status_in_force(daemon);
	json_auto_t *report = json_pack("{sb}", "present", edition->name != NULL);

	if (edition->name) {
		codec_encode_into(&edition_codec, edition, report);
		json_object_set_new(report, "expired",
				    json_boolean(edition->expires <= timestamp_now()));
		json_object_set_new(report, "intact", json_boolean(store->intact));
	}
	if (edition->key)
		json_object_set_new(report, "key_trusted",
				    json_boolean(keyring_has(keyring, edition->key)));
	if (edition->name && daemon)
		json_object_set_new(report, "applied",
				    json_boolean(bundle_status_is_applied(edition, daemon)));
	if (in_force)
		json_object_set_new(report, "in_force",
				    json_pack("{ss sI}", "name", in_force->name, "serial",
					      (json_int_t)in_force->serial));
	if (store->checked)
		json_object_set_new(report, "checked", codec_encode(&codec_time, &store->checked));
	if (store->attempt.time)
		json_object_set_new(report, "attempt",
				    codec_encode(&attempt_codec, &store->attempt));
	print_json(report, stdout);
}

static void print_text(const char *label, const char *text, const char *note)
{
	if (text)
		print_field(LABEL_WIDTH, label, "%s%s", text, note);
}

static void print_moment(const char *label, uint64_t time, const char *note)
{
	_cleanup_free_ char *text = time ? time_text(time) : NULL;

	print_text(label, text, note);
}

static void print_installed(const struct edition *edition, const struct keyring *keyring)
{
	bool expired = edition->expires <= timestamp_now();
	bool retired = edition->key && !keyring_has(keyring, edition->key);

	print_text("Name", edition->name, "");
	print_field(LABEL_WIDTH, "Serial", "%" PRIu64, edition->serial);
	print_moment("Expires", edition->expires, expired ? " (expired; it stays in force)" : "");
	print_text("Key", edition->key, retired ? " (no longer in " KEYRING_DIRECTORY ")" : "");
	print_text("Comment", edition->comment, "");
	print_text("Source", edition->source, "");
	print_moment("Installed", edition->installed, "");
}

void bundle_status_print(const struct bundle_store *store, const struct keyring *keyring,
			 const struct status *daemon)
{
	const struct bundle_id *in_force = bundle_status_in_force(daemon);
	const struct attempt *attempt = &store->attempt;
	_cleanup_free_ char *result = xasprintf(" (%s)", install_result_names[attempt->result]);

	if (store->installed.name)
		print_installed(&store->installed, keyring);
	else
		puts("No bundle is installed.");
	if (store->installed.name && !store->intact)
		print_text("Damaged", MANAGED_BUNDLE, " was changed or removed; install it again");

	if (bundle_status_is_applied(&store->installed, daemon))
		print_field(LABEL_WIDTH, "Applied", "yes");
	else if (in_force)
		print_field(LABEL_WIDTH, "Applied", "no: cordond applies %s, serial %" PRIu64,
			    in_force->name, in_force->serial);
	else if (store->installed.name)
		print_field(LABEL_WIDTH, "Applied",
			    daemon ? "no: cordond applies no bundle" :
				     "unknown: cordond is not running");

	print_moment("Last attempt", attempt->time, result);
	if (!attempt->error)
		return;
	print_text("Tried", attempt->source, "");
	print_text("Error", attempt->error, "");
	print_text("Fix", attempt->fix, "");
	print_moment("Last success", store->checked, "");
}
