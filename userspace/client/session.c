#include "client/session.h"

#include "base/timestamp.h"
#include "client/client.h"
#include "config/resolve/watchlist.h"
#include "explain/record.h"
#include "proto/policy_json.h"

int envelope_load(const char *session, struct envelope *ret, struct diag *diag)
{
	int r;

	*ret = (struct envelope){ 0 };
	r = client_call("policy", json_pack("{so*}", "session", json_bytes(session)), &ret->json,
			diag);
	if (r < 0)
		return r;
	ret->id = json_member_text(ret->json, "session");
	if (!ret->id)
		return diag_set(diag, -EPROTO, "cordond's answer names no session");
	return layers_from_json(json_object_get(ret->json, "layers"), &ret->layers, diag);
}

int envelope_load_to_change(const char *session, struct envelope *ret, struct diag *diag)
{
	int r = envelope_load(session, ret, diag);

	/* The daemon would refuse as well, but only after advice that cannot help. */
	if (!client_in_session())
		return r;
	diag_set(diag, -EPERM, "no session can be changed from inside a session");
	return diag_fix(diag, -EPERM, "run this command in a terminal outside it");
}

int envelope_load_watchlist(const struct envelope *envelope, struct watchlist *ret,
			    struct diag *diag)
{
	_cleanup_(policy_clear) struct policy policy = { 0 };
	json_auto_t *reply = NULL;
	int r = client_call("watched", json_pack("{ss}", "session", envelope->id), &reply, diag);

	r = r ?: policy_from_json(reply, &policy, diag);
	if (r == 0)
		watchlist_from_policy(&policy, ret);
	return r;
}

void envelope_clear(struct envelope *envelope)
{
	json_decref(envelope->json);
	layers_clear(&envelope->layers);
	*envelope = (struct envelope){ 0 };
}

void envelope_enclose(const struct envelope *envelope, struct layers *out)
{
	vec_foreach(layer, &envelope->layers)
		layers_add(out, layer->kind,
			   layer_is_managed(layer) ? NULL :
			   layer->session	   ?:
						     envelope->id,
			   &layer->policy);
}

/* The last entry of a list with this class, target and, unless it is NULL, source. */
static const json_t *envelope_find(const struct envelope *envelope, const char *list,
				   enum access_class class, const char *target, const char *source)
{
	const json_t *entry, *found = NULL;
	size_t i;

	json_array_foreach(json_object_get(envelope->json, list), i, entry)
		if (record_has(entry, "class", class_names[class]) &&
		    record_has(entry, "target", target) &&
		    (!source || record_has(entry, "source", source)))
			found = entry;
	return found;
}

const json_t *envelope_refusal(const struct envelope *envelope, enum access_class class,
			       const char *target)
{
	return envelope_find(envelope, "refused", class, target, NULL);
}

const json_t *envelope_grant_of(const struct envelope *envelope, const struct rule *rule)
{
	return envelope_find(envelope, "grants", rule->class, rule->text, rule->source);
}

static bool expires_before(const json_t *grant, uint64_t time)
{
	uint64_t expires;

	return timestamp_parse(json_member_text(grant, "expires") ?: "", 0, &expires) == 0 &&
	       expires < time;
}

void envelope_drop_grants(struct envelope *envelope, uint64_t time)
{
	vec_foreach(layer, &envelope->layers) {
		size_t kept = 0;

		vec_foreach(rule, &layer->policy.rules) {
			if (!layer->session &&
			    expires_before(envelope_grant_of(envelope, rule), time))
				rule_clear(rule);
			else
				layer->policy.rules.at[kept++] = *rule;
		}
		layer->policy.rules.count = kept;
	}
}

const struct layer *envelope_mode_layer(const struct envelope *envelope, bool inherited)
{
	vec_foreach(layer, &envelope->layers)
		if (layer->kind == LAYER_MODE && (layer->session != NULL) == inherited)
			return layer;
	return NULL;
}
