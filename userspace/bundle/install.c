#include "bundle/install.h"

#include "base/timestamp.h"
#include "bundle/edition.h"
#include "bundle/url.h"

/* A time to the second, for a message. */
#define SECONDS_FORMAT "%.19sZ"

enum result {
	RESULT_UNCHANGED,
	RESULT_INSTALLED
};

static json_t *json_now(void)
{
	return json_string(timestamp_format(timestamp_now()).text);
}

static int check_expiry(const json_t *edition, struct diag *diag)
{
	uint64_t now = timestamp_now();

	if (!edition_expired(edition, now))
		return 0;
	diag_set(diag, 0,
		 "serial %lld expired at " SECONDS_FORMAT ", and it is now " SECONDS_FORMAT,
		 edition_serial(edition), json_member_text(edition, "expires"),
		 timestamp_format(now).text);
	return diag_fix(diag, -EKEYEXPIRED,
			"publish it with a higher serial and a later 'expires', or correct this "
			"machine's clock");
}

static void note_signature(json_t *edition, const struct minisign_signature *signature)
{
	json_object_update_new(edition, json_pack("{ss so}", "key", signature->id.text, "comment",
						  json_bytes(signature->comment)));
}

/* Returns an enum result, or a negative errno. */
static int install_from(const struct install *install, struct bundle_source *source,
			struct bundle_store *store, struct diag *diag)
{
	_cleanup_(signed_text_clear) struct signed_text offered = { 0 };
	_cleanup_free_ char *name = bundle_source_name(source->location);
	json_auto_t *edition = NULL;
	int r;

	/* A file costs nothing to read, so one that was damaged is always reported. */
	source->known = store->intact && url_is(source->location) ? &store->text : NULL;
	r = bundle_source_read(source, &offered, diag);
	r = r ?: edition_read(name, &offered.text, &edition, diag);
	if (r == 0 && !install->replace)
		r = edition_check_successor(store->installed, edition, diag);
	r = r ?: check_expiry(edition, diag);
	if (r < 0)
		return r;

	if (store->intact && edition_describes(store->installed, &offered.text)) {
		note_signature(store->installed, &offered.signature);
		return RESULT_UNCHANGED;
	}
	note_signature(edition, &offered.signature);
	json_object_update_new(
		edition, json_pack("{so so}", "source", json_bytes(name), "installed", json_now()));
	return bundle_store_put(store, edition, &offered.text, diag) ?: RESULT_INSTALLED;
}

static int find_supply(const struct install *install, struct conf *conf,
		       struct bundle_source *source, struct diag *diag)
{
	int r;

	*source = (struct bundle_source){ install->location, conf, install->keyring, NULL };
	if (install->location && !url_is(install->location))
		return 0;
	r = conf_load(install->conf_file, conf, diag);
	source->location = source->location ?: conf->url;
	if (r < 0 || source->location)
		return r;
	return diag_fix(diag,
			diag_set_at(diag, (struct position){ .file = install->conf_file },
				    "it sets no URL"),
			"add a line such as URL=https://example.org/bundle.yaml");
}

static json_t *json_error(const struct diag *diag)
{
	_cleanup_(buf_clear) struct buf text = { 0 };

	if (diag->file && diag->line)
		buf_addf(&text, "%s:%u: ", diag->file, diag->line);
	else if (diag->file)
		buf_addf(&text, "%s: ", diag->file);
	buf_add_str(&text, diag->message);
	return json_bytes(text.at);
}

static void note_attempt(struct bundle_store *store, const char *location, int result,
			 const struct diag *diag)
{
	static const char *const words[] = { "unchanged", "installed" };
	_cleanup_free_ char *name = location ? bundle_source_name(location) : NULL;

	json_decref(store->attempt);
	store->attempt = json_pack("{so so* ss}", "time", json_now(), "source", json_bytes(name),
				   "result", result < 0 ? "failed" : words[result]);
	if (result < 0) {
		json_object_update_new(store->attempt,
				       json_pack("{so so*}", "error", json_error(diag), "fix",
						 json_bytes(diag->fix)));
		return;
	}
	json_decref(store->checked);
	store->checked = json_incref(json_object_get(store->attempt, "time"));
}

int install_run(const struct install *install, struct bundle_store *ret, struct diag *diag)
{
	_cleanup_close_ int lock = bundle_store_lock(install->directory, diag);
	_cleanup_(diag_clear) struct diag secondary = { 0 };
	_cleanup_(conf_clear) struct conf conf = { 0 };
	int r = lock < 0 ? lock : bundle_store_load(install->directory, ret, diag);
	struct bundle_source source;

	if (r < 0)
		return r;
	r = find_supply(install, &conf, &source, diag);
	r = r ?: install_from(install, &source, ret, diag);
	note_attempt(ret, source.location, r, diag);
	if (r >= 0)
		return bundle_store_save(ret, diag);
	bundle_store_save(ret, &secondary);
	return r;
}
