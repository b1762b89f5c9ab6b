#include "bundle/install.h"

#include "base/timestamp.h"
#include "bundle/url.h"

/* A time to the second, for a message. */
#define SECONDS_FORMAT "%.19sZ"

static int check_expiry(const struct edition *edition, struct diag *diag)
{
	uint64_t now = timestamp_now();

	if (now < edition->expires)
		return 0;
	diag_set(diag, 0,
		 "serial %" PRIu64 " expired at " SECONDS_FORMAT ", and it is now " SECONDS_FORMAT,
		 edition->serial, timestamp_format(edition->expires).text,
		 timestamp_format(now).text);
	return diag_fix(diag, -EKEYEXPIRED,
			"publish it with a higher serial and a later 'expires', or correct this "
			"machine's clock");
}

static void note_signature(struct edition *edition, const struct minisign_signature *signature)
{
	free(edition->key);
	free(edition->comment);
	edition->key = xstrdup(signature->id.text);
	edition->comment = xstrdup(signature->comment);
}

/* Returns an enum install_result, or a negative errno. */
static int install_from(const struct install *install, struct bundle_source *source,
			struct bundle_store *store, struct diag *diag)
{
	_cleanup_(signed_text_clear) struct signed_text offered = { 0 };
	_cleanup_free_ char *name = bundle_source_name(source->location);
	_cleanup_(edition_clear) struct edition edition = { 0 };
	int r;

	/* A file costs nothing to read, so one that was damaged is always reported. */
	source->known = store->intact && url_is(source->location) ? &store->text : NULL;
	r = bundle_source_read(source, &offered, diag);
	r = r ?: edition_read(name, &offered.text, &edition, diag);
	if (r == 0 && !install->replace)
		r = edition_check_successor(&store->installed, &edition, diag);
	r = r ?: check_expiry(&edition, diag);
	if (r < 0)
		return r;

	if (store->intact && edition_describes(&store->installed, &offered.text)) {
		note_signature(&store->installed, &offered.signature);
		return RESULT_UNCHANGED;
	}
	note_signature(&edition, &offered.signature);
	edition.source = TAKE_PTR(name);
	edition.installed = timestamp_now();
	return bundle_store_put(store, &edition, &offered.text, diag) ?: RESULT_INSTALLED;
}

static char *error_text(const struct diag *diag)
{
	if (diag->file && diag->line)
		return xasprintf("%s:%u: %s", diag->file, diag->line, diag->message);
	return diag->file ? xasprintf("%s: %s", diag->file, diag->message) : xstrdup(diag->message);
}

static void note_attempt(struct bundle_store *store, const char *location, int result,
			 const struct diag *diag)
{
	struct attempt *attempt = &store->attempt;

	attempt_clear(attempt);
	attempt->time = timestamp_now();
	attempt->source = location ? bundle_source_name(location) : NULL;
	attempt->result = result < 0 ? RESULT_FAILED : result;
	if (result < 0) {
		attempt->error = error_text(diag);
		attempt->fix = diag->fix ? xstrdup(diag->fix) : NULL;
	} else {
		store->checked = attempt->time;
	}
}

int install_run(const struct install *install, struct bundle_store *ret, struct diag *diag)
{
	_cleanup_close_ int lock = bundle_store_lock(install->directory, diag);
	_cleanup_(diag_clear) struct diag secondary = { 0 };
	_cleanup_(conf_clear) struct conf conf = { 0 };
	int r = lock < 0 ? lock : bundle_store_load(install->directory, ret, diag);
	struct bundle_source source = { install->location, &conf, .keyring = install->keyring };

	if (r < 0)
		return r;
	if (!source.location || url_is(source.location))
		r = conf_load(install->conf_file, &conf, diag);
	source.location = source.location ?: conf.url;
	if (r == 0 && !source.location) {
		diag_set_at(diag, (struct position){ .file = install->conf_file },
			    "it sets no URL");
		r = diag_fix(diag, -EINVAL,
			     "add a line such as URL=https://example.org/bundle.yaml");
	}
	r = r ?: install_from(install, &source, ret, diag);
	note_attempt(ret, source.location, r, diag);
	if (r >= 0)
		return bundle_store_save(ret, diag);
	bundle_store_save(ret, &secondary);
	return r;
}
